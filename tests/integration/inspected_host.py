"""Usage: inspected_host.py ADDRESS CERTIFICATE KEY [REPOSITORY TOKEN]

An HTTPS host that prints each request line.

/events       one server-sent event, and another once /release is asked for
/socket       accepts an upgrade, then echoes
/private.git  REPOSITORY over git's smart protocol, for the password TOKEN
"""

import base64
import http.server
import ssl
import subprocess
import sys
import threading

released = threading.Event()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        if body is not None:
            self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body or b"")

    def events(self):
        self.reply(200, None, Content_Type="text/event-stream",
                   Transfer_Encoding="chunked")
        self.wfile.write(b"9\r\ndata: 1\n\n\r\n")
        released.wait()
        self.wfile.write(b"9\r\ndata: 2\n\n\r\n0\r\n\r\n")

    def socket(self):
        self.reply(101, None, Upgrade="websocket", Connection="Upgrade")
        while data := self.rfile.read1():
            self.wfile.write(data)
        self.close_connection = True

    def git(self):
        repository, token = sys.argv[4:]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        expected = base64.b64encode(f"x:{token}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {expected}":
            return self.reply(401, WWW_Authenticate="Basic realm=git")
        command = ["git", "upload-pack", "--stateless-rpc", repository]
        kind, start = "result", b""
        if self.command == "GET":
            command.append("--advertise-refs")
            kind = "advertisement"
            start = b"001e# service=git-upload-pack\n0000"
        self.reply(200, start + subprocess.check_output(command, input=body),
                   Content_Type=f"application/x-git-upload-pack-{kind}")

    def route(self):
        if self.path == "/events":
            self.events()
        elif self.path == "/socket" and self.headers["Upgrade"]:
            self.socket()
        elif self.path.startswith("/private.git/"):
            self.git()
        else:
            if self.path == "/release":
                released.set()
            self.reply(200, b"ok\n")

    do_GET = do_POST = route


server = http.server.ThreadingHTTPServer((sys.argv[1], 443), Handler)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(*sys.argv[2:4])
server.socket = tls.wrap_socket(server.socket, server_side=True)
server.serve_forever()
