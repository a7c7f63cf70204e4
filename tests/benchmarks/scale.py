"""A large store against a small one, and 200 agent runs due in the same second.

python -m tests.benchmarks.scale [size] [burst]
"""

import asyncio
import statistics
import sys
import tempfile
import time
import timeit
from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from sync.api.computer import GetSummary
from sync.api.runs import ListRuns, RunStatus
from sync.api.schedules import ListSchedules, Once, Prompt
from tests.benchmarks.filling import fill
from tests.fakes.model import ScriptedModel
from tests.harness import Computer, add, eventually, use_model

SIZES = (100, 10_000)  # schedules, each with 100 runs
BURST = 200
UNFINISHED = ListRuns(status=RunStatus.RUNNING, limit=1)
QUERIES = {
    "A page of schedules": ListSchedules(),
    "Searching schedules": ListSchedules("schedule 007"),
    "A page of history": ListRuns(),
    "One schedule's history": ListRuns("Schedule 0042"),
    "Failed runs": ListRuns(status=RunStatus.FAILED),
    "The first screen's figures": GetSummary(),
}


async def timed(client, operation):
    began = time.perf_counter()
    await client.call(operation)
    return (time.perf_counter() - began) * 1000


async def follow(client):
    async for _ in client.follow():
        pass


async def with_size(folder, schedules):
    fill(folder, schedules, 100)
    with ScriptedModel(lambda _: "pong") as model, Computer(folder) as computer:
        async with computer.client() as client:
            figures = {
                name: statistics.median([await timed(client, query) for _ in range(21)])
                for name, query in QUERIES.items()
            }
            for command in ("list", "runs"):
                figures[f"The whole `{command}` command"] = (
                    statistics.median(
                        timeit.repeat(partial(computer.cli, command), number=1, repeat=5)
                    )
                    * 1000
                )
            await use_model(client, model.url)
            app = asyncio.create_task(follow(client))
            dues = [datetime.now(UTC) + timedelta(seconds=10 + n) for n in range(11)]
            for due in dues:
                await add(client, str(due), Prompt("Say pong."), Once(due))
            await eventually(lambda: len(model.requests) == len(dues))
            app.cancel()
    late = (request.at - due.timestamp() for request, due in zip(model.requests, dues, strict=True))
    return {**figures, "Due time to model request": statistics.median(late) * 1000}


async def size(scratch):
    small, large = [await with_size(scratch / str(count), count) for count in SIZES]
    print(f"| Milliseconds | {SIZES[0]} schedules | {SIZES[1]:,} | Ratio |\n|---|---|---|---|")
    for name in small:
        print(
            f"| {name} | {small[name]:.1f} | {large[name]:.1f} | {large[name] / small[name]:.1f} |"
        )


async def burst(scratch):
    with ScriptedModel(lambda _: "pong") as model, Computer(scratch / "burst") as computer:
        async with computer.client() as client:
            await use_model(client, model.url)
            due = datetime.now(UTC) + timedelta(seconds=15)
            for number in range(BURST):
                await add(client, f"job {number}", Prompt("Say pong."), Once(due))
            app, idle, busy = asyncio.create_task(follow(client)), [], []
            while len(model.requests) < BURST or await client.call(UNFINISHED):
                spans = idle if datetime.now(UTC) < due else busy
                spans.append(await timed(client, ListSchedules()))
                await asyncio.sleep(0.05)
            runs = await client.call(ListRuns(limit=BURST))
            app.cancel()
    usual, during = statistics.median(idle), statistics.median(busy)
    last = (max(run.finished for run in runs) - due).total_seconds()
    print(
        f"{dict(Counter(str(run.status) for run in runs))}, the last after {last:.1f} s. "
        f"A request took {usual:.1f} ms before and {during:.1f} ms meanwhile "
        f"({during / usual:.1f} times; the slowest {max(busy):.0f} ms)."
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or ("size", "burst"):
            asyncio.run({"size": size, "burst": burst}[name](Path(scratch)))
