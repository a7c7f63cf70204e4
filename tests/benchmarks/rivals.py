"""Duebell beside nanobot and Hermes: memory, CPU, lateness and request size.

python -m tests.benchmarks.rivals [duebell] [nanobot] [hermes]

The rivals come from PyPI, each into an environment of its own. They then run in a network
namespace that has only loopback (Linux), against a scripted model. About six minutes each.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.benchmarks.contenders import Duebell, Hermes, Nanobot, prompt
from tests.benchmarks.usage import commands_cpu, cpu, memory, tree
from tests.fakes.model import ScriptedModel
from tests.harness import wait_until

CONTENDERS = {"duebell": Duebell, "nanobot": Nanobot, "hermes": Hermes}
JOBS, APART = 6, 17  # seconds: not a divisor of a minute, for a rival that polls by the minute
TARGETS = {
    "Idle memory, a minute after a run (MiB)": 0.6,
    "Idle CPU (ms a minute)": 0.5,
    "CPU from start to ready (s)": 0.7,
    "Due time to model request, first run (ms)": 0.1,
    "Due time to model request, later runs (ms)": 0.5,
    "Request size (KB)": None,
    "`list` from the shell, CPU (s)": 0.5,
    "Adding a schedule to 1,000 (ms)": 0.1,
    "Peak memory around runs (MiB)": None,
}


def command_cpu(contender, service, rounds=10):
    """The mean, with what the service spends on answering."""

    def used():
        return commands_cpu() + cpu(service)

    contender.run(*contender.listing)  # the first may have to compile
    before = used()
    for _ in range(rounds):
        contender.run(*contender.listing)
    return (used() - before) / rounds


def measure(kind, folder):
    contender, first = kind(folder), int(time.time()) + 45
    dues = [first + number * APART for number in range(JOBS)]
    with ScriptedModel(lambda _: "pong") as model, contender.extras:
        contender.prepare(model.url, dues)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = psutil.Popen(contender.command, env=contender.environment, cwd=folder, **quiet)
        try:
            wait_until(contender.ready)
            starting, peak = cpu(process), 0

            def request(number):
                return next((r for r in model.requests if prompt(number) in str(r.body)), None)

            while not all(map(request, range(JOBS))):
                assert time.time() < dues[-1] + 150, f"{kind.__name__} did not run its jobs"
                peak = max(peak, memory(process))
                time.sleep(1.37)
            late = [(request(number).at - due) * 1000 for number, due in enumerate(dues)]
            time.sleep(60)
            idle, before = memory(process), cpu(process)
            time.sleep(120)
            idling = (cpu(process) - before) * 500
            listing = contender.listing and command_cpu(contender, process)
            adding = contender.seconds_to_add() * 1000
        finally:
            for member in tree(process):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()
    later, size = statistics.median(late[1:]), request(0).size / 1000
    return [idle, idling, starting, late[0], later, size, listing, adding, peak]


def report(results):
    print(f"| Figure | {' | '.join(results)} | Ratio to the best rival | Target |")
    print("|---" * (len(results) + 3) + "|")
    for row, (figure, target) in enumerate(TARGETS.items()):
        values = {name: figures[row] for name, figures in results.items()}
        cells = [
            "" if v is None else f"{v:,.0f}" if v >= 100 else f"{v:.3g}" for v in values.values()
        ]
        ours, rivals = values.pop("duebell", None), list(filter(None, values.values()))
        ratio = f"{ours / min(rivals):.2f}" if rivals and ours is not None else ""
        print(f"| {figure} | {' | '.join(cells)} | {ratio} | {target or ''} |")


def main(names):
    if names != ["duebell"] and not os.environ.get("ONLY_LOOPBACK"):
        for name in names:
            CONTENDERS[name].install()
        inside = 'ip link set lo up && ONLY_LOOPBACK=1 exec "$@"'
        again = [sys.executable, "-m", __spec__.name, *names]
        os.execvp("unshare", ["unshare", "-rn", "sh", "-c", inside, "sh", *again])
    results = {}
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            results[name] = measure(CONTENDERS[name], Path(folder))
    report(results)


if __name__ == "__main__":
    main(sys.argv[1:] or list(CONTENDERS))
