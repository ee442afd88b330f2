"""A DNS server for a file of `NAME TYPE VALUE` lines, read for each query.

The types are A, AAAA, CNAME and TXT; `NAME RCODE N` answers with that error,
and `NAME DROP -` never answers. `*.NAME` matches at any depth.
"""

import socket
import struct

TYPES = {"A": 1, "CNAME": 5, "TXT": 16, "AAAA": 28}
TYPE_NAMES = {number: name for name, number in TYPES.items()}
RESPONSE, TRUNCATED, NXDOMAIN = 0x8580, 0x0200, 3


def counted(text):
    return bytes([len(text)]) + text.encode("latin-1")


def encode_name(name):
    return b"".join(counted(label) for label in name.split(".")) + b"\0"


ENCODERS = {"A": socket.inet_aton, "CNAME": encode_name, "TXT": counted,
            "AAAA": lambda text: socket.inet_pton(socket.AF_INET6, text)}


def encode_record(name, kind, value, ttl):
    data = ENCODERS[kind](value)
    return (encode_name(name)
            + struct.pack("!HHIH", TYPES[kind], 1, ttl, len(data)) + data)


def parse_question(query):
    """Returns the name, the type and the question's bytes."""
    labels, at = [], 12
    while length := query[at]:
        labels.append(query[at + 1:at + 1 + length].decode("latin-1"))
        at += 1 + length
    number, _ = struct.unpack_from("!HH", query, at + 1)
    return (".".join(labels).lower(), TYPE_NAMES.get(number, str(number)),
            query[12:at + 5])


def records_of(zone, name):
    labels = name.split(".")
    wildcards = [".".join(["*"] + labels[n:]) for n in range(1, len(labels))]
    for owner in [name] + wildcards:
        if found := [record[1:] for record in zone if record[0] == owner]:
            return found
    return [("RCODE", NXDOMAIN)]


def resolve(zone, name, kind):
    """Returns the rcode, or None for silence, and the encoded answers."""
    answers, seen = [], set()
    while name not in seen:
        seen.add(name)
        records = records_of(zone, name)
        first_kind, value = records[0]
        # With none, a changed record takes effect at once.
        ttl = int(dict(records).get("TTL", 0))
        if first_kind == "DROP":
            return None, []
        if first_kind == "RCODE":
            return int(value), answers
        if first_kind != "CNAME" or kind == "CNAME":
            return 0, answers + [encode_record(name, *record, ttl)
                                 for record in records if record[0] == kind]
        answers.append(encode_record(name, "CNAME", value, ttl))
        name = value
    return 0, answers


class Server:
    def __init__(self, zone_path, log):
        self.zone_path, self.log = zone_path, log

    def answer(self, query, limit):
        try:
            name, kind, question = parse_question(query)
        except (IndexError, struct.error):
            self.log.line("malformed", query.hex())
            return None
        self.log.line("query", name, kind)
        with open(self.zone_path) as file:
            zone = [line.strip().split(None, 2) for line in file]
        rcode, answers = resolve(zone, name, kind)
        if rcode is None:
            return None
        flags = RESPONSE | rcode
        if 12 + len(question) + sum(map(len, answers)) > limit:
            flags, answers = flags | TRUNCATED, []
        header = query[:2] + struct.pack("!5H", flags, 1, len(answers), 0, 0)
        return header + question + b"".join(answers)

    def datagram(self, query):
        return self.answer(query, 512)

    def stream(self, connection):
        with connection.makefile("rb") as stream:
            while prefix := stream.read(2):
                query = stream.read(int.from_bytes(prefix, "big"))
                if reply := self.answer(query, 65535):
                    connection.sendall(struct.pack("!H", len(reply)) + reply)
