"""Shows that each check of kills.py and soak.py can fail.

Each passes, then fails once its fault has been staged by hand.
"""

import contextlib
import sqlite3

import jobs
import kills
import node
import soak
import steps
from claims import Broken, eventually, expect
from crew import Crew
from ledger import Ledger

call = node.OPERATOR.call


def caught(what, sign, check, *arguments):
    def fails():
        try:
            check(*arguments)
        except Broken as broken:
            return expect(sign in str(broken), True, f"{sign} in {broken}")
        raise Broken(f"unnoticed: {what}")

    eventually(fails)
    print(f"caught: {what}")


def lose(statement):
    database = sqlite3.connect(node.ROOT / "sessiond.db", timeout=60)
    with contextlib.closing(database), database:
        expect(database.execute(statement).rowcount > 0, True, statement)


def records(standing):
    ledger = Ledger()
    worker, = Crew("c", 1, [{}], ledger, standing, lambda: False).workers
    session = jobs.create(worker, node.OPERATOR)
    steps.file(worker, session)
    steps.command(worker, session)
    image, name, packed = jobs.new_image(worker, node.OPERATOR)
    with image.becoming(name):
        node.OPERATOR.transfer("POST", f"/v1/images?name={name}", packed)
    ledger.check()

    caught("a session left over", "session-init", node.check_holdings)
    call("DELETE", image.path)
    caught("a lost image", "is None", image.check)
    lose("UPDATE events SET details = json_set(details, '$.exec', 0)"
         " WHERE type = 'exec.exited'")
    caught("a lost event", "is not in the log", session.check)
    lose("DELETE FROM events WHERE type = 'exec.exited'")
    caught("a gap in a log", "expected [1, 2,", session.check)
    for path in session.files:
        node.OPERATOR.transfer("PUT", f"{session.path}/files?path={path}", b"")
    caught("a changed file", "is as written", session.check)
    session = jobs.create(worker, node.OPERATOR)
    call("DELETE", session.path)
    caught("a lost session", "is 'destroyed'", session.check)


def network(standing):
    standing.check_network()
    sentinel = "/v1/sessions/sentinel-a"
    node.OPERATOR.upgrade(f"{sentinel}/ports/7", "sessiond-port/1").close()
    caught("a visitor", "who has reached", standing.check_network)
    call("POST", f"{sentinel}/revoke", {"hosts": ["203.0.113.12"]})
    caught("a sentinel with no network",
           "got ['tcp 203.0.113.12:7', 'udp 203.0.113.12:7']",
           standing.check_network, 1)
    call("POST", f"{sentinel}/allow", {"hosts": [steps.UNLISTED_NAME]})
    caught("an open network", "unlisted host saw", standing.check_far_end)


def service(standing):
    standing.check_service()
    call("POST", "/v1/sessions/keeper/revoke", {"hosts": ["api.example.com"]})
    caught("no service", "hello from", standing.check_service)


def growth():
    start = soak.measure_all()
    soak.judge("a busy one", [900] + [999] * 5 + [2000, 999, 999, 2000])
    caught("32 bytes lost with each of 50,000 sessions", "grew", soak.judge,
           "a leaky one", [leg * 5000 * 32 // 1024 for leg in range(10)])
    call("POST", "/v1/sessions", {"image": "busybox"})
    caught("more descriptors", "descriptors of sessiond", soak.at_rest, start)


standing = kills.prepare()
eventually(node.check_holdings)
records(standing)
service(standing)
network(standing)
growth()
