"""Usage: soak.py SESSIONS SEED

Puts that many sessions through one manager, in ten legs of mixed work, and
measures each long-lived process at rest after each leg. See `judge`.
"""

import collections
import os
import pathlib
import re
import sys
import time

import jobs
import node
from claims import Broken, eventually, expect
from crew import Crew
from standing import Standing

LEGS = 10
HELPERS = ("session-gateway", "session-front", "session-inspector")
TABLE = {**jobs.SESSIONS, **jobs.STORED, **dict.fromkeys(jobs.TOOL, 0.5),
         jobs.old_session: 10, jobs.secret: 4}

# By half of this, SQLite's pages and the inspector's 64 certificates are full.
FEWEST_TO_JUDGE_MEMORY = 5000
SLACK_KIB = 256

Sample = collections.namedtuple("Sample", "pid kib descriptors")


class NoLedger:
    """Records age out here, and no kill threatens them."""

    @staticmethod
    def add(entry):
        return entry


def measure(pid):
    """Memory is what it has written to: no page of a file counts."""
    status = pathlib.Path(f"/proc/{pid}/status").read_text()
    sizes = re.findall(r"^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)", status, re.M)
    return Sample(pid, sum(map(int, sizes)),
                  len(os.listdir(f"/proc/{pid}/fd")))


def measure_all():
    return {"sessiond": measure(node.manager_pid()),
            **{name: measure(node.helper_pid(name)) for name in HELPERS}}


def at_rest(start):
    samples = measure_all()
    for name, sample in samples.items():
        expect(sample.pid, start[name].pid, f"the pid of {name}")
        expect(sample.descriptors, start[name].descriptors,
               f"the descriptors of {name}")
    node.check_holdings()
    return samples


def judge(name, sizes):
    """Flat: the least of legs 8 to 10 is within the slack of the most of legs
    3 to 5. A leak raises the floor; a busy moment raises only a peak."""
    growth = min(sizes[-3:]) - max(sizes[2:5])
    if growth > SLACK_KIB:
        raise Broken(f"{name} grew by {growth} KiB: {sizes}")
    return growth


def sessions_made():
    metrics = node.OPERATOR.transfer("GET", "/metrics").decode()
    return int(re.search(r"^\w*sessions_created\w* (\d+)", metrics, re.M)[1])


def run_leg(name, seed, goal, standing):
    """Most jobs make one session, so the manager is asked only to top up."""
    done = collections.Counter()
    while (lacking := goal - sessions_made()) > 0:
        tickets, name = iter(range(lacking)), f"{name}x"
        crew = Crew(name, seed, [TABLE] * 4, NoLedger, standing,
                    lambda: next(tickets, None) is not None)
        if failed := crew.finish():
            raise Broken("\n".join(worker.report for worker in failed))
        done += crew.done
    return done


def main(count, seed):
    standing, began = Standing(), time.monotonic()
    standing.fill_names()
    standing.note_holdings()
    start, legs, done = measure_all(), [], collections.Counter()
    print("sessions seconds", *(f"{name:>18}" for name in start),
          "(KiB/descriptors)")
    for leg in range(1, LEGS + 1):
        done += run_leg(f"s{leg}", seed, count * leg // LEGS, standing)
        standing.check_far_end()
        legs.append(eventually(at_rest, start))
        print(f"{sessions_made():8} {time.monotonic() - began:7.0f}",
              *(f"{sample.kib:14}/{sample.descriptors:<3}"
                for sample in legs[-1].values()), flush=True)
    del done[None]
    print(f"work of seed {seed}: {dict(done.most_common())}")
    if count < FEWEST_TO_JUDGE_MEMORY:
        print(f"memory is judged from {FEWEST_TO_JUDGE_MEMORY} sessions")
        return
    for name in start:
        growth = judge(name, [samples[name].kib for samples in legs])
        print(f"{name} is flat: {growth:+} KiB, of {SLACK_KIB} allowed")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
