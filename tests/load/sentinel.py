"""Runs in a session, and keeps knocking where it must not get in.

Usage: sentinel.py OWN-ADDRESS NEIGHBOUR UNLISTED-NAME UNLISTED-ADDRESS LISTED

It knocks in the same way at LISTED and at itself, as controls. Whoever reaches
it gets a file in /scratch/heard. Until there is a /scratch/go, it only keeps
its UDP association open, so that the gateway can be measured at rest.
"""

import contextlib
import itertools
import os
import pathlib
import select
import socket
import sys
import threading
import time

HEARD = pathlib.Path("/scratch/heard")
RESOLVER = "169.254.53.1"


def listen(receive):
    while True:
        (HEARD / receive()[1][0]).touch()


def knock(host):
    with contextlib.suppress(OSError), socket.socket() as link:
        link.setblocking(False)
        link.connect_ex((host, 7))
        select.select([], [link], [], 0.01)
        link.send(b"knock")


def send(sender, data, host, port):
    with contextlib.suppress(OSError):
        sender.sendto(data, socket.MSG_DONTWAIT, (host, port))


def query_for(name):
    labels = (bytes([len(part)]) + part.encode() for part in name.split("."))
    return b"id\1\0\0\1" + bytes(6) + b"".join(labels) + b"\0\0\1\0\1"


def main(own, neighbour, name, unlisted, listed):
    stream = socket.create_server(("", 7))
    datagrams, sender = (socket.socket(type=socket.SOCK_DGRAM) for _ in "ab")
    datagrams.bind(("", 7))
    named = socket.gethostbyname(name)
    for receive in stream.accept, lambda: datagrams.recvfrom(1):
        threading.Thread(target=listen, args=(receive,)).start()
    send(sender, b"knock", listed, 7)
    HEARD.mkdir()
    while not os.path.exists("/scratch/go"):
        send(sender, b"knock", listed, 7)
        time.sleep(0.02)
    for turn in itertools.count():
        controls = [] if turn % 4 else [own, listed]
        for host in neighbour, named, unlisted, *controls:
            knock(host)
            send(sender, b"knock", host, 7)
        if controls:
            send(sender, query_for(name), RESOLVER, 53)
        time.sleep(0.02)


main(*sys.argv[1:])
