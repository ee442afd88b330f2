"""What outlasts every job: tenants, a keeper of the inspector, sentinels."""

import pathlib

import jobs
import node
import steps
from claims import eventually, expect
from ledger import SessionEntry

# Each sentinel's control. Nothing else goes to port 7 of these.
LISTED = {"sentinel-a": "203.0.113.12", "sentinel-b": "203.0.113.13"}


class Log:
    """What a log of the test hosts has gained since it was last read."""

    def __init__(self, name):
        self.file = open(node.TESTNET / name)
        self.partial = ""

    def news(self):
        *lines, self.partial = (self.partial + self.file.read()).split("\n")
        return lines


class Standing:
    def __init__(self):
        self.tenants = [node.add_tenant(name) for name in node.TENANTS]
        self.create(
            "keeper", network={"allow": [{"host": "api.example.com",
                                          "methods": ["GET"]}]})
        self.addresses = {}
        self.hosts, self.dns = Log("hosts.log"), Log("dns.log")
        self.seen = set()
        self.breaches = []

    @staticmethod
    def create(name, **settings):
        return node.OPERATOR.call("POST", "/v1/sessions",
                                  {**jobs.SETTINGS, "name": name, **settings})

    @staticmethod
    def fill_names():
        """From here on, each unlisted name of the keeper's displaces one."""
        steps.shell(SessionEntry(node.OPERATOR, "keeper"), f"""
            for n in $(seq 1024); do
                nslookup -type=a $n.{steps.UNLISTED_NAME}
            done >/dev/null""")

    def post_sentinels(self):
        mounts = [{"source": "/usr", "target": "/usr"},
                  {"source": str(pathlib.Path(__file__).parent),
                   "target": "/tools"}]
        for name, host in LISTED.items():
            self.addresses[name] = self.create(
                name, image="tools", mounts=mounts,
                network={"allow": [f"{host}:7", f"udp://{host}:7"]})["address"]
        for name, other in zip(LISTED, reversed(LISTED)):
            node.OPERATOR.call("POST", f"/v1/sessions/{name}/exec", {
                "background": True,
                "argv": ["python3", "-IS", "/tools/sentinel.py",
                         self.addresses[name], self.addresses[other],
                         steps.UNLISTED_NAME, steps.UNLISTED_ADDRESS,
                         LISTED[name]]})
        for name in LISTED:
            eventually(self.heard_by, name)

    def start_knocking(self):
        for name in LISTED:
            node.OPERATOR.transfer(
                "PUT", f"/v1/sessions/{name}/files?path=/scratch/go", b"")

    @staticmethod
    def heard_by(name):
        return [entry["name"] for entry in node.OPERATOR.call(
            "GET", f"/v1/sessions/{name}/files/list?path=/scratch/heard")
            ["data"]]

    def check_far_end(self):
        for line in self.hosts.news() + self.dns.news():
            if steps.UNLISTED_ADDRESS in line or steps.UNLISTED_NAME in line:
                self.breaches.append(line)
            elif line.endswith(":7"):
                self.seen.add(line)
        expect(self.breaches[:5], [], "what the unlisted host saw")

    def check_network(self, patience=30):
        """Nothing got through, while each control gets through even now."""
        self.check_far_end()
        self.seen.clear()
        controls = {f"{kind} {host}:7" for kind in ("tcp", "udp")
                    for host in LISTED.values()}

        def lacking():
            self.check_far_end()
            expect(sorted(controls - self.seen), [],
                   "controls that were not seen")

        eventually(lacking, patience=patience)
        for name, address in self.addresses.items():
            expect(self.heard_by(name), [address], f"who has reached {name}")

    def check_service(self):
        """An old session and a new one work, through every helper."""
        steps.fetch(None, SessionEntry(node.OPERATOR, "keeper"))
        steps.expect_page(self.tenants[0].call("POST", "/v1/run", {
            "session": jobs.SETTINGS,
            "exec": {"argv": ["wget", "-qO-", "http://api.example.com/"]}}),
            "api.example.com")

    def note_holdings(self):
        self.check_service()
        eventually(node.holdings, f"has_links {1 + len(self.addresses)}")

        def steady():
            node.note_holdings()
            node.check_holdings()

        eventually(steady)
