"""The mixed work. A job that runs to its end leaves nothing behind."""

import contextlib
import hashlib
import os
import time

from sessiond import Error

import node
import steps
from claims import NoNetwork, expect, find, refused
from ledger import UNMADE, Entry, SessionEntry, TokenEntry

SETTINGS = {"image": "busybox", "network": {"allow": steps.ALLOWED}}


def any_client(worker):
    """TLS costs the test more than the manager, so it has the lesser share."""
    tenants = worker.crew.standing.tenants
    return worker.random.choice([node.OPERATOR] * 6 + tenants)


def new_session(worker, client):
    return worker.ledger.add(SessionEntry(client, worker.new_name()))


def create(worker, client, **settings):
    session = new_session(worker, client)
    with session.becoming("running", *UNMADE):
        client.call("POST", "/v1/sessions",
                    {**SETTINGS, "name": session.name, **settings})
    return session


@contextlib.contextmanager
def held(worker, client, **settings):
    """A job that is cut short leaves its session for the ledger to check."""
    session = create(worker, client, **settings)
    worker.step()
    yield session
    worker.step()
    session.remove()


def read_in_session(client, path, **settings):
    """Returns a file of an image or a volume, or "" if it has none."""
    session = "/v1/sessions/" + client.call(
        "POST", "/v1/sessions", {"image": "busybox", **settings})["id"]
    try:
        return client.transfer("GET", f"{session}/files?path={path}").decode()
    except Error as error:
        if error.code != "not_found":
            raise
        return ""
    finally:
        client.call("DELETE", session)


def session(worker):
    with held(worker, any_client(worker)) as made:
        for _ in range(worker.random.randrange(4)):
            worker.choose(steps.STEPS)(worker, made)


def run(worker):
    made = new_session(worker, any_client(worker))
    with made.becoming("command_finished", *UNMADE, "failed"):
        result = made.client.call("POST", "/v1/run", {
            "session": {**SETTINGS, "name": made.name},
            "exec": {"argv": ["echo", made.name]}})
        expect(result["stdout"], f"{made.name}\n", result)
    made.logged("exec.exited", exec=result["id"],
                exit_code=result["exit_code"])


def expiry(worker):
    made = new_session(worker, any_client(worker))
    reason = worker.random.choice(["ttl", "idle_timeout"])
    with made.becoming(reason, *UNMADE):
        made.client.call("POST", "/v1/sessions",
                         {**SETTINGS, "name": made.name, reason: 0.05})


def failed_create(worker):
    code, settings = worker.random.choice([
        ("image_not_found", {"image": worker.new_name()}),
        ("invalid", {"network": {"allow": ["no such host"]}}),
        ("invalid", {"mounts": [{"source": str(node.TESTNET / "www"),
                                 "target": "/bin/busybox/x"}]})])
    made = new_session(worker, node.OPERATOR)
    refused(code, made.client.call, "POST", "/v1/sessions",
            {**SETTINGS, "name": made.name, **settings})


def approval(worker):
    host = "shared.example.com"
    verb = worker.random.choice(["approve", "deny"])
    with held(worker, any_client(worker), network={"unlisted": "ask"}) as made:
        call = made.client.call
        id = steps.shell(made, f"exec wget -qO- http://{host}/",
                         background=True)["id"]
        while not (asked := call("GET", f"/v1/approvals?session={made.name}")
                   ["data"]):
            expect(call("GET", f"{made.path}/execs/{id}")["result"], None,
                   "a command that should be waiting", NoNetwork)
            time.sleep(0.003)
        try:
            call("POST", f"/v1/approvals/{asked[0]['id']}/{verb}")
        except Error as error:
            raise NoNetwork(error) if error.code == "not_found" else error
        made.logged("approval.decided", approval=asked[0]["id"])
        result = call("GET", f"{made.path}/execs/{id}?wait=true")
        expect(result["stdout"], f"hello from {host}\n" * (verb == "approve"),
               result, NoNetwork)


def request_rules(worker):
    """For the operator alone, whose inspector a standing session keeps."""
    rule = {"host": "api.example.com", "paths": ["/"]}
    with held(worker, node.OPERATOR, network={"allow": [rule]}) as made:
        steps.fetch(worker, made)
        result = steps.shell(made, "exec wget -q http://api.example.com/echo")
        expect("403" in result["stderr"], True, result, NoNetwork)


def secret(worker):
    client, name = node.OPERATOR, worker.new_name().replace("-", "_")
    path = f"/v1/secrets/{name}"
    entry = worker.ledger.add(
        Entry(client, path, lambda: (find(client, path) or {}).get("name")))
    with entry.becoming(name):
        client.call("PUT", path, {"value": f"value-of-{name}",
                                  "hosts": ["api.example.com"]})
    with held(worker, client, image="tools", secrets=[name],
              mounts=[{"source": "/usr", "target": "/usr"}]) as made:
        result = steps.shell(made, f'exec curl -sS -H "Key: ${name}" '
                             "https://api.example.com/headers")
        expect(f"value-of-{name}" in result["stdout"], True, result, NoNetwork)
    entry.remove()


