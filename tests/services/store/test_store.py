import asyncio
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from services.host.folders import Home
from services.store.store import HEAD_START, Store
from services.store.tables.computer import SpaceRow


@pytest.fixture
def store(tmp_path):
    (home := Home(tmp_path)).create()
    with closing(Store(home)) as store:
        yield store


def add_space(tx):
    tx.add(SpaceRow(name="Early"))
    return tx.now


async def test_a_write_that_is_worked_out_early_shows_to_nobody_before_its_moment(store):
    await store.read(lambda tx: tx.count(SpaceRow))
    moment = datetime.now(UTC) + HEAD_START
    early = asyncio.create_task(store.write_at(moment, add_space))
    await asyncio.sleep(0)
    behind = asyncio.create_task(store.write(lambda tx: tx.now))
    while not await store.read(lambda tx: tx.count(SpaceRow)):
        pass
    tick = timedelta(milliseconds=16)  # of the clock on Windows
    assert datetime.now(UTC) >= moment - tick
    assert moment <= await early <= await behind + tick


@pytest.mark.parametrize("off", [timedelta(hours=-1), timedelta(hours=1)])
async def test_a_moment_that_is_past_or_far_off_makes_an_ordinary_write(store, off):
    before = datetime.now(UTC)
    assert before <= await store.write_at(before + off, add_space) <= datetime.now(UTC)
