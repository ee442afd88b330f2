"""An HTTP proxy that takes only CONNECT, and prints each target.

usage: proxy.py ADDRESS PORT USER:PASSWORD
"""

import base64
import socket
import socketserver
import sys
import threading


def copy(source, sink):
    while data := source.recv(65536):
        sink.sendall(data)
    sink.shutdown(socket.SHUT_WR)


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        method, target, _ = self.rfile.readline().decode().split()
        headers = list(iter(self.rfile.readline, b"\r\n"))
        secret = base64.b64encode(sys.argv[3].encode())
        print(method, target, flush=True)
        if b"Proxy-Authorization: Basic " + secret + b"\r\n" not in headers:
            self.wfile.write(b"HTTP/1.1 407 Who?\r\nContent-Length: 0\r\n\r\n")
            return
        host, port = target.rsplit(":", 1)
        with socket.create_connection((host, int(port))) as server:
            # The head comes in two parts, the last with the server's greeting.
            self.wfile.write(
                b"HTTP/1.0 200 Connection established\r\nVia: a\r")
            greeting = server.recv(100) if port == "25" else b""
            self.wfile.write(b"\n\r\n" + greeting)
            up = threading.Thread(target=copy, args=(self.request, server))
            up.start()
            copy(server, self.request)
            up.join()


socketserver.ThreadingTCPServer(
    (sys.argv[1], int(sys.argv[2])), Handler).serve_forever()
