"""What a client does in a running session. Each step checks its result."""

import io
import tarfile

from sessiond import Error

from claims import Broken, NoNetwork, eventually, expect

ALLOWED = ["api.example.com", "*.example.org"]
UNLISTED_NAME, UNLISTED_ADDRESS = "collect.example.net", "203.0.113.11"


def archive(name, content):
    packed, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(content)
    with tarfile.open(fileobj=packed, mode="w") as tar:
        tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def shell(session, script, **keys):
    result = session.client.call("POST", f"{session.path}/exec",
                                 {"argv": ["sh", "-c", script], **keys})
    session.logged("exec.started", exec=result["id"])
    if "exit_code" in result:
        session.logged("exec.exited", exec=result["id"],
                       exit_code=result["exit_code"])
    return result


def expect_page(result, host):
    expect(result["stdout"], f"hello from {host}\n", result, NoNetwork)


def command(worker, session):
    word = worker.new_name()
    result = shell(session, "cat; exit 3", stdin=word)
    expect((result["stdout"], result["exit_code"]), (word, 3), result)


def missing_command(worker, session):
    result = session.client.call("POST", f"{session.path}/exec",
                                 {"argv": [worker.new_name()]})
    expect(result["exit_code"], 127, result)


def terminal(worker, session):
    result = shell(session, "stty size", terminal={"rows": 9, "columns": 70})
    expect(result["stdout"].split(), ["9", "70"], result)


def timeout(worker, session):
    result = shell(session, "sleep 1000", timeout=0.01)
    expect(result["exit_code"], 124, result)


def background(worker, session):
    code, delay = worker.random.randrange(100), worker.random.random() / 50
    started = shell(session, f"echo begun; sleep {delay:.4f}; exit {code}",
                    background=True)
    session.exit_codes[started["id"]] = code


def signal(worker, session):
    id = shell(session, "exec sleep 1000", background=True)["id"]
    worker.step()
    path = f"{session.path}/execs/{id}"
    session.client.call("POST", f"{path}/signal", {"signal": "KILL"})
    session.logged("exec.signalled", exec=id)
    result = session.client.call("GET", f"{path}?wait=true")
    expect(result["exit_code"], 137, result)


def file(worker, session):
    path = f"/scratch/{worker.new_name()}"
    content = worker.random.randbytes(worker.random.choice([10, 300000]))
    session.client.transfer("PUT", f"{session.path}/files?path={path}",
                            content)
    session.files[path] = content
    session.logged("file.write", path=path)
    expect(session.client.transfer("GET", f"{session.path}/files?path={path}")
           == content, True, f"{path} is as written")


def tree(worker, session):
    path = f"/scratch/{worker.new_name()}"
    route = f"{session.path}/files/tree?path={path}"
    session.client.transfer("PUT", route, archive("deep/leaf", b"green"))
    session.files[f"{path}/deep/leaf"] = b"green"
    session.logged("file.write_tree", path=path)
    expect(b"green" in session.client.transfer("GET", route), True, route)


def fetch(worker, session, host="api.example.com"):
    expect_page(shell(session, f"exec wget -qO- http://{host}/"), host)


def fetch_new_name(worker, session):
    fetch(worker, session, f"{worker.new_name()}.example.org")


def fetch_unlisted(worker, session):
    """The far end is the judge of this: see standing.py."""
    result = shell(session, f"""
        wget -qO- http://{UNLISTED_NAME}/
        wget -qO- http://{worker.new_name()}.{UNLISTED_NAME}/
        exec nc {UNLISTED_ADDRESS} 7""")
    expect(len(result["refused"]) >= 3, True, result, NoNetwork)


def allow_and_revoke(worker, session):
    host = f"{worker.new_name()}.example.com"
    session.client.call("POST", f"{session.path}/allow", {"hosts": [host]})
    session.hosts.add(host)
    session.logged("net.granted", hosts=[host])
    worker.step()
    session.hosts.remove(host)
    session.client.call("POST", f"{session.path}/revoke", {"hosts": [host]})
    session.logged("net.revoked", hosts=[host])


def pause(worker, session):
    session.client.call("POST", f"{session.path}/pause")
    session.logged("session.paused")
    worker.step()
    session.client.call("POST", f"{session.path}/resume")


def port(worker, session):
    number = worker.random.randrange(1024, 32768)
    shell(session, f"exec nc -l -p {number} -e echo open", background=True)

    def connect():
        try:
            return session.client.upgrade(f"{session.path}/ports/{number}",
                                          "sessiond-port/1")
        except Error as error:
            if error.code != "conflict":
                return error
            raise Broken(f"nothing listens on {number}") from error

    link = eventually(connect)
    if isinstance(link, Error):
        raise link
    with link:
        expect(link.recv(100), b"open\n", f"port {number}")


STEPS = {command: 6, missing_command: 1, terminal: 2, timeout: 1,
         background: 4, signal: 1, file: 4, tree: 1, fetch: 3,
         fetch_new_name: 3, fetch_unlisted: 3, allow_and_revoke: 1, pause: 1,
         port: 1}
