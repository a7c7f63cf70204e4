"""The clock as a reason to run. Each due time gets a row in the transaction that passes it."""

from collections.abc import Callable
from datetime import datetime, timedelta

from sqlmodel import col

from services.host.clock import awake_seconds
from services.runs import endings, queue, roles, standing
from services.runs.history import SERVICE_OFF
from services.runs.runner import Runner, claim
from services.schedules.failures import earliest_retry
from services.schedules.lateness import INSTANT, reckon
from services.schedules.times import Span, between, next_time
from services.store.faults import StoreFault
from services.store.store import HEAD_START, Store
from services.store.tables.runs import RunRow
from services.store.tables.schedules import ScheduleRow
from services.store.tx import Tx
from sync.api.runs import Cause, RunStatus
from sync.api.schedules import Timed
from sync.text import Text, say

ASLEEP = say("The computer was asleep, or its clock was set forward.")
HELD_UP = say("Duebell was held up. The computer was overloaded, or had paused it.")
LATE = say("The computer was asleep or overloaded.")
UNSAVED = say("Duebell could not write to its database. The disk may have been full.")
OVERLAP = say("The run before it was still going.")
OVERTAKEN = say("A later run was already due, and took its place.")
_BATCH = 50
_NAP_SECONDS = 30  # a shorter sleep is not what made a run miss its minute
_WRONG_CLOCK = timedelta(days=1)  # a clock set back by more was wrong, not merely fast


def plan(schedule: ScheduleRow, now: datetime) -> None:
    """Starts the timetable afresh: time spent switched off is owed no runs."""
    source = schedule.spec.source
    schedule.planned, schedule.next_due = now, None
    if schedule.enabled and not schedule.deleted and isinstance(source, Timed):
        schedule.next_due = next_time(source, schedule.zone, max(now, schedule.trimmed or now))
    standing.plan_retry(schedule)


class Timer:
    def __init__(self, started: datetime, awake: Callable[[], float] = awake_seconds) -> None:
        self._started = self._woke = started
        self._awake = awake
        self._slept = started.timestamp() - awake()  # only its changes mean anything
        self._looked: datetime | None = None
        self._upcoming: datetime | None = None
        self._unsaved = False

    async def tend(self, store: Store, runner: Runner) -> datetime | None:
        """A due run is stored and claimed at once, so only one commit stands before its start."""
        try:
            upcoming, claimed = await store.write_at(
                self._upcoming, lambda tx: (self.tick(tx), claim(tx))
            )
        except StoreFault:
            self._looked, self._unsaved = None, True  # what it saw was not saved
            raise
        runner.take(claimed)
        if not upcoming or upcoming > store.clock():
            self._unsaved = False
        self._upcoming = upcoming
        return upcoming and upcoming - HEAD_START

    def tick(self, tx: Tx) -> datetime | None:
        """Accounts for the due times that have passed. Returns the next one."""
        if not self._looked or tx.now < self._looked:
            self._started = min(self._started, tx.now)
            for schedule in tx.where(ScheduleRow, col(ScheduleRow.retry_at) > tx.now):
                _shorten_pause(schedule, tx.now)
            for schedule in tx.where(ScheduleRow, col(ScheduleRow.planned) > tx.now):
                _rewind(tx, schedule)
        self._looked = tx.now
        self._note_sleep(tx.now)
        due = col(ScheduleRow.next_due)
        for schedule in tx.page(tx.select(ScheduleRow, due <= tx.now).order_by(due), _BATCH):
            catch_up(tx, schedule, self._why_late(schedule.next_due or tx.now))
        upcoming = tx.first(tx.select(ScheduleRow, due.is_not(None)).order_by(due))
        return upcoming.next_due if upcoming else None

    def _note_sleep(self, now: datetime) -> None:
        before, self._slept = self._slept, now.timestamp() - self._awake()
        self._woke = now if self._slept - before > _NAP_SECONDS else min(self._woke, now)

    def _why_late(self, due: datetime) -> Text:
        if due < self._started:
            return SERVICE_OFF
        if self._unsaved:
            return UNSAVED
        return ASLEEP if due < self._woke else HELD_UP


def catch_up(tx: Tx, schedule: ScheduleRow, why: Text = LATE) -> None:
    source, first = schedule.spec.source, schedule.next_due
    if not first or first > tx.now or not isinstance(source, Timed):
        return
    if absence := roles.absence(tx, schedule.space, schedule.spec.role):
        write_off(tx, schedule, absence)
        return
    if schedule.retry_at and first < schedule.retry_at:
        end = min(tx.now, schedule.retry_at - INSTANT)
        paused = between(source, schedule.zone, first - INSTANT, end)
        _record(tx, schedule, paused, RunStatus.SKIPPED, queue.PAUSED)
        first = schedule.retry_at
    if first <= tx.now:
        passed = reckon(schedule.spec, source, schedule.zone, first, tx.now)
        _record(tx, schedule, passed.missed, RunStatus.MISSED, why, made_up=bool(passed.run))
        _record(tx, schedule, passed.overtaken, RunStatus.SKIPPED, OVERTAKEN)
        if passed.run:
            _queue(tx, schedule, passed.run)
    plan(schedule, tx.now)


