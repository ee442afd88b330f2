"""What a session's commands and connections came to."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from typing import Any, Dict

Json = Dict[str, Any]


@dataclass(frozen=True)
class Refusal:
    """A connection or request that policy stopped; with no host, a command."""

    host: str | None
    port: int | None
    reason: str

    @classmethod
    def from_json(cls, record: Json) -> Refusal:
        return cls(record.get("host"), record.get("port"), record["reason"])

    def __str__(self) -> str:
        what = f"{self.host}:{self.port}" if self.host else "a command"
        return f"refused {what}: {self.reason}"


@dataclass(frozen=True)
class Result:
    """A finished command. The first 4 MiB of each stream are kept."""

    exit_code: int
    stdout_bytes: bytes
    stderr_bytes: bytes
    truncated: bool
    timed_out: bool
    oom_killed: bool
    refused: tuple[Refusal, ...]
    notices: tuple[str, ...]

    @classmethod
    def from_json(cls, reply: Json) -> Result:
        return cls(reply["exit_code"],
                   base64.b64decode(reply.get("stdout", "")),
                   base64.b64decode(reply.get("stderr", "")),
                   reply.get("truncated", False),
                   reply["timed_out"],
                   reply["oom_killed"],
                   tuple(map(Refusal.from_json, reply["refused"])),
                   tuple(notice["message"] for notice in reply["notices"]))

    @property
    def stdout(self) -> str:
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self.stderr_bytes.decode(errors="replace")
