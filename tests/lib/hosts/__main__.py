"""The test hosts. Returns once they listen, and serves on in a child."""

import os
import socket
import sys
import threading

import dns
import plain
import web
from record import Log

DNS_ADDRESS = "203.0.113.53"
ADDRESSES = [f"203.0.113.{n}" for n in (10, 11, 12, 13)]


def serve_connection(connection, handle, log):
    with connection:
        try:
            log.write("tcp", connection)
            handle(connection)
        except OSError:
            pass  # Clients are cut off on purpose in many tests.


def serve_tcp(listener, handle, log):
    while True:
        connection, _ = listener.accept()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=serve_connection,
                         args=(connection, handle, log)).start()


def serve_udp(listener, reply_to, log):
    while True:
        data, peer = listener.recvfrom(65535)
        log.write("udp", listener)
        reply = reply_to(data)
        if reply is not None:
            listener.sendto(reply, peer)


def tcp(address, port, handle, log):
    listener = socket.create_server((address, port), backlog=1024)
    return threading.Thread(target=serve_tcp, args=(listener, handle, log))


def udp(address, port, reply_to, log):
    listener = socket.socket(type=socket.SOCK_DGRAM)
    listener.bind((address, port))
    return threading.Thread(target=serve_udp, args=(listener, reply_to, log))


def main(folder):
    log, dns_log = Log(f"{folder}/hosts.log"), Log(f"{folder}/dns.log")
    resolver = dns.Server(f"{folder}/zone", dns_log)
    site = web.Site(folder, log)
    services = {7: plain.echo, 9: plain.count_then_send, 25: plain.greet,
                80: site.http, 8080: site.http,
                443: site.https, 8443: site.https}

    threads = [udp(DNS_ADDRESS, 53, resolver.datagram, dns_log),
               tcp(DNS_ADDRESS, 53, resolver.stream, dns_log)]
    for address in ADDRESSES:
        threads.append(udp(address, 7, bytes, log))
        threads += [tcp(address, port, handle, log)
                    for port, handle in services.items()]

    if os.fork() == 0:
        os.setsid()
        os.dup2(2, 1)
        for thread in threads:
            thread.start()
        threads[0].join()


main(sys.argv[1])
