"""Usage: recorder.py ADDRESS PORT

A test host that reads up to the client's half-close, and then sends it all
back. A WebSocket request gets its 101, and from then on an echo.
"""

import socketserver
import sys

SWITCH = (b"HTTP/1.1 101 Switching Protocols\r\n"
          b"Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n")


class Handler(socketserver.BaseRequestHandler):
    def handle(self):
        received = b""
        while data := self.request.recv(65536):
            received += data
            if received.endswith(b"Upgrade: websocket\r\n\r\n"):
                return self.echo()
        self.request.sendall(received)

    def echo(self):
        self.request.sendall(SWITCH)
        while data := self.request.recv(65536):
            self.request.sendall(data)


address = sys.argv[1], int(sys.argv[2])
socketserver.ThreadingTCPServer(address, Handler).serve_forever()
