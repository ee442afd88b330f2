"""The manager under test, which load.bats has set up, and its processes."""

import os
import pathlib
import subprocess

from sessiond.manager import Manager

from claims import Broken

TESTNET = pathlib.Path(os.environ["TESTNET"])
ROOT = pathlib.Path(os.environ["SESSIONCTL_ROOT"])
URL = "https://127.0.0.1:8443"
TENANTS = ("acme", "globex")


def children(name):
    """The manager's living children of that name."""
    parent = manager_pid()
    listed = pathlib.Path(f"/proc/{parent}/task/{parent}/children").read_text()
    return [pid for pid in map(int, listed.split())
            if name_of(pid) == name[:15]]


def name_of(pid):
    """None once it has ended."""
    try:
        stat = pathlib.Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return None
    name, _, rest = stat.partition("(")[2].rpartition(") ")
    return None if rest[0] in "ZX" else name


def manager_pid():
    return int((ROOT / "sessiond.pid").read_text())


def helper_pid(name):
    """The oldest of that name."""
    for pid in children(name):
        return pid
    raise Broken(f"the manager has no {name}")


def start_manager():
    subprocess.run(["sessiond", "--root", ROOT, "--daemon"], check=True)


def holdings(function):
    """Calls a function of tests/lib/holdings.bash."""
    script = 'for f in cgroups manager holdings; do . "$0/$f.bash"; done; '
    done = subprocess.run(
        ["bash", "-c", script + function, f"{os.environ['REPO']}/tests/lib",
         ROOT.parent.parent / f"holdings-{ROOT.name}"],
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        raise Broken(f"the manager holds more than it did:\n"
                     f"{done.stdout}")


def note_holdings():
    holdings('note_holdings "$1"')


def check_holdings():
    """A list that differs is read again: a sentinel may have been knocking."""
    holdings("""for kind in "${HOLDINGS[@]}"; do
        HOLDINGS=("$kind")
        holds_as_noted "$1" >/dev/null || holds_as_noted "$1" || code=1
    done; exit ${code-0}""")


OPERATOR = Manager(os.environ)


def over_tls(token):
    return Manager({**os.environ, "SESSIONCTL_HOST": URL,
                    "SESSIONCTL_TOKEN": token,
                    "SESSIONCTL_CA": str(TESTNET / "ca.pem")})


def add_tenant(name):
    """Returns a client of it."""
    OPERATOR.call("POST", "/v1/tenants", {"name": name})
    return over_tls(
        OPERATOR.call("POST", "/v1/tokens", {"tenant": name})["token"])
