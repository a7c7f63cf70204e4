"""Steady work must leave the service and its worker no bigger than it found them."""

import asyncio
import random
import time
from statistics import median

import psutil
import pytest

from tests.faults.household import KINDS, household, worker_of
from tests.faults.sizes import size
from tests.harness import eventually

SECONDS = size("SOAK_SECONDS", 0, 30 * 60)
ROUNDS = 4  # at the least; a round is one job of each kind
SETTLES = SECONDS >= 600  # in its first third, which then holds the first backup too


def own_mib(process):
    """Without the pages of files, which the system drops and reads again as it likes."""
    memory = process.memory_info()
    return round((memory.rss - getattr(memory, "shared", 0)) / 2**20, 2)


GAUGES = {  # and how far each may rise from the second third to the last
    "MiB": (lambda process: round(process.memory_info().rss / 2**20, 1), 5),
    "MiB of its own": (own_mib, 0.6 if SETTLES else 5),
    "open files": (lambda process: process.num_fds(), 2),
    "child processes": (lambda process: len(process.children()), 0),
}

pytestmark = pytest.mark.posix


async def one_round(house):
    await asyncio.gather(*map(house.begin, KINDS))
    results = [f"did {name}".encode() for name in house.jobs[-len(KINDS) :]]
    await eventually(
        lambda: all(any(r in post.body for post in house.receiver.posts[-8:]) for r in results)
    )


async def test_memory_and_file_handles_stay_flat(tmp_path, report):
    async with household(tmp_path, random.Random(12)) as house:
        await one_round(house)
        processes = {
            "service": psutil.Process(house.computer.process.pid),
            "worker": worker_of(house.computer),
        }
        series = {(who, gauge): [] for who in processes for gauge in GAUGES}
        began = time.monotonic()
        while len(house.jobs) < ROUNDS * len(KINDS) or time.monotonic() - began < SECONDS:
            await one_round(house)
            await asyncio.sleep(SECONDS / 900)
            for (who, gauge), values in series.items():
                values.append(GAUGES[gauge][0](processes[who]))
        happened, broken = await house.verdict()
    report({"minutes": round((time.monotonic() - began) / 60, 1), "jobs": happened["jobs"]})
    risen = []
    for (who, gauge), values in series.items():
        thirds = [
            median(values[n * len(values) // 3 : (n + 1) * len(values) // 3]) for n in range(3)
        ]
        report({f"{who}, {gauge}, in each third": [round(one, 2) for one in thirds]})
        if thirds[2] - thirds[1] > GAUGES[gauge][1]:
            risen.append((who, gauge, thirds))
    assert not risen and not any(broken.values()), (risen, broken)
    assert happened["succeeded"] == happened["jobs"]
