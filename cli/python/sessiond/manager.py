"""The way to one manager: HTTP, and sessionctl for the caller's own files."""

from __future__ import annotations

import contextlib
import http.client
import ipaddress
import json
import os
import socket
import ssl
import struct
import subprocess
import urllib.parse
from typing import IO, Any, Iterator, Mapping

from .errors import Error
from .results import Json


def default_root(environ: Mapping[str, str]) -> str:
    if os.geteuid() == 0:
        return "/var/lib/sessiond"
    state = environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(state):
        state = os.path.expanduser("~/.local/state")
    return os.path.join(state, "sessiond")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def route(template: str, *segments: object, **query: object) -> str:
    """Fills each {} with a segment, which stays one whatever it holds."""
    path = template.format(*(urllib.parse.quote(str(segment), safe="")
                             for segment in segments))
    given = {key: value for key, value in query.items() if value is not None}
    text = urllib.parse.urlencode(given, errors="surrogateescape")
    return f"{path}?{text}" if text else path


def failure(status: int, body: bytes) -> Error:
    try:
        error = json.loads(body)["error"]
        return Error(error["code"], error["message"], error["remedy"])
    except (ValueError, KeyError, TypeError):
        return Error("internal", f"the manager replied with status {status}")


def tool_failure(stderr: str) -> Error:
    return Error("sessionctl", stderr.strip().removeprefix("sessionctl: ")
                 .replace("\nsessionctl: ", "; ") or "sessionctl failed")


class Manager:
    """Chosen by the variables in `environ`, as sessionctl chooses."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.environ = dict(environ)
        self.fixture = environ.get("SESSIONCTL_FIXTURE", "")
        self._token = environ.get("SESSIONCTL_TOKEN", "").strip()
        self._url = urllib.parse.urlsplit(
            environ.get("SESSIONCTL_HOST", "").strip())
        self._tls: ssl.SSLContext | None = None
        self._root = ""
        if environ.get("SESSIONCTL_HOST"):
            self._check_remote()
        elif self.fixture:
            self._root = os.path.join(self.fixture, "root")
        elif environ.get("SESSIONCTL_ROOT"):
            self._root = os.path.abspath(environ["SESSIONCTL_ROOT"])
        elif self._token:
            raise Error("invalid", "there is a token, but no host",
                        "set SESSIONCTL_HOST too, or neither")
        else:
            self._root = default_root(environ)

    @property
    def fixture_id(self) -> str:
        return self.fixture.rpartition(".")[2]

    @property
    def is_here(self) -> bool:
        return bool(self._root) or is_loopback(self._url.hostname or "")

    def _check_remote(self) -> None:
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise Error("invalid", "the host is not an http(s):// URL")
        if not (self._token.isascii() and self._token.isprintable()
                and self._token):
            raise Error("unauthorized", "a remote manager needs a token",
                        "set SESSIONCTL_TOKEN to the token alone")
        if self._url.scheme == "https":
            self._tls = ssl.create_default_context(
                cafile=self.environ.get("SESSIONCTL_CA") or None)
        elif not (self.is_here or
                  self.environ.get("SESSIONCTL_ALLOW_PLAIN_HTTP") == "1"):
            raise Error("invalid", "http:// shows the token to the network",
                        "use https://, or set SESSIONCTL_ALLOW_PLAIN_HTTP=1")

    def _check_owner(self, link: socket.socket) -> None:
        """Anyone can plant a socket under a shared folder."""
        _, uid, _ = struct.unpack("iII", link.getsockopt(
            socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("iII")))
        if uid not in (0, os.geteuid()):
            raise Error("forbidden",
                        f"the manager in {self._root} belongs to uid {uid}",
                        "use a state directory of your own")

    def _dial(self) -> socket.socket:
        if not self._root:
            host = self._url.hostname
            link = socket.create_connection(
                (host, self._url.port or (443 if self._tls else 80)), 30)
            if self._tls:
                link = self._tls.wrap_socket(link, server_hostname=host)
            link.settimeout(None)
            return link
        # A socket's address holds only 107 bytes.
        folder = os.open(self._root, os.O_PATH)
        try:
            with socket.socket(socket.AF_UNIX) as link:
                link.connect(f"/proc/self/fd/{folder}/sessiond.sock")
                self._check_owner(link)
                return link.dup()
        finally:
            os.close(folder)

    @contextlib.contextmanager
    def _connection(self) -> Iterator[http.client.HTTPConnection]:
        connection = http.client.HTTPConnection("localhost")
        try:
            connection.sock = self._dial()
            yield connection
        except (OSError, http.client.HTTPException) as cause:
            where = self._root or self._url.hostname
            raise Error("unavailable",
                        f"cannot talk to the manager at {where}: {cause}",
                        "start it, or use a Fixture, which does") from cause
        finally:
            connection.close()

    def _send(self, connection: http.client.HTTPConnection, method: str,
              path: str, body: bytes | IO[bytes] | None,
              **headers: str) -> None:
        if not self._root:
            headers["Host"] = self._url.netloc.rpartition("@")[2]
            headers["Authorization"] = f"Bearer {self._token}"
        # An early refusal breaks the pipe, and its reply says more.
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            connection.request(method, self._url.path.rstrip("/") + path,
                               body, headers)

    def transfer(self, method: str, path: str,
                 body: bytes | IO[bytes] | None = None) -> bytes:
        with self._connection() as connection:
            self._send(connection, method, path, body)
            with connection.getresponse() as reply:
                content = reply.read()
        if reply.status >= 300:
            raise failure(reply.status, content)
        return content

    def call(self, method: str, path: str, body: Json | None = None) -> Json:
        content = None if body is None else json.dumps(body).encode()
        reply: Json = json.loads(self.transfer(method, path, content))
        return reply

    def records(self, path: str, **query: object) -> Iterator[Json]:
        page = None
        while True:
            reply = self.call(
                "GET", path + route("", limit=1000, page=page, **query))
            yield from reply["data"]
            if missing := reply.get("unavailable"):
                raise Error("node_unavailable",
                            f"node {missing[0]} did not answer")
            page = reply["next_page"]
            if page is None:
                return

    def upgrade(self, path: str, protocol: str) -> socket.socket:
        with self._connection() as connection:
            self._send(connection, "GET", path, None,
                       Connection="Upgrade", Upgrade=protocol)
            link: socket.socket = connection.sock
            reply = http.client.HTTPResponse(link)
            # A buffer would swallow the greeting of a server.
            reply.fp.close()
            unbuffered: Any = link.makefile("rb", buffering=0)
            reply.fp = unbuffered
            with reply:
                reply.begin()
                if reply.status != 101:
                    raise failure(reply.status,
                                  b"".join(iter(lambda: reply.read(1), b"")))
            connection.sock = None
            return link

    def start_tool(self, *words: str) -> subprocess.Popen[str]:
        program = self.environ.get("SESSIONCTL") or "sessionctl"
        try:
            return subprocess.Popen(
                [program, *words], env=self.environ, stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                errors="surrogateescape")
        except OSError as cause:
            raise Error("sessionctl", f"cannot run {program}: {cause}",
                        "put sessionctl on PATH, or its path in SESSIONCTL"
                        ) from cause

    def run_tool(self, *words: str) -> str:
        with self.start_tool(*words) as tool:
            stdout, stderr = tool.communicate()
        if tool.returncode != 0:
            raise tool_failure(stderr)
        return stdout.removesuffix("\n")
