"""What the manager has acknowledged, and so may not forget.

An entry holds the states that one thing may be in: one after a reply, and
several after a request that got none.
"""

import collections
import contextlib

from claims import Broken, eventually, expect, find

# How a session ends if its maker, or the manager, dies while it is being made.
UNMADE = (None, "client_gone", "manager_died")


class Entry:
    """`observe` returns the state, or None if absent, by using the thing."""

    def __init__(self, client, path, observe):
        self.client, self.path, self.observe = client, path, observe
        self.states = {None}
        self.acknowledged = 0

    @contextlib.contextmanager
    def becoming(self, state, *if_cut_short):
        self.states |= {state, *if_cut_short}
        yield
        self.states = {state}
        self.acknowledged += 1

    def check(self):
        state = self.observe()
        if state not in self.states:
            raise Broken(f"{self.path} is {state!r}, not in {self.states}")

    def remove(self):
        with self.becoming(None):
            self.client.call("DELETE", self.path)

    def clear(self):
        if self.states != {None} and find(self.client, self.path):
            self.remove()
        elif self.acknowledged:
            self.states = {None}


class TokenEntry(Entry):
    def clear(self):
        if self.states != {None}:
            self.remove()


class SessionEntry(Entry):
    """Its state is "running", or the reason for its end."""

    def __init__(self, client, name):
        super().__init__(client, f"/v1/sessions/{name}", self.inspect)
        self.name = name
        self.events = []
        self.files = {}
        self.hosts = set()
        self.exit_codes = {}  # of background commands
        self.lost_init = False

    def logged(self, type, **keys):
        self.events.append({"type": type, **keys})
        self.acknowledged += 1

    def inspect(self):
        record = find(self.client, self.path)
        if not record:
            return None
        if not record["end_reason"]:
            self.check_contents()
        expect(self.hosts - set(record["network"]["allow"]), set(),
               f"the hosts that {self.path} lacks")
        self.check_log(bool(record["end_reason"]))
        self.lost_init = record["end_reason"] == "init_died"
        if self.lost_init:
            self.states.add("init_died")
        return record["end_reason"] or "running"

    def check_contents(self):
        self.client.call("POST", f"{self.path}/resume")
        self.client.call("GET", f"{self.path}/files/stat?path=/")
        for path, content in self.files.items():
            expect(self.client.transfer(
                "GET", f"{self.path}/files?path={path}") == content, True,
                f"{path} of {self.path} is as written")
        for id, code in self.exit_codes.items():
            result = self.client.call("GET",
                                      f"{self.path}/execs/{id}?wait=true")
            expect(result["exit_code"], code, f"the status of {result}")

    def check_log(self, ended):
        log = list(self.client.records(f"{self.path}/events"))
        what = f"the log of {self.path}, {log}"
        expect([event["seq"] for event in log], list(range(1, len(log) + 1)),
               what)
        types = [event["type"] for event in log]
        expect(types[:1], ["session.created"], what)
        expect([at for at, type in enumerate(types, 1)
                if type == "session.ended"], [len(log)] * ended, what)
        exits = [e["exec"] for e in log if e["type"] == "exec.exited"]
        expect(len(exits), len(set(exits)), f"exits in {what}")
        for wanted in self.events:
            if not any(wanted.items() <= event.items() for event in log):
                raise Broken(f"{wanted} is not in {what}")

    def remove(self):
        self.states |= {"destroyed", "manager_died"}
        reason = self.client.call("DELETE", self.path)["end_reason"]
        if reason not in self.states | {"init_died"}:
            raise Broken(f"{self.path} ended as {reason}, not {self.states}")
        self.states = {reason}
        self.logged("session.ended", reason=reason)

    def clear(self):
        if "running" in self.states and find(self.client, self.path):
            self.remove()


class Ledger:
    def __init__(self):
        self.open, self.closed = [], []

    def add(self, entry):
        self.open.append(entry)
        return entry

    def check(self, inits_killed=0, patience=30):
        # Newest first, and so a volume after the session that uses it.
        for entry in reversed(self.open):
            eventually(entry.check, patience=patience)
        lost = [entry.path for entry in self.open
                if isinstance(entry, SessionEntry) and entry.lost_init]
        if len(lost) > inits_killed:
            raise Broken(f"{inits_killed} inits were killed, and {lost} died")

    def clear(self):
        """Removes all that is left. It can be repeated."""
        for entry in reversed(self.open):
            entry.clear()

    def close(self):
        self.closed += [entry for entry in self.open if entry.acknowledged]
        self.open = []

    def check_closed(self):
        """No later kill has undone an earlier reply. Returns their counts."""
        counts = collections.Counter()
        for entry in self.closed:
            entry.check()
            counts[entry.path.split("/")[2]] += entry.acknowledged
        return counts
