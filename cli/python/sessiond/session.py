"""One session: its commands, files, ports and refusals."""

from __future__ import annotations

import base64
import os
import socket
import threading
import time
from typing import Mapping, Sequence, Union

from .errors import CommandError, Error
from .manager import Manager, route, tool_failure
from .results import Json, Refusal, Result

Path = Union[str, "os.PathLike[str]"]
Command = Union[str, Sequence[str]]


def encode(data: str | bytes) -> str:
    return base64.b64encode(os.fsencode(data)).decode()


def exec_body(command: Command, **keys: object) -> Json:
    argv = ["/bin/sh", "-c", command] if isinstance(command, str) else command
    return {"argv_base64": list(map(encode, argv)), "encoding": "base64",
            **{key: value for key, value in keys.items() if value}}


class Process:
    """A background command."""

    def __init__(self, manager: Manager, session: str, id: str) -> None:
        self.id = id
        self._manager = manager
        self._path = route("/v1/sessions/{}/execs/{}", session, id)

    def poll(self) -> int | None:
        """Its exit code, or None while it runs."""
        result = self._manager.call("GET", self._path).get("result")
        return int(result["exit_code"]) if result else None

    def wait(self) -> Result:
        """Its result, with the last 64 KiB of its earlier output."""
        return Result.from_json(self._manager.call(
            "GET", f"{self._path}?wait=true&encoding=base64"))

    def signal(self, signal: int | str = "TERM") -> None:
        self._manager.call("POST", f"{self._path}/signal", {"signal": signal})


class Session:
    """Leaving a `with` block destroys it."""

    def __init__(self, manager: Manager, id: str) -> None:
        self.id = id
        self._manager = manager
        self._path = route("/v1/sessions/{}", id)
        self._forwards: dict[int, tuple[str, int]] = {}

    def __repr__(self) -> str:
        return f"<Session {self.id}>"

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.destroy()

    def _post(self, path: str, body: Json | None = None) -> Json:
        return self._manager.call("POST", self._path + path, body)

    def inspect(self) -> Json:
        return self._manager.call("GET", self._path)

    def destroy(self) -> None:
        self._manager.call("DELETE", self._path)

    def exec(self, command: Command, *, stdin: str | bytes = b"",
             env: Mapping[str, str] | None = None, cwd: str | None = None,
             user: str | None = None, timeout: float | None = None,
             check: bool = False) -> Result:
        """Runs a list of words, or a string with /bin/sh, to its end."""
        result = Result.from_json(self._post("/exec", exec_body(
            command, stdin=encode(stdin), env=dict(env or {}), cwd=cwd,
            user=user, timeout=timeout)))
        if check and result.exit_code != 0:
            raise CommandError(f"{command!r} failed", result)
        return result

    def start(self, command: Command, *, port: int | None = None,
              timeout: float = 30, env: Mapping[str, str] | None = None,
              cwd: str | None = None, user: str | None = None) -> Process:
        """Starts a background command, and waits for `port` if given."""
        reply = self._post("/exec", exec_body(
            command, background=True, env=dict(env or {}), cwd=cwd, user=user))
        if reply.get("exit_code"):
            raise CommandError(f"{command!r} did not start",
                               Result.from_json(reply))
        process = Process(self._manager, self.id, reply["id"])
        if port is not None:
            self.wait_for_port(port, timeout=timeout, server=process)
        return process

    def wait_for_port(self, port: int, *, timeout: float = 30,
                      server: Process | None = None) -> None:
        """Fails at once if `server` does. A daemon may exit with 0."""
        start = time.monotonic()
        while True:
            try:
                return self.connect(port).close()
            except Error as error:
                if error.code != "conflict":
                    raise
            if server and server.poll():
                raise CommandError(f"the server did not open port {port}",
                                   server.wait())
            waited = time.monotonic() - start
            if waited >= timeout:
                raise Error(
                    "unavailable", f"port {port} is not open after {timeout}s",
                    "the server has to listen on the session's loopback")
            time.sleep(min(0.005 + waited / 10, 0.2))

    def connect(self, port: int) -> socket.socket:
        """A socket joined to that port, with no listener on this side."""
        return self._manager.upgrade(self._path + route("/ports/{}", port),
                                     "sessiond-port/1")

    def forward(self, port: int) -> tuple[str, int]:
        """An address on loopback that leads there while the session lasts."""
        if port not in self._forwards:
            tool = self._manager.start_tool("port", "-q", self.id, str(port))
            host, _, local = (tool.stdout.readline() if tool.stdout
                              else "").partition(":")
            if not local:
                raise tool_failure(tool.communicate()[1])
            threading.Thread(target=tool.communicate, daemon=True).start()
            self._forwards[port] = (host, int(local))
        return self._forwards[port]

    def url(self, port: int, path: str = "/") -> str:
        host, local = self.forward(port)
        return f"http://{host}:{local}/{path.removeprefix('/')}"

    def mock(self, host: str, port: int) -> None:
        """Leads "NAME" or "NAME:PORT" to `port` on our 127.0.0.1."""
        if not self._manager.is_here:
            raise Error("unsupported",
                        "a remote manager cannot reach this loopback",
                        "unset SESSIONCTL_HOST to use a local one")
        self._post("/mocks", {"host": host, "port": port})

    def allow(self, *hosts: str) -> None:
        self._post("/allow", {"hosts": hosts})

    def revoke(self, *hosts: str) -> None:
        self._post("/revoke", {"hosts": hosts})

    def write(self, path: str, content: str | bytes, *,
              mode: int | None = None) -> None:
        query = route("/files", path=path,
                      mode=None if mode is None else f"{mode:o}")
        self._manager.transfer(
            "PUT", self._path + query,
            content.encode() if isinstance(content, str) else content)

    def read(self, path: str) -> bytes:
        return self._manager.transfer(
            "GET", self._path + route("/files", path=path))

    def copy_in(self, source: Path, target: str) -> None:
        """A file or a folder, by the rules of `sessionctl cp`."""
        self._manager.run_tool("cp", os.path.join(".", source),
                               f"{self.id}:{target}")

    def copy_out(self, source: str, target: Path) -> None:
        self._manager.run_tool("cp", f"{self.id}:{source}",
                               os.path.join(".", target))

    def events(self) -> list[Json]:
        """All that has happened up to now. It works after the end, too."""
        self._post("/events/sync")
        return list(self._manager.records(f"{self._path}/events"))

    def refusals(self) -> list[Refusal]:
        return [Refusal.from_json(event) for event in self.events()
                if event["type"] in ("net.refused", "exec.refused")]

    def assert_nothing_refused(self) -> None:
        __tracebackhide__ = True
        lines = dict.fromkeys(map(str, self.refusals()))
        if lines:
            raise AssertionError("\n".join(lines))