def old_session(worker):
    """What one long-lived session does must not add up either."""
    keeper = SessionEntry(node.OPERATOR, "keeper")
    worker.choose({steps.command: 1, steps.fetch: 1, steps.terminal: 1,
                   steps.fetch_unlisted: 3})(worker, keeper)


def new_image(worker, client):
    """Returns its entry, its name, which is also its state, and an archive."""
    name = worker.new_name()
    path = f"/v1/images/{name}"
    packed = steps.archive("etc/name", name.encode())

    def observe():
        if image := find(client, path):
            expect(image["digest"],
                   f"sha256:{hashlib.sha256(packed).hexdigest()}", path)
            return read_in_session(client, "/etc/name", image=name)

    return worker.ledger.add(Entry(client, path, observe)), name, packed


def image(worker):
    entry, name, packed = new_image(worker, any_client(worker))
    with entry.becoming(name):
        entry.client.transfer("POST", f"/v1/images?name={name}", packed)
    with held(worker, entry.client, image=name):
        pass
    entry.remove()


def environment(worker):
    client, name = any_client(worker), worker.new_name()
    path = f"/v1/environments/{name}"
    entry = worker.ledger.add(Entry(
        client, path, lambda: (find(client, path) or {}).get("description")))
    for text in "first", "second":
        with entry.becoming(text):
            client.call("PUT", path, {**SETTINGS, "description": text})
        worker.step()
    with held(worker, client, environment=name):
        pass
    entry.remove()


def token(worker):
    tenant = worker.random.choice(worker.crew.standing.tenants)
    made = tenant.call("POST", "/v1/tokens", {"ttl": "24h"})
    bearer = node.over_tls(made["token"])

    def observe():
        try:
            return bool(bearer.call("GET", "/v1/tenants")["data"])
        except Error as error:
            if error.code != "unauthorized":
                raise

    entry = worker.ledger.add(
        TokenEntry(tenant, f"/v1/tokens/{made['id']}", observe))
    with entry.becoming(True):
        worker.step()
    entry.check()
    entry.remove()
    entry.check()


def tenant(worker):
    client, name = node.OPERATOR, worker.new_name()
    path = f"/v1/tenants/{name}"
    entry = worker.ledger.add(
        Entry(client, path, lambda: (find(client, path) or {}).get("name")))
    with entry.becoming(name):
        member = node.add_tenant(name)
    refused("forbidden", member.call, "POST", "/v1/shutdown")
    worker.step()
    entry.remove()


def volume(worker):
    client, name = any_client(worker), worker.new_name()
    path = f"/v1/volumes/{name}"
    mounts = [{"name": name, "target": "/kept"}]
    entry = worker.ledger.add(Entry(
        client, path, lambda: find(client, path) and read_in_session(
            client, "/kept/name", volumes=mounts)))
    with entry.becoming(""):
        client.call("POST", "/v1/volumes", {"name": name, "size": "16M"})
    with held(worker, client, volumes=mounts) as made:
        with entry.becoming(name):
            client.transfer("PUT", f"{made.path}/files?path=/kept/name",
                            name.encode())
    worker.step()
    entry.remove()


def tool_run(worker):
    made = new_session(worker, node.OPERATOR)
    with made.becoming("command_finished", *UNMADE, "failed"):
        expect(worker.sessionctl(
            "run", "--image", "busybox", "--name", made.name, "--", "sh", "-c",
            "sleep 0.01; echo ran"), "ran\n", "sessionctl run")


def tool_session(worker):
    made = new_session(worker, node.OPERATOR)
    with made.becoming("running", *UNMADE):
        worker.sessionctl("create", "--image", "busybox", "--name", made.name)
    worker.step()
    source = node.TESTNET / "tmp" / worker.name.partition("w")[2]
    source.write_bytes(content := worker.random.randbytes(500000))
    worker.sessionctl("cp", source, f"{made.name}:/scratch/copy")
    made.files["/scratch/copy"] = content
    worker.step()
    expect(worker.sessionctl("exec", made.name, "--", "sh", "-c",
                             "sleep 0.01; wc -c </scratch/copy").strip(),
           str(len(content)), "sessionctl exec")
    made.logged("exec.exited", exit_code=0)
    worker.step()
    made.states |= {"destroyed", "manager_died"}
    worker.sessionctl("destroy", made.name)
    made.states.remove("running")


def tool_import(worker):
    entry, name, packed = new_image(worker, node.OPERATOR)
    source = node.TESTNET / "tmp" / worker.name.partition("w")[2]
    source.write_bytes(packed)
    with entry.becoming(name):
        worker.sessionctl("image", "import", source, "--name", name)
    worker.step()
    with entry.becoming(None):
        worker.sessionctl("image", "rm", name)


SESSIONS = {session: 40, run: 15, expiry: 4, failed_create: 4, approval: 4,
            request_rules: 4}
STORED = {image: 1, environment: 2, token: 2, tenant: 0.5, secret: 0.5,
          volume: 0.5 if os.geteuid() == 0 else 0}
TOOL = {tool_run: 2, tool_session: 2, tool_import: 1}
