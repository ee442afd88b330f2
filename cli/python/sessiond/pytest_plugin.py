"""Fixtures for pytest, which finds this module by itself."""

from __future__ import annotations

from typing import Generator, Iterator, Protocol

import pytest

from .errors import Error
from .fixture import Fixture

FIXTURE = pytest.StashKey[Fixture]()


class Outcome(Protocol):
    def get_result(self) -> pytest.TestReport: ...


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("sessiond").addoption(
        "--sessiond-private", action="store_true",
        help="start a private manager even if one is running")


@pytest.fixture(scope="session")
def sessiond_suite(pytestconfig: pytest.Config) -> Iterator[Fixture]:
    """Makes sessions that last for the whole run."""
    with Fixture(private=pytestconfig.getoption("sessiond_private")) as suite:
        yield suite


@pytest.fixture
def sessiond(sessiond_suite: Fixture,
             request: pytest.FixtureRequest) -> Iterator[Fixture]:
    """Makes sessions that end with the test."""
    with Fixture(within=sessiond_suite) as fixture:
        request.node.stash[FIXTURE] = fixture
        yield fixture


def describe_refusals(fixture: Fixture) -> str:
    try:
        return "\n".join(dict.fromkeys(
            f"{session.id}: {refusal}" for session in fixture.own_sessions()
            for refusal in session.refusals()))
    except Error as error:
        return f"cannot list the refusals: {error}"


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
def pytest_runtest_makereport(
        item: pytest.Item) -> Generator[None, Outcome, None]:
    """A refusal is often why a test failed, so its report shows them."""
    report = (yield).get_result()
    if report.failed and report.when != "teardown" and FIXTURE in item.stash:
        if text := describe_refusals(item.stash[FIXTURE]):
            report.sections.append(("Refused by sessiond", text))
