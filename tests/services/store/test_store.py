import asyncio
import threading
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


async def test_an_early_write_that_is_cancelled_before_its_moment_is_taken_back(store, monkeypatch):
    monkeypatch.setattr("services.store.store.HEAD_START", timedelta(minutes=1))
    begun, moment = threading.Event(), datetime.now(UTC) + timedelta(seconds=30)
    early = asyncio.create_task(store.write_at(moment, lambda tx: (add_space(tx), begun.set())))
    await asyncio.to_thread(begun.wait)
    early.cancel()
    assert await store.write(lambda tx: tx.count(SpaceRow)) == 0


@pytest.mark.parametrize("off", [timedelta(hours=-1), timedelta(hours=1)])
async def test_a_moment_that_is_past_or_far_off_makes_an_ordinary_write(store, off):
    before = datetime.now(UTC)
    assert before <= await store.write_at(before + off, add_space) <= datetime.now(UTC)
