"""The HTTP and HTTPS hosts.

/             "hello from HOST"
/echo         the request's body
/headers      the request's headers
/upload       the body's length and SHA-256
/bytes/N      N bytes
other paths   files under www/, or 404
"""

import hashlib
import http.server
import ssl

from plain import filler


class Handler(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def parse_request(self):
        parsed = super().parse_request()
        if parsed:
            self.server.log.write("http", self.connection,
                                  self.headers["Host"], self.command,
                                  self.path)
        else:
            self.server.log.write("malformed", self.connection,
                                  self.requestline)
        return parsed

    def read_body(self):
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline().split(b";")[0] or b"0", 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        while self.rfile.readline().strip():
            pass  # trailers
        return b"".join(chunks)

    def reply(self, size, blocks):
        self.send_response(200)
        self.send_header("Content-Length", size)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.writelines(blocks)

    def reply_text(self, text):
        self.reply(len(text), [text.encode("latin-1")])

    def route(self):
        body, path = self.read_body(), self.path.partition("?")[0]
        if path == "/":
            self.reply_text(f"hello from {self.headers['Host']}\n")
        elif path == "/echo":
            self.reply(len(body), [body])
        elif path == "/headers":
            self.reply_text(str(self.headers))
        elif path == "/upload":
            digest = hashlib.sha256(body).hexdigest()
            self.reply_text(f"{len(body)} {digest}\n")
        elif path.startswith("/bytes/"):
            size = int(path.removeprefix("/bytes/"))
            self.reply(size, filler(size))
        elif self.command == "HEAD":
            super().do_HEAD()
        else:
            super().do_GET()

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = route


class Site:
    def __init__(self, folder, log):
        self.files, self.log = f"{folder}/www", log
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(f"{folder}/host.pem", f"{folder}/host.key")
        self.tls.sni_callback = self.on_hello

    def on_hello(self, connection, name, _):
        self.log.write("tls", connection, name or "-")

    def http(self, connection):
        Handler(connection, ("", 0), self, directory=self.files)

    def https(self, connection):
        with self.tls.wrap_socket(connection, server_side=True) as secured:
            self.http(secured)
