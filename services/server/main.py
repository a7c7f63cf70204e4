"""The service: puts the parts together and keeps them going."""

import asyncio
import logging
import socket
from collections.abc import Coroutine
from contextlib import closing, suppress
from functools import partial
from logging.handlers import RotatingFileHandler

from services.delivery import buttons
from services.delivery.courier import Courier
from services.delivery.desktop import Desktop
from services.host import loops
from services.host.awake import KeepAwake
from services.host.folders import Home
from services.operations import computer, presets, saving
from services.operations.registry import Service
from services.operations.work import answer_worker
from services.runs import cards, history, warmth
from services.runs.runner import Runner
from services.runs.worker import Worker
from services.server import alarm, http
from services.server.bell import Bell
from services.server.housekeeping import Housekeeping
from services.server.link import Link
from services.server.listening import bind, serving, sole_use
from services.sources.listeners import Listeners
from services.sources.time import Timer
from services.sources.watcher import Watcher
from services.store import backups
from services.store.faults import StoreFault
from services.store.live import Live
from services.store.store import Store
from services.store.tables.accounts import AccountRow, TriggerRow
from services.store.tables.base import FIRST_SPACE
from services.store.tables.computer import SettingsRow, SpaceRow
from services.store.tables.outbox import Notice, OutboxRow
from services.store.tables.runs import CardRow, RunRow
from services.store.tables.schedules import ScheduleRow
from services.store.tables.watches import WatchRow
from services.store.tx import Tx
from sync.text import Text, say

logger = logging.getLogger(__name__)


def serve(home: Home, port: int | None) -> None:
    with sole_use(home):
        store = Store(home)
        try:
            with bind(home, port) as listener:
                _log_to(home)
                loops.run(_run(store, listener))
        finally:
            store.close()


def assemble(store: Store, port: int) -> Service:
    live = Live()
    worker = Worker(store.home, partial(answer_worker, store, live))
    service = Service(store.home, store, worker, port, store.clock(), live)
    service.parts |= {Desktop: Desktop(), KeepAwake: KeepAwake()}
    return service


def settle(tx: Tx, cause: Text) -> None:
    """At both ends of the service's life, since it may have been killed."""
    if not tx.get(SpaceRow, FIRST_SPACE):
        presets.open_space(tx, FIRST_SPACE, "Personal")
    history.recover(tx, cause)
    saving.drop_temporary(tx)


async def _run(store: Store, listener: socket.socket) -> None:
    service = assemble(store, listener.getsockname()[1])
    runner, link = Runner(store, service.worker), Link(service)
    service.parts[Link] = link
    loops.when_told_to_stop(service.stopping.set)
    await store.write(partial(settle, cause=say("Duebell stopped unexpectedly during this run.")))
    async with serving(http.application(service, link), listener):
        duties = [asyncio.create_task(duty) for duty in _duties(service, runner)]
        await link.start(service.port)
        logger.info("Duebell is running on port %s.", service.port)
        await service.stopping.wait()
        for duty in duties:
            duty.cancel()
        await asyncio.gather(*duties, return_exceptions=True)
        await runner.close()
        await service.worker.close()
        try:
            await store.write(partial(settle, cause=say("Duebell was stopped during this run.")))
        except StoreFault:
            logger.warning("Unfinished runs will be accounted for at the next start.")
        await link.stop()
    # Else a service that is only ever started for a moment would have no backup.
    with suppress(StoreFault):
        backups.take_daily(store.home, store.clock())


def _duties(service: Service, runner: Runner) -> list[Coroutine[None, None, None]]:
    store, desktop = service.store, service.part(Desktop)
    bell, timer = Bell(store), Timer(service.started)

    async def show(notice: Notice) -> None:
        missing = desktop.missing
        await desktop.carry(notice)
        if desktop.missing != missing:
            await computer.publish(service)

    async def deliver() -> None:
        with closing(Courier(store, service.worker.call, show)) as courier:
            await bell.keep("outbox", courier.tend, OutboxRow, SettingsRow)

    async def watch() -> None:
        with closing(Watcher(store, service.worker)) as watcher:
            await bell.keep("watches", watcher.tend, WatchRow)

    async def listen() -> None:
        with closing(Listeners(store)) as listeners:
            await bell.keep("triggers", listeners.tend, TriggerRow, AccountRow)

    async def publish() -> None:
        await computer.publish(service)

    return [
        bell.run(),
        alarm.keep(service, show),
        bell.keep("timer", partial(timer.tend, store, runner), ScheduleRow),
        bell.keep("runner", runner.tend, RunRow, urgent=True),
        bell.keep("warmth", partial(warmth.before_due, store, service.worker), ScheduleRow),
        bell.keep("cards", partial(store.write, cards.expire), CardRow),
        deliver(),
        watch(),
        listen(),
        bell.keep("buttons", partial(store.write, buttons.retire), CardRow),
        bell.keep("computer", publish, SettingsRow),
        bell.keep("housekeeping", Housekeeping(store).tend, SettingsRow),
    ]


def _log_to(home: Home) -> None:
    to_file = RotatingFileHandler(home.private / "duebell.log", "a", 2**21, 1, "utf-8")
    logging.basicConfig(
        level=logging.WARNING,
        format="%(asctime)s %(levelname)s %(message)s",
        handlers=[logging.StreamHandler(), to_file],
    )
    logging.getLogger("services").setLevel(logging.INFO)
