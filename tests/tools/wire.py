"""Bare sockets, DNS and TLS by hand, for the network tests' sessions."""

import errno
import select
import socket
import struct

GATEWAY = "169.254.53.1"
A, TXT, AAAA, HTTPS = 1, 16, 28, 65
PATIENCE = 60


def connect(host, port):
    connection = socket.create_connection((host, port), PATIENCE)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def read_all(connection):
    return b"".join(iter(lambda: connection.recv(1 << 20), b""))


def read_exactly(connection, size):
    data = b""
    while len(data) < size:
        piece = connection.recv(size - len(data))
        assert piece, f"the stream ended after {data}"
        data += piece
    return data


def outcome(function, *arguments):
    """What it returns, or the name of its errno."""
    try:
        return function(*arguments)
    except OSError as error:
        return errno.errorcode.get(error.errno, repr(error))


def echoes(host, port=7):
    with connect(host, port) as connection:
        connection.sendall(b"\0ping")
        return read_exactly(connection, 5) == b"\0ping"


def request(host, head="", body="", method="GET", path="/"):
    return (f"{method} {path} HTTP/1.1\r\nHost: {host}\r\n{head}\r\n{body}"
            .encode())


def counted(size, data):
    return len(data).to_bytes(size, "big") + data


def query(name, kind=A):
    """`name` is text, or a list of labels."""
    labels = name.encode().split(b".") if isinstance(name, str) else name
    return (struct.pack("!6H", 7, 0x100, 1, 0, 0, 0)
            + b"".join(counted(1, label) for label in labels)
            + struct.pack("!BHH", 0, kind, 1))


def parse_reply(reply):
    """The code, and the address if there is one."""
    answers = int.from_bytes(reply[6:8], "big")
    return reply[3] & 15, socket.inet_ntoa(reply[-4:]) if answers else None


def read_reply(connection):
    size = int.from_bytes(read_exactly(connection, 2), "big")
    return parse_reply(read_exactly(connection, size))


def ask_udp(message, server=GATEWAY, repeats=0):
    with socket.socket(type=socket.SOCK_DGRAM) as connection:
        connection.settimeout(PATIENCE)
        connection.connect((server, 53))
        connection.send(message)
        for _ in range(repeats):
            if not select.select([connection], [], [], 5)[0]:
                connection.send(message)
        return parse_reply(connection.recv(512))


def ask_tcp(message, server=GATEWAY):
    with connect(server, 53) as connection:
        connection.sendall(counted(2, message))
        return read_reply(connection)


def extension(kind, data):
    return struct.pack("!H", kind) + counted(2, data)


def client_hello(name, more=b""):
    """The handshake message, in no record yet."""
    server_name = extension(0, counted(2, b"\0" + counted(2, name.encode())))
    body = (b"\3\3" + bytes(32) + counted(1, b"") + counted(2, b"\xc0\x2b")
            + counted(1, b"\0") + counted(2, more + server_name))
    return b"\1" + counted(3, body)


def record(data):
    return b"\x16\3\1" + counted(2, data)


def datagrams_to(host, port=7):
    connection = socket.socket(type=socket.SOCK_DGRAM)
    connection.settimeout(PATIENCE)
    connection.connect((host, port))
    return connection


def echoes_udp(host, port=7, data=b"ping"):
    with datagrams_to(host, port) as connection:
        connection.send(data)
        return connection.recv(65536) == data
