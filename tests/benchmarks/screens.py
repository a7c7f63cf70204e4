"""How long each screen takes to open on a large computer, against a small one.

    python -m tests.benchmarks.screens [SCREEN ...]

The small one has 10 schedules and the large one 1,000, each with 100 runs. A screen is open once
all that it asked for has been answered, drawn and encoded. The time is the app's and the
service's, with no browser: Flutter's painting is left out.
"""

import asyncio
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

from sync.api.runs import ListRuns
from sync.api.schedules import DeleteSchedule
from tests.benchmarks.filling import fill
from tests.harness import Computer
from tests.views.headless import opened
from views.settings.index import SECTIONS

SIZES = (10, 1000)
RUNS_EACH = 100
ROUNDS = 15
LIMIT = 1.5
PRE_MADE = ("Morning Briefing", "Evening Wrap-Up", "Weekly Review", "Memory Tidy", "Points Check")
SCREENS = (
    "/",
    "/schedules",
    "/schedules/calendar",
    "/schedules/runs",
    "/schedules/new",
    "/schedules/{schedule}",
    "/schedules/{schedule}/edit",
    "/runs/{run}",
    "/chats",
    "/chats/inbox",
    "/chats/feed",
    "/schedules/triggers",
    "/roles/new",
    *(f"/settings/{section}" for section in SECTIONS),
)


async def time_opening(client, route):
    async with opened(client, "/settings") as window:
        await window.settle()
        start = time.perf_counter()
        window.app.go(route)
        await window.settle()
        return window.last_patch - start


async def main():
    async with AsyncExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        clients = []
        for size in SIZES:
            fill(folder := scratch / str(size), size - 1, RUNS_EACH)  # the heartbeat is one
            computer = stack.enter_context(Computer(folder))
            clients.append(await stack.enter_async_context(computer.client()))
        for client in clients:
            for name in PRE_MADE:
                await client.call(DeleteSchedule(name))
        runs = [(await client.call(ListRuns(limit=1)))[0] for client in clients]
        print(f"{'screen':28}{'10':>9}{'1,000':>9}{'ratio':>7}")
        ratios = []
        for screen in sys.argv[1:] or SCREENS:
            routes = [screen.format(schedule=run.schedule, run=run.id) for run in runs]
            rounds = [
                [await time_opening(*pair) for pair in zip(clients, routes, strict=True)]
                for _ in range(ROUNDS)
            ]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            ratios.append(ratio := large / small)
            verdict = "" if ratio <= LIMIT else f"  over {LIMIT}"
            print(f"{screen:28}{small * 1000:6.0f} ms{large * 1000:6.0f} ms{ratio:7.2f}{verdict}")
    return max(ratios) > LIMIT


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
