"""Draws every documented reply from a real manager, and checks it."""

import os

import openapi
from peer import eventually

LINES = {"Accept": "application/x-ndjson"}
FRAMES = {"Upgrade": "sessiond-exec/1"}
TUNNEL = {"Upgrade": "sessiond-port/1"}

client = openapi.Client()
call = client.call


def sh(script, **more):
    return {"argv": ["sh", "-c", script], **more}


def set_up():
    with open(os.environ["BUSYBOX_TAR"], "rb") as archive:
        call("importImage", archive.read(), name="team/box", source="key")
    call("createVolume", {"name": "work", "size": "16M"})
    call("createEnvironment", {
        "name": "full", "description": "all keys", "image": "team/box",
        "network": {"allow": ["*.example.com"], "deny": ["x.example.com"]},
        "mounts": [{"source": "/usr/share", "target": "/in", "mode": "ro"}],
        "volumes": [{"name": "work", "target": "/work"}], "env": {"A": "b"},
        "labels": {"team": "ap"}, "limits": {"memory": "64M", "cpus": 0.5},
        "rootfs": "ephemeral", "ttl": "1h", "locked": True})
    for status in 201, 200:
        call("putEnvironment", {"description": str(status), "config": {
            "type": "cloud"}}, {}, status, name="bare")
    for _ in "first", "replayed":
        call("createSession", {"environment": "full", "name": "s"},
             {"Idempotency_Key": "once"})


def commands():
    once = {"image": "team/box"}
    for headers in {}, LINES, FRAMES:
        call("exec", sh("echo a; echo b >&2"), headers, session="s")
        call("run", {"session": once, "exec": sh("echo a")}, headers)
    call("run", {"session": once, "exec": sh("true", background=True)})
    assert call("exec", sh("sleep 9", timeout=0.05), session="s")["notices"]
    result = call("exec", sh("for host in api closed x; do "
                             "wget -q -O- http://$host.example.com; done"),
                  session="s")
    assert result["refused"] and result["failed"]

    started = call("exec", sh("echo a; sleep 99", background=True),
                   session="s")
    it = {"session": "s", "exec": started["id"]}
    call("getExec", **it)
    call("signalExec", {"signal": "KILL"}, **it)
    for headers in {}, LINES, FRAMES:
        call("getExec", b"", headers, wait="true", **it)
    assert call("listExecs", session="s")["data"][0]["result"]


def files():
    def on(name, path, body=b"", status=None, **more):
        return call(name, body, {}, status, session="s", path=path, **more)

    on("makeFolder", "d", mode="700")
    on("writeFile", "d/a", b"text", mode="600", mtime=0)
    assert on("readFile", "d/a") == b"text"
    on("moveFile", "d/a", to="d/b", replace="true")
    call("exec", sh(r"ln -s $(printf '\377') d/$(printf '\376')"), session="s")
    assert "target_base64" in on("statFile", b"d/\xfe")
    on("writeTree", "e", on("readTree", "d"))
    assert on("listFiles", "e", limit=1)["next_page"]
    on("removeFile", "e", recursive="true")
    on("statFile", "e", status=404)


def tools():
    assert call("getEnvironment", name="cell")["exec"] is False
    call("holdSession", {"environment": "cell", "name": "c", "ttl": "1s"})
    call("callTool", {"text": "a"}, session="s", tool="note")
    call("callTool", {"path": "a", "content": "b"}, session="s", tool="write")
    call("callTool", {"url": "http://x.example.com/"}, {}, 403, session="s",
         tool="fetch", withheld="true")


def ports():
    call("connectPort", b"", TUNNEL, 409, session="s", port=7000)
    call("exec", {"argv": ["httpd", "-p", "7000"]}, session="s")
    call("connectPort", b"", TUNNEL, 101, session="s", port=7000).close()
    eventually(lambda: "port.closed" in {
        one["type"] for one in call("listSessionEvents", session="s")["data"]})


def waiting_request():
    call("exec", sh("wget http://collect.example.net/", background=True),
         session="d")
    eventually(lambda: call("listApprovals")["data"])
    return call("listApprovals", session="d")["data"][0]["id"]


