"""Runs transactions off the event loop, and tells watchers what they changed."""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from sqlalchemy.exc import DBAPIError
from sqlmodel import Session

from services.host.folders import Home
from services.store import log
from services.store.caller import DUEBELL, Caller
from services.store.database import open_database
from services.store.faults import DAMAGED, StoreFault, explain
from services.store.secrets import Secrets
from services.store.tables.base import EVERYWHERE, Row
from services.store.tx import Tx
from sync.text import Text

T = TypeVar("T")
logger = logging.getLogger(__name__)
_RETRY_SECONDS = 3
HEAD_START = timedelta(milliseconds=50)


class Store:
    """One thread writes, so transactions never conflict; another reads, so none waits for it."""

    def __init__(self, home: Home, clock: Callable[[], datetime] = lambda: datetime.now(UTC)):
        self.home = home
        self.clock = clock
        self.secrets = Secrets(home)
        self.fault: Text | None = None  # why the last write failed, until one succeeds
        self.faulted = asyncio.Event()  # set at each fault; whoever tells of it clears it
        self._engine = open_database(home)
        self._file = home.database.stat()
        self._writer = ThreadPoolExecutor(1, "store-writer")
        self._reader = ThreadPoolExecutor(1, "store-reader")
        self._watchers: dict[asyncio.Event, tuple[type[Row], ...]] = {}

    async def read(
        self, work: Callable[[Tx], T], caller: Caller = DUEBELL, space: str = EVERYWHERE
    ) -> T:
        def run() -> T:
            with self.transaction(caller, space, commit=False) as tx:
                return work(tx)

        return await self._on(self._reader, run)

    async def write(
        self, work: Callable[[Tx], T], caller: Caller = DUEBELL, space: str = EVERYWHERE
    ) -> T:
        """All of `work` is on disk when this returns, and none of it when it raises."""
        loop = asyncio.get_running_loop()

        def run() -> T:
            with self.transaction(caller, space) as tx:
                tables = log.track(tx.session)
                result = work(tx)
            if tables:
                self.fault = None
                # From this thread, so that watchers hear even if the caller was cancelled.
                loop.call_soon_threadsafe(self._announce, tables)
            return result

        return await self._on(self._writer, run)

    async def write_at(self, moment: datetime | None, work: Callable[[Tx], T]) -> T:
        """A write. If `moment` is within `HEAD_START`, it is worked out now as of that moment.

        It then commits on the moment, so nothing shows early and no other write comes between.
        If it is cancelled before then, nothing is written.
        """
        cancelled = threading.Event()

        def early(tx: Tx) -> T:
            if not moment or not tx.now < moment <= tx.now + HEAD_START:
                return work(tx)
            result = work(replace(tx, now=moment))
            tx.session.flush()
            if cancelled.wait(min(moment - self.clock(), HEAD_START).total_seconds()):
                raise CancelledError
            return result

        try:
            return await self.write(early)
        finally:
            cancelled.set()

    async def insist(self, work: Callable[[Tx], T]) -> T:
        """A write that must not be lost, so it waits out a full disk."""
        while True:
            try:
                return await self.write(work)
            except StoreFault:
                await asyncio.sleep(_RETRY_SECONDS)

    async def probe(self) -> None:
        """Tries a write that changes nothing, to learn whether a fault has passed."""

        def run() -> None:
            with self.transaction() as tx:
                tx.session.connection().exec_driver_sql("PRAGMA user_version=0")
            self.fault = None

        with suppress(StoreFault):
            await self._on(self._writer, run)

    async def until(
        self, work: Callable[[Tx], T | None], caller: Caller = DUEBELL, space: str = EVERYWHERE
    ) -> T:
        """Writes `work` now, and again after every change, until it gives a result."""
        with self.watch() as changed:
            while (result := await self.write(work, caller, space)) is None:
                await changed.wait()
                changed.clear()
        return result

    @contextmanager
    def transaction(
        self, caller: Caller = DUEBELL, space: str = EVERYWHERE, *, commit: bool = True
    ) -> Iterator[Tx]:
        """Blocks, and tells no watcher. On the event loop, use `read` and `write`."""
        try:
            self._check_file()
            with Session(self._engine, expire_on_commit=False) as session:
                yield Tx(session, self.home, self.secrets, self.clock(), caller, space)
                if commit:
                    session.commit()
        except DBAPIError as error:
            if not (fault := explain(error.orig)):
                raise
            self._keep(fault)
            raise fault from error

    @contextmanager
    def watch(self, *tables: type[Row]) -> Iterator[asyncio.Event]:
        """An event that is set whenever a write has changed one of `tables` (or any, if none)."""
        changed = asyncio.Event()
        self._watchers[changed] = tables or (Row,)
        try:
            yield changed
        finally:
            del self._watchers[changed]

    def note_fault(self, fault: StoreFault) -> None:
        """On the event loop only."""
        self._keep(fault)
        self.faulted.set()

    def close(self) -> None:
        self._reader.shutdown()
        self._writer.shutdown()
        self._engine.dispose()

    async def _on(self, thread: ThreadPoolExecutor, run: Callable[[], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(thread, run)
        except StoreFault as fault:
            self.note_fault(fault)
            raise

    def _keep(self, fault: StoreFault) -> None:
        if self.fault not in (fault.text, DAMAGED):
            logger.error("%s", fault)
            self.fault = fault.text

    def _check_file(self) -> None:
        # SQLite would go on from its cache after the file was cut short or taken away.
        before = self._file
        now = self.home.database.stat() if self.home.database.exists() else None
        if not now or now.st_ino != before.st_ino or now.st_size < before.st_size:
            self._keep(StoreFault(DAMAGED))
        if not now or self.fault == DAMAGED:
            raise StoreFault(DAMAGED)
        self._file = now

    def _announce(self, tables: set[type[Row]]) -> None:
        for changed, watched in self._watchers.items():
            if any(issubclass(table, watched) for table in tables):
                changed.set()
