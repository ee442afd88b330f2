"""Usage: kills.py COUNT SEED [FIRST]

Kills the manager, the gateway, an init or a client, COUNT times, each in the
middle of fresh work. The seed and a kill's number fix its victim, its work and
the step at which it comes; the scheduler decides the rest.
"""

import collections
import os
import random
import signal
import sys
import time

import jobs
import node
from claims import Broken, NoNetwork, eventually, expect
from crew import Crew
from ledger import Ledger
from standing import Standing

TABLES = [jobs.SESSIONS, jobs.SESSIONS, jobs.STORED, jobs.TOOL]


def kill(pid):
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: expect(node.name_of(pid), None, f"process {pid}"))


def kill_manager(crew, chance):
    kill(node.manager_pid())
    return True


def kill_gateway(crew, chance):
    kill(node.helper_pid("session-gateway"))
    return True


def kill_init(crew, chance):
    inits = set(node.children("session-init")) - crew.standing.inits
    try:
        if inits:
            kill(chance.choice(sorted(inits)))
    except ProcessLookupError:
        return False
    return bool(inits)


def kill_client(crew, chance):
    tool = crew.workers[-1].tool
    if not tool or tool.returncode is not None:
        return False
    tool.kill()
    return tool.wait() == -signal.SIGKILL


def check_failures(strike, failed):
    """A kill may fail the requests that needed its victim, and no other."""
    if strike is kill_gateway:
        unexcused = [w for w in failed if not isinstance(w.failure, NoNetwork)]
    elif strike is kill_client:
        unexcused = [w for w in failed
                     if not w.tool or w.tool.returncode != -signal.SIGKILL]
    elif strike is kill_init:
        unexcused = failed if len(failed) > 1 else []
    else:
        unexcused = []
    unexcused += [worker for worker in failed if worker.failed_early]
    if unexcused:
        raise Broken("\n".join(worker.report for worker in unexcused))


def one_kill(strike, name, seed, ledger, standing):
    """Returns how many requests it cut short."""
    chance = random.Random(f"{seed} {name}")
    crew = Crew(name, seed, TABLES, ledger, standing)
    crew.await_steps(chance.randrange(4, 30))
    time.sleep(chance.random() / 200)
    while crew.working == len(TABLES):
        crew.disturbed = True
        if strike(crew, chance):
            break
        crew.disturbed = False
        time.sleep(chance.random() / 200)
    else:
        strike = None
    crew.await_steps(chance.randrange(6))
    crew.dismissed = True
    if strike is kill_manager:
        node.start_manager()
    failed = crew.finish()
    if not strike:
        raise Broken("\n".join(worker.report for worker in failed))
    check_failures(strike, failed)

    eventually(standing.check_service)
    ledger.check(inits_killed=strike is kill_init)
    eventually(ledger.clear)
    standing.check_network()
    eventually(lambda: (ledger.clear(), node.check_holdings()))
    ledger.close()
    return len(failed)


def prepare():
    standing = Standing()
    standing.post_sentinels()
    standing.note_holdings()
    standing.inits = set(node.children("session-init"))
    standing.start_knocking()
    return standing


def main(count, seed, first=1):
    standing, ledger = prepare(), Ledger()
    strikes = [kill_manager, kill_gateway, kill_init, kill_client,
               kill_manager]
    kills, cut = collections.Counter(), 0
    for number in range(first, first + count):
        strike = strikes[number % len(strikes)]
        try:
            cut += one_kill(strike, f"k{number}", seed, ledger, standing)
        except Exception:
            print(f"kill {number} of seed {seed}: {strike.__name__}")
            raise
        kills[strike.__name__.removeprefix("kill_")] += 1
        if kills.total() % 100 == 0:
            print(f"{kills.total()} kills", flush=True)
    print(f"{kills.total()} kills of seed {seed}: {dict(kills)}")
    print(f"{cut} requests were cut short")
    print(f"acknowledged and kept: {dict(ledger.check_closed())}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
