"""A client of sessiond, the manager of sandboxed sessions.

    with sessiond.Fixture() as fixture:
        session = fixture.create("debian", allow=["api.example.com"])
        print(session.exec(["uname", "-r"]).stdout)
"""

from .client import Client
from .errors import CommandError, Error
from .fixture import Fixture
from .results import Refusal, Result
from .session import Process, Session

__all__ = ["Client", "CommandError", "Error", "Fixture", "Process",
           "Refusal", "Result", "Session"]
