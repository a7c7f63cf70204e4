"""Takes queued runs and sees each to its end."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import NamedTuple

from sqlalchemy.exc import DBAPIError
from sqlmodel import col, func, select

from services.runs import actions, endings, queue
from services.runs.job import Job
from services.runs.worker import Worker, WorkerLost
from services.store.faults import explain
from services.store.store import Store
from services.store.tables.runs import RunRow
from services.store.tx import Tx
from sync.api.runs import RunStatus
from sync.api.work import StopRun
from sync.text import Refused, say

logger = logging.getLogger(__name__)
AT_ONCE = 256
_CLAIMS = 16  # per transaction, so that other writes get their turn
_PATIENCE = 20  # seconds past a job's own time limit, should the worker fail to keep it
Move = Callable[[Tx, RunRow], Job | None]


class Claimed(NamedTuple):
    jobs: dict[str, Job]  # the first of each run that was claimed
    running: set[str]
    wake: datetime | None  # when a queued run is next due


class Runner:
    def __init__(self, store: Store, worker: Worker) -> None:
        self._store = store
        self._worker = worker
        self._active: dict[str, asyncio.Task[None]] = {}

    async def tend(self) -> datetime | None:
        self.take(claimed := await self._store.write(claim))
        return claimed.wake

    def take(self, claimed: Claimed) -> None:
        """Starts what was claimed, and stops what was cancelled."""
        for id, task in self._active.items():
            if id not in claimed.running and not task.cancelling():
                task.cancel()
        for id, job in claimed.jobs.items():
            self._active[id] = task = asyncio.create_task(self._drive(id, job))
            task.add_done_callback(partial(self._forget, id))

    async def close(self) -> None:
        for task in self._active.values():
            task.cancel()
        await asyncio.gather(*self._active.values(), return_exceptions=True)

    def _forget(self, id: str, task: asyncio.Task[None]) -> None:
        if self._active.get(id) is task:
            del self._active[id]

    async def _drive(self, id: str, job: Job | None) -> None:
        while job:
            began = time.monotonic()
            move = await self._work(id, job)
            seconds = time.monotonic() - began
            job = await self._store.insist(partial(go_on, id, move, seconds))

    async def _work(self, id: str, job: Job) -> Move:
        try:
            answer = await asyncio.wait_for(
                self._worker.call(job.operation), job.seconds + _PATIENCE
            )
        except WorkerLost as lost:
            return partial(endings.interrupt, cause=lost.text)
        except Refused as refusal:
            return partial(endings.finish, status=RunStatus.FAILED, reason=refusal.text)
        except TimeoutError:
            await self._stop(id)
            reason = say("It reached its time limit and was stopped.")
            return partial(endings.finish, status=RunStatus.FAILED, reason=reason)
        except asyncio.CancelledError:
            await self._stop(id)
            raise
        return lambda tx, run: job.then(tx, run, answer)

    async def _stop(self, id: str) -> None:
        if self._worker.alive:
            with suppress(Refused, TimeoutError):
                await asyncio.wait_for(self._worker.call(StopRun(id)), _PATIENCE)


def claim(tx: Tx) -> Claimed:
    """Marks runs as running, one at a time for each schedule or chat, oldest first."""
    heads = tx.session.exec(
        select(RunRow.id, RunRow.status, RunRow.due, func.coalesce(RunRow.schedule, RunRow.chat))
        .where(col(RunRow.status).in_((RunStatus.RUNNING, RunStatus.QUEUED)))
        .order_by(col(RunRow.number))
    ).all()
    running = {id for id, status, _, _ in heads if status is RunStatus.RUNNING}
    busy = {lane for id, _, _, lane in heads if id in running}
    jobs, claimed = {}, 0
    for id, _, due, lane in heads:
        if lane in busy or due > tx.now or claimed == _CLAIMS or len(running) == AT_ONCE:
            continue
        busy.add(lane)
        claimed += 1
        run = tx.need(RunRow, id)
        run.started = run.started or tx.now
        if schedule := queue.move(tx, run, RunStatus.RUNNING):
            schedule.used = tx.now
        if job := _attempt(tx, run, actions.advance):
            jobs[id] = job
            running.add(id)
    wake = min((due for _, _, due, _ in heads if due > tx.now), default=None)
    return Claimed(jobs, running, wake)


def go_on(id: str, move: Move, seconds: float, tx: Tx) -> Job | None:
    run = tx.get(RunRow, id)
    if not run or run.status is not RunStatus.RUNNING:
        return None
    run.seconds += seconds
    return _attempt(tx, run, move)


def _attempt(tx: Tx, run: RunRow, move: Move) -> Job | None:
    """Whatever goes wrong ends this run, and no other."""
    try:
        with tx.session.begin_nested():
            return move(replace(tx, space=run.space), run)
    except Refused as refusal:
        reason = refusal.text
    except Exception as error:
        if isinstance(error, DBAPIError) and explain(error.orig):
            raise  # the disk's fault, so the whole transaction is tried again
        logger.exception("Run %s hit a fault", run.id)
        reason = say("Duebell hit a fault of its own. `duebell doctor` shows where its log is.")
    endings.finish(tx, run, RunStatus.FAILED, reason)
    return None
