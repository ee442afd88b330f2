"""Usage: compare.py ROUNDS NAME COMMAND [NAME COMMAND]...

Times commands from spawn to exit, interleaved, and prints a Markdown table.
The ratio is of medians, to the first command. A command that fails ends it.
"""

import math
import os
import random
import shlex
import shutil
import statistics
import sys
import time

WARM_UP_ROUNDS = 10
NO_INPUT = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]


def milliseconds(command):
    argv = shlex.split(command)
    program, environment = shutil.which(argv[0]), dict(os.environb)
    start = time.perf_counter()
    pid = os.posix_spawn(program, argv, environment, file_actions=NO_INPUT)
    _, status = os.waitpid(pid, 0)
    elapsed = time.perf_counter() - start
    if status:
        sys.exit(f"status {os.waitstatus_to_exitcode(status)} from: {command}")
    return elapsed * 1000


def measure(commands, rounds):
    # The kernel frees namespaces after their last process has gone, at the
    # next command's cost. A shuffled order shares that cost evenly.
    shuffler = random.Random(1)
    times = {name: [] for name in commands}
    for _ in range(WARM_UP_ROUNDS + rounds):
        for name in shuffler.sample(list(commands), len(commands)):
            times[name].append(milliseconds(commands[name]))
    return {name: sorted(all_times[WARM_UP_ROUNDS:])
            for name, all_times in times.items()}


def report(times):
    reference = statistics.median(next(iter(times.values())))
    print(f"| {'Command':16} | Median, ms | p99, ms | Ratio |")
    print(f"|{'-' * 18}|-----------:|--------:|------:|")
    for name, ordered in times.items():
        median = statistics.median(ordered)
        p99 = ordered[math.ceil(0.99 * len(ordered)) - 1]
        print(f"| {name:16} | {median:10.2f} | {p99:7.2f} "
              f"| {median / reference:5.2f} |")


report(measure(dict(zip(sys.argv[2::2], sys.argv[3::2])), int(sys.argv[1])))
