"""Prints "ready", then "PROTOCOL ADDRESS PORT" with the destination of each IP
packet on any link of this network namespace. The port is - if it has none."""

import socket

EVERY_KIND, IPV4, IPV6 = 3, 0x800, 0x86dd
NAMES = {1: "icmp", 6: "tcp", 17: "udp"}


def describe(protocol, family, address, payload):
    has_port = protocol in (socket.IPPROTO_TCP, socket.IPPROTO_UDP)
    print(NAMES.get(protocol, protocol), socket.inet_ntop(family, address),
          int.from_bytes(payload[2:4], "big") if has_port else "-", flush=True)


tap = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM,
                    socket.htons(EVERY_KIND))
print("ready", flush=True)
while True:
    packet, (_, kind, *_) = tap.recvfrom(128)
    if kind == IPV4:
        describe(packet[9], socket.AF_INET, packet[16:20],
                 packet[packet[0] % 16 * 4:])
    elif kind == IPV6:
        describe(packet[6], socket.AF_INET6, packet[24:40], packet[40:])
