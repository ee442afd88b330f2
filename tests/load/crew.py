"""Several clients at once, each drawing seeded jobs from a table."""

import collections
import random
import subprocess
import threading
import traceback

from claims import SLOWNESS, Broken


class Dismissed(Exception):
    """Ends a job between two of its steps."""


class Worker:
    def __init__(self, crew, name, jobs):
        self.crew, self.name, self.jobs = crew, name, jobs
        self.random = random.Random(f"{crew.seed} {name}")
        self.ledger = crew.ledger
        self.serial = 0
        self.tool = None
        self.failure = None
        self.thread = threading.Thread(target=self.work, daemon=True)

    def new_name(self):
        self.serial += 1
        return f"{self.name}-{self.serial}"

    def choose(self, weights):
        choice = self.random.choices(*zip(*weights.items()))[0]
        self.step(choice.__name__)
        return choice

    def step(self, name=None):
        with self.crew.progress:
            if self.crew.dismissed:
                raise Dismissed
            self.crew.steps += 1
            self.crew.done[name] += 1
            self.crew.progress.notify()

    def sessionctl(self, *words):
        self.tool = subprocess.Popen(
            ["sessionctl", *map(str, words)], stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        stdout, stderr = self.tool.communicate()
        if self.tool.returncode != 0:
            raise Broken(f"sessionctl {words} ended with "
                         f"{self.tool.returncode}: {stderr}")
        return stdout

    def work(self):
        try:
            while self.crew.wants_more():
                self.choose(self.jobs)(self)
        except Dismissed:
            pass
        except Exception as failure:
            self.failure = failure
            self.report = traceback.format_exc()
            self.failed_early = not self.crew.disturbed
        with self.crew.progress:
            self.crew.working -= 1
            self.crew.progress.notify()


class Crew:
    """One worker for each table of jobs. A worker stops at a failure."""

    def __init__(self, name, seed, tables, ledger, standing,
                 wants_more=lambda: True):
        self.seed, self.ledger, self.standing = seed, ledger, standing
        self.wants_more = wants_more
        self.progress = threading.Condition()
        self.steps = 0
        self.done = collections.Counter()
        self.disturbed = self.dismissed = False
        self.workers = [Worker(self, f"{name}w{number}", jobs)
                        for number, jobs in enumerate(tables)]
        self.working = len(self.workers)
        for worker in self.workers:
            worker.thread.start()

    def await_steps(self, count):
        """Returns early if no worker is left."""
        with self.progress:
            goal = self.steps + count
            while self.steps < goal and self.working:
                if not self.progress.wait(120 * SLOWNESS):
                    raise Broken("no request is being answered")

    def finish(self):
        """Waits for every worker, and returns those that failed."""
        self.await_steps(float("inf"))
        return [worker for worker in self.workers if worker.failure]