def door():
    for status in 201, 200:
        call("putSecret", {"value": "v", "hosts": ["api.example.com"]}, {},
             status, name="KEY")
    call("createSession", {
        "image": "team/box", "name": "d", "secrets": ["KEY"],
        "budget": {"calls": 9, "call_time": "1m", "cost": 1},
        "network": {"unlisted": "ask", "ask_timeout": "5m", "allow": [
            "*.example.org",
            {"host": "api.example.com", "methods": ["GET"]}]}})
    call("replaceHosts", {"allow": ["*.example.org", "api.example.com"],
                          "deny": []}, session="d")
    call("allowHosts", {"hosts": ["mirror.example.com"]}, session="d")
    call("addMock", {"host": "mock.example.com:80", "port": 9}, session="d")
    call("syncEvents", session="d")
    call("revokeHosts", {"hosts": ["a.example.org"]}, session="d")
    first = waiting_request()
    call("getApproval", approval=first)
    call("deny", approval=first)
    call("approve", {"scope": "session"}, approval=waiting_request())
    call("chargeSession", {"cost": 0.5}, session="d")
    call("chargeSession", {"cost": 1}, {}, 429, session="d")
    call("snapshotSession", {}, session="d")
    call("destroySession", session="d")
    call("listSessionEvents", session="d")
    assert call("listSecrets")["data"]
    call("getSecret", name="KEY")
    call("removeSecret", name="KEY")


def images():
    for number, headers in enumerate(({}, LINES)):
        call("pullImage", {"reference": f"127.0.0.1:5001/cut/{number}"},
             headers)
        call("buildImage", {"image": "team/box", "setup": ["echo a | tee /a"],
                            "build": {"timeout": "5m"}}, headers)
    call("pullImage", {"reference": "127.0.0.1:1/absent"}, {}, 503)
    call("exportImage", reference="team/box")
    assert call("pruneImages")["removed"]


def lifetime():
    call("extendSession", {"ttl": "30m"}, session="s")
    call("pauseSession", session="s")
    call("getSession", session="s")
    call("resumeSession", session="s")
    assert call("listSessions", all="true", label="team=ap")["data"]
    call("destroySession", session="s")
    call("listSessionEvents", b"", {"Accept": "text/event-stream"},
         session="s")


def tenants():
    call("addTenant", {"name": "t", "quotas": {"cpus": 2.5, "memory": "2G"},
                       "network": {"deny": ["example.org"]}})
    call("changeTenant", {"max_ttl": "8h", "ttl": None}, name="t")
    token = call("createToken", {"tenant": "t", "name": "ci", "ttl": "1h"})
    own = call("createSession", {"image": "team/box"},
               {"token": token["token"]})
    call("createToken", {"tenant": "t", "session": own["id"],
                         "use_only": True})
    call("getTenant", name="t")
    call("destroySession", session=own["id"])
    call("revokeToken", id=token["id"])
    assert len(call("listTenantEvents", name="t")["data"]) >= 5
    call("removeTenant", name="t")


def stored_things():
    for name in "Volumes", "Images", "Environments", "Tenants", "Tokens":
        assert call("list" + name)["data"]
    eventually(lambda: not call("listSessions")["data"])
    for verb in "get", "remove":
        call(verb + "Volume", name="work")
        call(verb + "Environment", name="full")
        call(verb + "Image", reference="team/box")
    call("listTenantEvents", name="operator")


def failures():
    for name, operation in openapi.OPERATIONS.items():
        where = dict.fromkeys(openapi.parameters(operation, "path"), "1")
        call(name, b"", {"token": None}, 401, unknown="", **where)
        error = call(name, b"", {}, 400, unknown="", **where)["error"]
        taken = error["remedy"].removeprefix("this route takes: ")
        taken = set(taken.replace("*", "").split()) - {"none"}
        assert taken == openapi.parameters(operation, "query"), (name, taken)


def the_manager():
    assert call("health")["version"] == openapi.DOCUMENT["info"]["version"]
    call("openConsole", {"ttl": "1ms"})
    assert call("drainNode")["draining"]
    assert not call("cancelDrain")["draining"]
    for name in "getNode", "metrics", "doctor", "shutdown":
        call(name)


for stage in (set_up, commands, tools, files, ports, door, images, lifetime,
              tenants, stored_things, failures, the_manager):
    stage()
unseen = openapi.documented_replies() - client.seen
assert not unseen, f"documented, but this tour never draws them: {unseen}"
