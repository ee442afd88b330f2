"""Bare connections to the manager that tests/lib/remote.bash started."""

import http.client
import json
import os
import resource
import socket
import ssl
import struct
import subprocess
import time

PATIENCE = 30 * int(os.environ.get("TEST_SLOWNESS", 1))
TRUST = ssl.create_default_context(cafile=os.environ["TESTNET"] + "/ca.pem")

resource.setrlimit(resource.RLIMIT_NOFILE,
                   resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)


def request(method, path, body=b"", token=os.environ.get("TOKEN"), **headers):
    if isinstance(body, dict):
        body = json.dumps(body).encode()
    headers.setdefault("Content_Length", len(body))
    if token:
        headers["Authorization"] = "Bearer " + token
    if "Upgrade" in headers:
        headers["Connection"] = "Upgrade"
    lines = [f"{method} {path} HTTP/1.1", "Host: node.example.com"]
    lines += [f"{k.replace('_', '-')}: {v}" for k, v in headers.items()]
    return "\r\n".join(lines + ["", ""]).encode() + body


def shell(session, script, **headers):
    return request("POST", f"/v1/sessions/{session}/exec",
                   {"argv": ["sh", "-c", script]}, **headers)


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)


def running(command_line):
    return subprocess.run(["pgrep", "-xf", command_line],
                          stdout=subprocess.DEVNULL).returncode == 0


class Peer:
    def __init__(self, sends=b"", tls=True, source=None):
        address = os.environ.get("ADDRESS", "127.0.0.1"), os.environ["PORT"]
        self.socket = socket.create_connection(address, PATIENCE,
                                               source and (source, 0))
        if tls:
            self.socket = TRUST.wrap_socket(
                self.socket, server_hostname="node.example.com")
        self.file = self.socket.makefile("rb")
        self.send(sends)

    def send(self, data):
        self.socket.sendall(data)

    def head(self):
        """Returns the status and the headers."""
        status = int(self.file.readline().split()[1])
        return status, http.client.parse_headers(self.file)

    def reply(self):
        """Returns the status and the JSON of a reply with a length."""
        status, headers = self.head()
        return status, json.loads(
            self.file.read(int(headers["Content-Length"])))

    def chunks(self):
        while size := int(self.file.readline(), 16):
            yield self.file.read(size + 2)[:-2]
        self.file.readline()

    def send_frame(self, kind, payload=b""):
        self.send(struct.pack(">BI", kind, len(payload)) + payload)

    def frame(self):
        kind, length = struct.unpack(">BI", self.file.read(5))
        return kind, self.file.read(length)

    def rest(self):
        """Waits for the other side to close."""
        try:
            return self.file.read()
        except (ConnectionResetError, ssl.SSLEOFError):
            return b""

    def is_open(self):
        established = b"\1"
        return self.socket.getsockopt(
            socket.IPPROTO_TCP, socket.TCP_INFO, 1) == established

    def half_close(self):
        socket.socket.shutdown(self.socket, socket.SHUT_WR)

    def close(self):
        self.file.close()
        self.socket.close()
