"""Both ends of the tunnels in ports.bats: `serve` runs in a session."""
import os
import socket
import struct
import sys
import threading


def echo(peer):
    while data := peer.recv(1 << 16):
        peer.sendall(data)


def answer_after_end(peer):
    peer.sendall(b"x" * int(peer.makefile("rb").read()))


def count_after_own_end(peer):
    peer.sendall(b"hello")
    peer.shutdown(socket.SHUT_WR)
    count = len(peer.makefile("rb").read())
    with open("/scratch/count", "w") as out:
        print(count, file=out)


def reset(peer):
    peer.recv(1)
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER,
                    struct.pack("ii", 1, 0))


def serve():
    def converse(peer, service):
        with peer:
            service(peer)

    def accept(listener, service):
        while True:
            threading.Thread(target=converse,
                             args=(listener.accept()[0], service)).start()

    services = [("127.0.0.1", 7, echo), ("0.0.0.0", 9, answer_after_end),
                ("127.0.0.1", 25, count_after_own_end),
                ("127.0.0.1", 26, reset), ("::1", 6, echo)]
    threading.stack_size(1 << 18)
    for host, port, service in services:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            listener = socket.create_server((host, port), family=family)
        except OSError:
            continue
        threading.Thread(target=accept, args=(listener, service)).start()
    open("/scratch/ready", "w").close()


def dial(port, early=b""):
    """Returns the status, and the socket just after the reply's head."""
    peer = socket.socket(socket.AF_UNIX)
    peer.settimeout(60)
    peer.connect(os.environ["SESSIONCTL_ROOT"] + "/sessiond.sock")
    peer.sendall(f"GET /v1/sessions/{os.environ['S']}/ports/{port} HTTP/1.1"
                 "\r\nHost: x\r\nConnection: Upgrade\r\n"
                 "Upgrade: sessiond-port/1\r\n\r\n".encode() + early)
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        byte = peer.recv(1)
        assert byte, head
        head += byte
    return int(head.split()[1]), peer


def tunnel(port, early=b""):
    status, peer = dial(port, early)
    assert status == 101, status
    return peer


def rest(peer):
    return peer.makefile("rb").read()


if sys.argv[1:] == ["serve"]:
    serve()
