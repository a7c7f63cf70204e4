"""Wakes each of the service's duties when its time comes or its tables change."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.date import DateTrigger

from services.store.faults import StoreFault
from services.store.store import Store
from services.store.tables.base import Row

logger = logging.getLogger(__name__)
Duty = Callable[[], Awaitable[datetime | None]]  # does what is due, and says when to come again
_GLANCE_SECONDS = 2
_RETRY = timedelta(seconds=3)
# Lets the answer or job that made a change leave first, and takes a burst of changes as one.
_BREATHER = timedelta(milliseconds=20)


class Bell:
    """APScheduler only rings. Each duty has one job, which it sets anew from the tables."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        self._duties: set[asyncio.Event] = set()

    async def keep(self, name: str, duty: Duty, *tables: type[Row], urgent: bool = False) -> None:
        with self._store.watch(*tables) as woken:

            async def ring() -> None:
                woken.set()

            self._duties.add(woken)
            set_for = None
            while True:
                woken.clear()
                when = await self._attempt(name, duty)
                if when and when <= self._store.clock():
                    continue
                if when and (when != set_for or not self._scheduler.get_job(name)):
                    trigger = DateTrigger(set_for := when, UTC)
                    self._scheduler.add_job(ring, trigger, id=name, replace_existing=True)
                await woken.wait()
                if not urgent:
                    pause = min(_BREATHER, when - self._store.clock()) if when else _BREATHER
                    await asyncio.sleep(pause.total_seconds())

    async def run(self) -> None:
        """Timers sleep on the monotonic clock, so a wake or a set clock must be looked for."""
        self._scheduler.start()
        try:
            while True:
                before = time.time() - time.monotonic()
                await asyncio.sleep(_GLANCE_SECONDS)
                if abs(time.time() - time.monotonic() - before) > 0.25:
                    self._scheduler.wakeup()
                    for woken in self._duties:
                        woken.set()
        finally:
            self._scheduler.shutdown(wait=False)

    async def _attempt(self, name: str, duty: Duty) -> datetime | None:
        try:
            return await duty()
        except StoreFault as fault:
            self._store.note_fault(fault)
        except Exception:
            logger.exception("The duty %r failed", name)
        return self._store.clock() + _RETRY
