"""Sessions that end with this process."""

from __future__ import annotations

import os

from .client import Client
from .manager import Manager
from .session import Session


class Fixture(Client):
    """A client whose sessions end at close(), or when this process does.

    If no manager is named or running, or with `private`, it starts one of its
    own, which goes too. With `within`, it shares that fixture's manager.
    """

    def __init__(self, *, private: bool = False,
                 within: Fixture | None = None) -> None:
        self._outer = within._manager if within else Manager(os.environ)
        self._owner = os.getpid()
        folder = self._outer.run_tool("fixture", "start", str(self._owner),
                                      *(["--private"] if private else []))
        self._manager = Manager({**self._outer.environ,
                                 "SESSIONCTL_FIXTURE": folder})

    @property
    def environ(self) -> dict[str, str]:
        """The environment in which sessionctl acts within this fixture."""
        return dict(self._manager.environ)

    def own_sessions(self) -> list[Session]:
        """The running sessions that will end with it."""
        return self.sessions(f"fixture={self._manager.fixture_id}")

    def close(self) -> None:
        """Returns once all is gone. In a forked child it does nothing."""
        if os.getpid() == self._owner:
            self._outer.run_tool("fixture", "stop", self._manager.fixture)

    def __enter__(self) -> Fixture:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