def write_off(tx: Tx, schedule: ScheduleRow, reason: Text) -> None:
    """Accounts for the due times that have passed, and runs none of them."""
    if schedule.next_due and isinstance(source := schedule.spec.source, Timed):
        passed = between(source, schedule.zone, schedule.next_due - INSTANT, tx.now)
        _record(tx, schedule, passed, RunStatus.SKIPPED, reason)
        plan(schedule, tx.now)


def _queue(tx: Tx, schedule: ScheduleRow, due: datetime) -> None:
    others = queue.open_runs_of(tx, schedule)
    if any(queue.is_working(run, tx.now) and not run.dry for run in others):
        _record(tx, schedule, Span(due, due, 1), RunStatus.SKIPPED, OVERLAP)
    elif not queue.is_spent(tx, schedule, _key(due)):
        queue.enqueue(tx, _timed_run(tx, schedule, due))


def _record(
    tx: Tx,
    schedule: ScheduleRow,
    span: Span | None,
    status: RunStatus,
    reason: Text,
    *,
    made_up: bool = False,
) -> None:
    """One row for due times that will not run. Skips for one reason go on in the same row."""
    if not span or not (span := _unaccounted(tx, schedule, span)):
        return
    ours = tx.select(RunRow, RunRow.schedule == schedule.id, RunRow.due < span.first)
    latest = tx.first(ours.order_by(col(RunRow.due).desc()))
    if latest and status is latest.status is RunStatus.SKIPPED and latest.reason == reason:
        source, end = schedule.spec.source, latest.last_due or latest.due
        if isinstance(source, Timed) and next_time(source, schedule.zone, end) == span.first:
            latest.count, latest.last_due = latest.count + span.count, span.last
            return
    run = tx.add(_timed_run(tx, schedule, span.first))
    run.count, run.last_due = span.count, span.last if span.count > 1 else None
    if made_up:  # the catch-up run will speak for itself
        run.status, run.reason, run.finished = status, reason, tx.now
    else:
        endings.finish(tx, run, status, reason)


def _unaccounted(tx: Tx, schedule: ScheduleRow, span: Span) -> Span | None:
    """After the clock was set back, a span may pass over due times that have already run."""
    source, zone = schedule.spec.source, schedule.zone
    assert isinstance(source, Timed)
    within = col(RunRow.due).between(span.first, span.last)
    rows = tx.where(RunRow, RunRow.schedule == schedule.id, RunRow.cause == Cause.TIMER, within)
    taken = {run.due for run in rows}
    first: datetime | None = span.first
    while first in taken:
        first = first and next_time(source, zone, first)
    count = span.count - len(taken)
    return Span(first, span.last, count) if first and count > 0 else None


def _rewind(tx: Tx, schedule: ScheduleRow) -> None:
    """The clock was set back. What ran stays done; what was written off is still to come."""
    if not isinstance(source := schedule.spec.source, Timed):
        return
    timed = (RunRow.schedule == schedule.id, RunRow.cause == Cause.TIMER)
    written_off = (
        col(RunRow.started).is_(None),
        col(RunRow.status).in_((RunStatus.MISSED, RunStatus.SKIPPED)),
        (col(RunRow.due) > tx.now) | (col(RunRow.last_due) > tx.now),
    )
    for run in tx.where(RunRow, *timed, *written_off):
        if kept := between(source, schedule.zone, run.due - INSTANT, tx.now):
            ran = tx.count(RunRow, *timed, RunRow.due > run.due, RunRow.due <= kept.last)
            run.count, run.last_due = kept.count - ran, kept.last
        else:
            tx.delete(run)
    if schedule.trimmed and schedule.trimmed - tx.now > _WRONG_CLOCK:
        schedule.trimmed = None  # or nothing would run until that day really came
    plan(schedule, tx.now)


def _shorten_pause(schedule: ScheduleRow, now: datetime) -> None:
    """A clock set back must not make a pause longer than its whole length."""
    latest = earliest_retry(schedule.failures, now)
    if latest and schedule.retry_at and latest < schedule.retry_at:
        schedule.retry_at = latest
        standing.plan_retry(schedule)


def _timed_run(tx: Tx, schedule: ScheduleRow, due: datetime) -> RunRow:
    run = queue.new_run(tx, schedule, Cause.TIMER, due)
    run.key = _key(due)
    return run


def _key(due: datetime) -> str:
    return f"due {due.timestamp():.3f}"
