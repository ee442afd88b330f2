"""Making and finding sessions."""

from __future__ import annotations

import json
import os
from typing import Any, Mapping, Sequence

from .errors import Error
from .manager import Manager, route
from .results import Json
from .session import Path, Session

ARCHIVE_SUFFIXES = (".tar", ".tgz", ".txz", ".tzst", ".tbz", ".tbz2", ".gz",
                    ".xz", ".zst", ".zstd", ".bz2", ".zip")


def names_file(image: Path) -> bool:
    return (not isinstance(image, str)
            or image.startswith(("/", "./", "../"))
            or image.lower().endswith(ARCHIVE_SUFFIXES))


class Client:
    """A running manager: the one given, or else the one that sessionctl uses.

    Its sessions last until they are destroyed. A Fixture's end by themselves.
    """

    def __init__(self, *, root: Path | None = None, host: str | None = None,
                 token: str | None = None, ca: Path | None = None) -> None:
        if root and host:
            raise Error("invalid", "root and host name different managers")
        environ = dict(os.environ)
        if root or host:
            environ.pop("SESSIONCTL_HOST", None)
            environ.pop("SESSIONCTL_FIXTURE", None)
        given = {"ROOT": root, "HOST": host, "TOKEN": token, "CA": ca}
        environ.update({f"SESSIONCTL_{name}": os.fspath(value)
                        for name, value in given.items() if value})
        self._manager = Manager(environ)

    def request(self, method: str, path: str,
                body: Json | None = None) -> Json:
        """Calls any JSON route of the API."""
        return self._manager.call(method, path, body)

    def create(self, image: Path | None = None, *,
               allow: Sequence[str | Json] = (),
               env: Mapping[str, str] | None = None,
               labels: Mapping[str, str] | None = None,
               **settings: Any) -> Session:
        """Starts a session from a stored image, an archive or a folder.

        `settings` are further keys of POST /v1/sessions, such as
        environment="ci" or limits={"memory": "256M"}.
        """
        if isinstance(allow, str):
            raise TypeError("allow is a list of hosts, even of one")
        body: Json = {**settings, "labels": dict(labels or {})}
        if self._manager.fixture:
            body["labels"]["fixture"] = self._manager.fixture_id
        if image is not None:
            body["image"] = self._store(image) if names_file(image) else image
        if allow:
            network = settings.get("network", {})
            body["network"] = {**network,
                               "allow": [*network.get("allow", ()), *allow]}
        if env:
            body["env"] = dict(env)
        reply = self.request("POST", "/v1/sessions", body)
        return Session(self._manager, reply["id"])

    def _store(self, image: Path) -> str:
        """A create imports a file once, and takes no name from anyone."""
        session = json.loads(self._manager.run_tool(
            "create", "--json", "--exec=false", "--ttl=1m",
            "--image", os.path.abspath(image)))
        Session(self._manager, session["id"]).destroy()
        return str(session["image_digest"])

    def session(self, id_or_name: str) -> Session:
        reply = self.request("GET", route("/v1/sessions/{}", id_or_name))
        return Session(self._manager, reply["id"])

    def sessions(self, label: str | None = None) -> list[Session]:
        """The running ones; `label` is "KEY=VALUE" or "KEY"."""
        return [Session(self._manager, record["id"]) for record in
                self._manager.records("/v1/sessions", label=label)]
