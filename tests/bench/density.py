"""What holding many sessions costs, in time, memory and CPU."""

import os
import pathlib
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import plot
from timing import (REPO, ROUNDS, inspect, milliseconds, output, p99, table)

HOST = "bench.example.com"
CREATE = f"sessionctl create --image busybox --allow {HOST}"
MOST = int(os.environ.get("SESSIONS", 2000))
MANAGER = pathlib.Path(os.environ["SESSIONCTL_ROOT"], "sessiond.pid")
CORES = len(os.sched_getaffinity(0))


def one_life(name):
    """Returns how long the create took."""
    elapsed = milliseconds(f"{CREATE} --name {name}")
    milliseconds(f"sessionctl exec {name} -- /bin/true")
    milliseconds(f"sessionctl destroy {name}")
    return elapsed


def churn(clients):
    """Returns the times of the creates, and the lives in a second."""
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        times = list(pool.map(one_life, (f"n{n}" for n in range(ROUNDS))))
    return times, ROUNDS / (time.perf_counter() - start)


def hold(sessions, count):
    with ThreadPoolExecutor(CORES) as pool:
        sessions += pool.map(output, [CREATE] * (count - len(sessions)))


def compare_churn(sessions):
    rows = []
    for held in 0, MOST // 8, MOST // 4, MOST // 2, MOST * 3 // 4, MOST:
        hold(sessions, held)
        times, rate = churn(1)
        rows.append((held, statistics.median(times), p99(times), rate,
                     churn(2 * CORES)[1]))
    table("Sessions held",
          ["Create, ms", "p99, ms", "p99 to median", "To none held",
           "Lives a second", "To none held", f"With {2 * CORES} clients"],
          [(held, median, worst, worst / median, median / rows[0][1],
            round(rate), rate / rows[0][3], round(together))
           for held, median, worst, rate, together in rows])
    (REPO / "build/create-time.svg").write_text(plot.lines(
        "Sessions held", "Create time, ms", [row[0] for row in rows],
        {"median": [row[1] for row in rows], "p99": [row[2] for row in rows]}))


def services():
    """The manager and the gateway."""
    manager = MANAGER.read_text().strip()
    return [manager, output(f"pgrep -P {manager} -x session-gateway")]


def services_kib():
    return sum(int(line.split()[1]) for pid in services()
               for line in open(f"/proc/{pid}/status")
               if line.startswith("RssAnon:"))


def available_kib():
    with open("/proc/meminfo") as lines:
        return next(int(line.split()[1]) for line in lines
                    if line.startswith("MemAvailable:"))


def cpu_ms(pids):
    return sum(int(task.read_text().split()[0]) for pid in pids for task in
               pathlib.Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e6


def measure_idle(sessions):
    before = services_kib(), available_kib()
    hold(sessions, MOST)
    time.sleep(5)
    after = services_kib(), available_kib()
    records = [inspect(session) for session in sessions]
    own = statistics.mean(each["usage"]["memory_bytes"] / 1024
                          for each in records)
    share = (after[0] - before[0]) / MOST
    pids = services() + [each["pid"] for each in records]
    time.sleep(1)
    spent = -cpu_ms(pids)
    time.sleep(10)
    table(f"{MOST} idle sessions", ["Each, KiB"], [
        ("charged to its cgroup", round(own)),
        ("its share of the manager and the gateway", round(share)),
        ("together", round(own + share)),
        ("fall in the host's available memory",
         round((before[1] - after[1]) / MOST))])
    print(f"\nCPU time in 10 s, for them all and their manager and gateway:"
          f" {spent + cpu_ms(pids):.2f} ms")


def fetch_from_each():
    def fetch(session):
        return milliseconds(
            f"sessionctl exec {session} -- wget -qO- http://{HOST}/1")

    def create_and_fetch(_):
        session = output(CREATE)
        return session, fetch(session)

    with ThreadPoolExecutor(CORES) as pool:
        sessions, first = zip(*pool.map(create_and_fetch, range(MOST)))
        again = list(pool.map(fetch, sessions))
    table("A fetch by each session",
          ["Succeeded", "Median, ms", "p99, ms", "Slowest, ms"],
          [(name, len(times), statistics.median(times), p99(times), max(times))
           for name, times in [("as soon as it is made", first),
                               ("with all of them held", again)]])


def start_again():
    """The kernel takes a while to free that many namespaces."""
    output("sessionctl shutdown")
    time.sleep(15)
    output(f"sessionctl destroy {output(CREATE)}")


compare_churn([])
start_again()
measure_idle([])
start_again()
fetch_from_each()
start_again()
