"""The one way that a run ends."""

from sqlmodel import col

from services.delivery import reports
from services.runs import delegation, memory, queue, standing
from services.store.tables.runs import CardRow, EntryRow, RunRow
from services.store.tables.schedules import PageRow, ScheduleRow
from services.store.tx import Tx
from sync.api.approvals import CardState
from sync.api.runs import Cause, RunStatus, StepState
from sync.api.schedules import After
from sync.text import Text, say

RESUMES = 5  # of one run, since going on may be what kills the process
_SUMMARY = 2000
_GOOD = (RunStatus.SUCCEEDED, RunStatus.QUIET)
_UNFINISHED = {
    StepState.STARTED: StepState.UNKNOWN,
    StepState.ASKING: StepState.NOT_TAKEN,
    StepState.APPROVED: StepState.NOT_TAKEN,
}


def finish(
    tx: Tx,
    run: RunRow,
    status: RunStatus,
    reason: Text | None = None,
    output: str = "",
    *,
    acted: bool = True,
    up: bool | None = None,
) -> None:
    """`acted` is False when a gate held the action back. `up` is a check's finding."""
    if run.status.final:  # a task ends with its leader, perhaps before its own turn in a list
        return
    if run.delegating:
        (task,) = queue.open_runs(tx, RunRow.parent == run.id, RunRow.cause == Cause.DELEGATED)
        finish(tx, task, RunStatus.CANCELLED, say("The run that gave this task has ended."))
    run.reason, run.finished = reason, tx.now
    run.output, run.output_cut = output[:_SUMMARY], len(output) > _SUMMARY
    if run.output_cut:
        queue.work_of(tx, run).output = output
    _close_steps(tx, run)
    schedule = queue.move(tx, run, status)
    if run.root:
        delegation.hand_back(tx, run, output)
    if run.dry or run.root:
        return
    memory.keep(tx, run, schedule, output)
    if not schedule:
        reports.reply(tx, run, output)
    elif not schedule.deleted:
        standing.update(tx, schedule, run, output, acted=acted)
        if up is not None:
            standing.found(tx, schedule, run, output, up=up)
        if acted:
            _keep_pages(tx, schedule, run)
            if schedule.spec.gate and status in _GOOD:
                # Only now, so that a change is not lost to an action that failed.
                schedule.gate_seen = queue.work_of(tx, run).gate_seen or schedule.gate_seen
            _start_followers(tx, schedule, run, output, up)


def cancel(tx: Tx, run: RunRow, reason: Text) -> None:
    """The runner sees the change and stops the work, with its child processes."""
    finish(tx, run, RunStatus.CANCELLED, reason)
    for wakeup in queue.open_runs(tx, RunRow.parent == run.id, RunRow.cause == Cause.WAKEUP):
        cancel(tx, wakeup, reason)


def interrupt(tx: Tx, run: RunRow, cause: Text) -> None:
    """Ends a run that lost its process, unless an OK has yet to take effect.

    Such a run was saved with its card, asks no model before it has taken that step, and finds
    every finished step in the ledger. So it can go on and repeat nothing.
    """
    states = {entry.state for entry in tx.where(EntryRow, EntryRow.run == run.id)}
    started = StepState.STARTED in states
    if StepState.APPROVED in states and not started and run.resumes < RESUMES:
        run.resumes += 1
        queue.move(tx, run, RunStatus.QUEUED)
        return
    reason = (
        say(
            "{cause} A step had started and its outcome is unknown. Check before you run it again.",
            cause=cause,
        )
        if started
        else say("{cause} You can run it again.", cause=cause)
    )
    finish(tx, run, RunStatus.INTERRUPTED, reason)


def _close_steps(tx: Tx, run: RunRow) -> None:
    for entry in tx.where(EntryRow, EntryRow.run == run.id, col(EntryRow.state).in_(_UNFINISHED)):
        if entry.state is StepState.ASKING:
            _withdraw_card(tx, entry)
        entry.state = entry.state and _UNFINISHED[entry.state]


def _withdraw_card(tx: Tx, entry: EntryRow) -> None:
    for card in tx.where(CardRow, CardRow.run == entry.run, CardRow.entry == entry.id):
        if card.state is None:
            tx.delete(card)
        elif card.state is CardState.OPEN:
            card.state = CardState.CANCELLED


def _keep_pages(tx: Tx, schedule: ScheduleRow, run: RunRow) -> None:
    """Pages become baselines only after a good run, so a failed one loses no change."""
    ours = PageRow.schedule == schedule.id
    for page in tx.where(PageRow, ours, PageRow.run == run.id):
        if run.status not in _GOOD:
            tx.delete(page)
            continue
        if old := tx.one(PageRow, ours, PageRow.url == page.url, col(PageRow.run).is_(None)):
            tx.delete(old)
        page.run = None


def _start_followers(
    tx: Tx, schedule: ScheduleRow, run: RunRow, output: str, up: bool | None
) -> None:
    # To its followers, a check succeeds when it comes back and fails when it goes down.
    if up is not None:
        outcome = None if run.status is RunStatus.QUIET else "success" if up else "failure"
    elif run.status in _GOOD:
        outcome = "success"
    else:
        outcome = "failure" if run.status in (RunStatus.FAILED, RunStatus.INTERRUPTED) else None
    if not outcome:
        return
    for follower in tx.where(ScheduleRow, ScheduleRow.follows == schedule.id):
        source = follower.spec.source
        if follower.enabled and isinstance(source, After) and source.on in (outcome, "either"):
            child = queue.new_run(tx, follower, Cause.AFTER)
            child.key, child.parent = run.id, run.id
            queue.inherit_marks(child, run)
            queue.enqueue_event(tx, follower, child, output or str(run.reason or ""))
