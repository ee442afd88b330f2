"""How the load tests say that something is wrong, or wait for it to pass."""

import os
import time

from sessiond import Error

SLOWNESS = int(os.environ.get("TEST_SLOWNESS", 1))


class Broken(Exception):
    """A promise of the product's does not hold."""


class NoNetwork(Broken):
    """What a session may see while the gateway is being replaced."""


def expect(actual, wanted, what, kind=Broken):
    if actual != wanted:
        raise kind(f"{what}: expected {wanted!r}, got {actual!r}")


def eventually(check, *arguments, patience=30):
    """Repeats a check until it passes, and returns its result."""
    deadline = time.monotonic() + patience * SLOWNESS
    pause = 0.002
    while True:
        try:
            return check(*arguments)
        except (Broken, Error):
            if time.monotonic() >= deadline:
                raise
        time.sleep(pause)
        pause = min(2 * pause, 0.5)


def refused(code, call, *arguments):
    try:
        call(*arguments)
    except Error as error:
        if error.code != code:
            raise
    else:
        raise Broken(f"{arguments} was not refused as {code}")


def find(client, path):
    """The record at that path, or None."""
    try:
        return client.call("GET", path)
    except Error as error:
        if not error.code.endswith("not_found"):
            raise
        return None
