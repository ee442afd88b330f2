"""Running and timing commands, and printing the results as Markdown."""

import json
import math
import os
import pathlib
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import time

REPO = pathlib.Path(__file__).resolve().parents[2]
ROUNDS = int(os.environ.get("ROUNDS", 500))
WARM_UP_ROUNDS = 5
SILENT = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
          (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]

SESSION = "--image busybox --allow api.example.com"
# The host's curl, and the programs of tests/tools.
TOOLS = ("--image tools --mount /usr:/usr --mount "
         + shlex.quote(os.environ["BUILD"] + "/tests/tools:/tools"))
SRT = f"{REPO}/tests/node/node_modules/.bin/srt --settings srt.json"


def output(command):
    return subprocess.check_output(shlex.split(command), text=True,
                                   stdin=subprocess.DEVNULL).strip()


def inspect(session):
    return json.loads(output(f"sessionctl inspect --json {session}"))


def milliseconds(command):
    """From spawn to exit. A command that fails ends the benchmark."""
    argv = shlex.split(command)
    program, environment = shutil.which(argv[0]), dict(os.environb)
    start = time.perf_counter()
    pid = os.posix_spawn(program, argv, environment, file_actions=SILENT)
    _, status = os.waitpid(pid, 0)
    elapsed = time.perf_counter() - start
    if status:
        sys.exit(f"status {os.waitstatus_to_exitcode(status)} from: {command}")
    return elapsed * 1000


def interleave(cases, rounds, take=milliseconds, warm_up=WARM_UP_ROUNDS):
    """Returns what `take` gave for each of the named cases in each round."""
    # The kernel frees namespaces after their last process has gone, at the
    # next command's cost. A shuffled order shares that cost evenly.
    shuffler = random.Random(1)
    results = {name: [] for name in cases}
    for _ in range(warm_up + rounds):
        for name in shuffler.sample(list(cases), len(cases)):
            results[name].append(take(cases[name]))
    return {name: each[warm_up:] for name, each in results.items()}


def p99(values):
    return sorted(values)[math.ceil(0.99 * len(values)) - 1]


def table(title, heads, rows):
    def cell(value):
        return f"{value:.2f}" if isinstance(value, float) else str(value)

    lines = [[title, *heads], *([cell(each) for each in row] for row in rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines))
    lines.insert(1, ["-" * first, *("-" * (n - 1) + ":" for n in widths)])
    print()
    for name, *cells in lines:
        print("|", " | ".join([name.ljust(first),
                               *map(str.rjust, cells, widths)]), "|")
    sys.stdout.flush()


def compare(title, unit, results):
    """The ratio is of medians, to the first row's."""
    reference = statistics.median(next(iter(results.values())))
    table(title, [f"Median, {unit}", f"p99, {unit}", "Ratio"],
          [(name, statistics.median(each), p99(each),
            statistics.median(each) / reference)
           for name, each in results.items()])


def compare_rates(title, unit, results):
    reference = statistics.median(next(iter(results.values())))
    table(title, [f"Median, {unit}", f"Least, {unit}", "Ratio"],
          [(name, round(statistics.median(each)), round(min(each)),
            statistics.median(each) / reference)
           for name, each in results.items()])
