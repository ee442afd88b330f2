"""Bytes and connections through the gateway, and a command's output."""

import json
import os
import pathlib
import shlex
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from timing import (ROUNDS, SRT, TOOLS, compare, compare_rates, interleave,
                    milliseconds, output)

HOST = "bench.example.com"
TRAFFIC = shlex.quote(os.environ["BUILD"] + "/tests/tools/traffic")
GIB = 1 << 30


def figure(command):
    return float(output(command))


def create(options):
    return output(f"sessionctl create {TOOLS} {options}")


def compare_downloads(inside):
    def megabits(command):
        rate, size = map(int, output(command).split(","))
        assert size == GIB, f"{size} bytes from: {command}"
        return rate * 8 / 1e6

    curl = (f"curl -fsS -o /dev/null http://{HOST}/{GIB}"
            " -w %{speed_download},%{size_download}")
    compare_rates("One download", "Mbit/s", interleave({
        "a bare veth": curl, "a session": f"{inside} {curl}",
        "srt": f"{SRT} -c {shlex.quote(curl)}",
    }, 7, megabits, warm_up=1))
    curl = curl.replace(f"http://{HOST}", "https://api.example.com/bytes")
    compare_rates("The same over TLS", "Mbit/s", interleave({
        "a bare veth": curl, "a session": f"{inside} {curl}",
    }, 3, megabits, warm_up=1))


def compare_parallel_downloads(inside):
    def megabits(command):
        start = time.perf_counter()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(milliseconds, [command] * 4))
        return 4 * GIB * 8 / 1e6 / (time.perf_counter() - start)

    curl = f"curl -fsS -o /dev/null http://{HOST}/{GIB}"
    compare_rates("Four at once", "Mbit/s", interleave({
        "a bare veth": curl, "a session": f"{inside} {curl}",
    }, 3, megabits, warm_up=1))


def compare_connections(inside):
    arguments = f"fetch $(getent hosts {HOST}) 2000"
    compare_rates("New connections", "1/s", interleave({
        "a bare veth": f"sh -c '{TRAFFIC} {arguments}'",
        "a session": f"{inside} sh -c '/tools/traffic {arguments}'",
    }, 7, figure, warm_up=1))


def compare_output(inside):
    def mebibytes(command):
        start = time.perf_counter()
        count = subprocess.check_output(f"{command} | wc -c", shell=True)
        assert int(count) == GIB, f"{count} bytes from: {command}"
        return 1024 / (time.perf_counter() - start)

    source = "dd if=/dev/zero bs=64K count=16K status=none"
    compare_rates("A command's output", "MiB/s", interleave({
        "a local pipe": source, "sessionctl exec": f"{inside} {source}",
    }, 7, mebibytes, warm_up=1))


def store_list(name, length):
    hosts = [f"host{number}.example.net" for number in range(1, length)]
    pathlib.Path("list.json").write_text(json.dumps(
        {"name": name, "network": {"allow": [*hosts, HOST]}}))
    output("sessionctl environment apply --json list.json")
    return f"--environment {name}"


def compare_lists():
    def create_ms(options):
        elapsed = milliseconds(
            f"sessionctl create --name timed --image busybox {options}")
        output("sessionctl destroy timed")
        return elapsed

    def connect_ms(session):
        return 1000 / figure(
            f"sessionctl exec -n {session} -- sh -c"
            f" '/tools/traffic fetch $(getent hosts {HOST}) 200'")

    lists = {"1 entry": store_list("short", 1),
             "10,000 entries": store_list("long", 10000)}
    first = create_ms(lists["10,000 entries"])
    print(f"\nThe first create with 10,000 entries: {first:.1f} ms")
    compare("Create, with a list of", "ms",
            interleave(lists, max(ROUNDS // 5, 1), create_ms))
    compare("Create and fetch, with", "ms", interleave({
        name: f"sessionctl run --image busybox {options} --"
              f" wget -qO- http://{HOST}/1"
        for name, options in lists.items()}, max(ROUNDS // 5, 1)))
    sessions = {name: create(options) for name, options in lists.items()}
    compare("Connect, with a list of", "ms",
            interleave(sessions, 20, connect_ms, warm_up=1))


session = create(f"--allow {HOST},api.example.com")
inside = f"sessionctl exec -n {session} --"
compare_downloads(inside)
compare_parallel_downloads(inside)
compare_connections(inside)
compare_output(inside)
compare_lists()
output("sessionctl destroy --all")
