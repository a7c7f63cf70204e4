"""SIGKILL for the service, the worker and the relay, at random moments under load."""

import asyncio
import random
import subprocess
import time
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from services.cli.connection import lasting
from services.host import launch
from sync.api.approvals import AnswerCard, ListApprovals
from sync.api.runs import ListRuns, RunNow, RunStatus
from sync.api.schedules import Prompt
from tests.fakes.model import ScriptedModel
from tests.faults.household import KINDS, household, script, worker_of
from tests.faults.sizes import size
from tests.harness import Computer, add, eventually, settled, use_model

KILLS = size("KILLS", 6, 1000)
MINUTES = size("KILL_MINUTES", 5, 120)  # it gives up here, and reports the kills that it reached
SEED = size("KILL_SEED", 10, 10)
VICTIMS = ("service", "worker", "relay")

pytestmark = pytest.mark.posix


async def random_moment(house, rng):
    """Counted in what the jobs do, so that a slow machine is hit in every phase too."""
    enough, end = house.signs_of_life() + rng.randint(0, 6), time.monotonic() + 8
    while house.signs_of_life() < enough and time.monotonic() < end:
        await asyncio.sleep(0.02)


def kill(house, victim):
    """False if there was none to kill."""
    if victim == "service":
        house.computer.kill()
    elif victim == "relay":
        house.kill_relay()
    elif worker := worker_of(house.computer):
        with suppress(psutil.NoSuchProcess):
            worker.kill()
            return True
    return victim != "worker"


async def kill_while_starting(computer, seconds):
    command, silence = launch.command("serve"), subprocess.DEVNULL
    with subprocess.Popen(command, env=computer.environment, stderr=silence) as service:
        await asyncio.sleep(seconds)
        assert service.poll() is None
        service.kill()


@pytest.mark.parametrize("victim", ["worker", "service"])
async def test_an_ok_outlives_a_kill_just_before_its_step(tmp_path, victim):
    with Computer(tmp_path) as computer, ScriptedModel(script) as model:
        async with lasting(computer.home) as owner:
            await use_model(owner, model.url)
            await add(owner, "job", Prompt("Do prompt-0 now"))
            run = await settled(owner, await owner.call(RunNow("job")))
            (card,) = await owner.call(ListApprovals())
            worker = worker_of(computer)
            worker.suspend()  # so that it cannot begin the step
            await owner.call(AnswerCard(card.id, card.digest, True))
            await eventually(lambda: owner.call(ListRuns(status=RunStatus.RUNNING)))
            if victim == "service":
                computer.kill()
                await asyncio.to_thread(computer.start)
            worker.kill()
            assert (await settled(owner, run)).status is RunStatus.SUCCEEDED
    assert (computer.workspace / "effects").read_text() == "prompt-0\n"
    assert len(model.requests) == 2


async def test_kills_lose_nothing_and_repeat_nothing(tmp_path, report):
    rng, kills, began, start_seconds = random.Random(SEED), Counter(), time.monotonic(), 1
    async with household(tmp_path, random.Random(-SEED - 1)) as house:
        while kills.total() < KILLS and time.monotonic() - began < MINUTES * 60:
            for kind in rng.sample(KINDS, 2):
                house.begin(kind)
            await random_moment(house, rng)
            victims = rng.sample(VICTIMS, min(rng.randint(1, 3), KILLS - kills.total()))
            for victim in victims:
                await asyncio.sleep(rng.expovariate(10))
                kills[f"kills of the {victim}"] += kill(house, victim)
            if "relay" in victims:
                await asyncio.to_thread(house.start_relay)
            if "service" in victims:
                if rng.random() < 0.25 and kills.total() < KILLS:
                    await kill_while_starting(house.computer, rng.uniform(0.5, 1.2) * start_seconds)
                    kills["kills of a starting service"] += 1
                restarted = time.monotonic()
                await asyncio.to_thread(house.computer.start)
                start_seconds = time.monotonic() - restarted
            print(kills.total(), "kills", end="\r", flush=True)
        happened, broken = await house.verdict()
    report({"kills": kills.total(), **kills, **happened})
    report({promise: len(names) for promise, names in broken.items()})
    assert not any(broken.values()), broken
    assert kills.total() == KILLS
    assert happened["succeeded"] and "Traceback" not in house.computer.output.read_text()
