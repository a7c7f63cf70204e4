"""Cards: drawn from a step, raised when a run is saved, answered once, or left to expire."""

import hashlib
import json
from dataclasses import replace
from datetime import datetime, timedelta

from sqlmodel import col

from services.delivery import reports
from services.runs import endings, queue
from services.runs.tools import Plan
from services.safety.steps import Ask
from services.safety.visible import visible_text
from services.schedules.validation import clean
from services.store.tables.browser import PictureRow
from services.store.tables.runs import AuditRow, CardRow, EntryRow, RunRow
from services.store.tables.schedules import ScheduleRow
from services.store.tx import Tx
from sync.api.approvals import BEYOND_SPACE, AnswerCard, CardState, Detail
from sync.api.runs import Cause, RunStatus, StepState
from sync.api.schedules import Grant
from sync.api.work import Confinement
from sync.text import Refused, Text, Why, say

GATE_CALL = "gate"
_PATIENT, _IMPATIENT = timedelta(hours=12), timedelta(minutes=1)


_REACH = {
    Confinement.OPEN: say("Your files and the network"),
    Confinement.CLOSED: say("Only the workspace and the granted folders, with no network"),
}


def draw(
    tx: Tx,
    run: RunRow,
    entry: EntryRow,
    plan: Plan,
    decision: Ask,
    offers: tuple[Grant, ...],
    *,
    beyond_space: bool,
) -> None:
    details = [Detail(*map(visible_text, detail)) for detail in plan.details]
    if decision.confinement:
        details.append(Detail(say("It can reach"), _REACH[decision.confinement]))
    card = CardRow(
        space=run.space,
        run=run.id,
        entry=entry.id,
        schedule=run.schedule,
        name=run.name,
        chat=run.chat,
        tool=entry.tool or "",
        arguments=entry.arguments,
        title=visible_text(plan.title),
        details=tuple(details),
        why=visible_text(decision.why),
        created=tx.now,
        expires=tx.now,
        offers=offers,
        always_asks=decision.always,
        beyond_space=beyond_space,
        picture=bool(plan.picture),
    )
    card.digest = digest(card, entry)
    tx.add(card)
    if plan.picture:
        tx.add(PictureRow(space=run.space, run=run.id, card=card.id, jpeg=plan.picture))


def digest(card: CardRow, entry: EntryRow) -> str:
    action = [card.id, entry.tool, entry.arguments, entry.resolved]
    return hashlib.sha256(json.dumps(action, sort_keys=True).encode()).hexdigest()


def audit(tx: Tx, space: str, name: str, what: Text) -> None:
    tx.add(
        AuditRow(space=space, at=tx.now, device=tx.caller.name, name=name, what=visible_text(what))
    )


def park(tx: Tx, run: RunRow) -> None:
    """The run now holds no process. Its cards appear in this same transaction."""
    for card in tx.where(CardRow, CardRow.run == run.id, col(CardRow.state).is_(None)):
        replaces = run.cause is Cause.TIMER and _replace_twin(tx, card)
        card.state, card.created = CardState.OPEN, tx.now
        card.expires = tx.now + (_IMPATIENT if tx.settings.time_out_cards else _PATIENT)
        if not replaces:
            reports.card(tx, card)
    queue.wait_or_resume(tx, run)


def answer(tx: Tx, op: AnswerCard) -> CardRow:
    card = find(tx, op.id)
    if card.state is not CardState.OPEN or card.expires <= tx.now:
        raise Refused(_too_late(card), Why.CONFLICT)
    if op.digest != card.digest:
        raise Refused(say("That answer is for another action. Open the card again."), Why.CONFLICT)
    if op.approve and card.beyond_space and tx.caller.limited:
        raise Refused(BEYOND_SPACE, Why.FORBIDDEN)
    if op.grant and (not op.approve or op.grant not in card.offers):
        raise Refused(say("This step cannot be allowed for good. Approve it this once instead."))
    entry, device = tx.need(EntryRow, card.entry), tx.caller.name
    action = say("{label}: {value}", label=card.title, value=card.details[0].value)
    card.answered_by = device
    if op.approve:
        card.state, entry.state = CardState.APPROVED, StepState.APPROVED
        card.expires = tx.now + _PATIENT
        entry.note = say("Approved on {device}", device=device)
        audit(tx, card.space, card.name, say("Approved. {action}", action=action))
    else:
        card.state, entry.state = CardState.DENIED, StepState.DENIED
        entry.note = say("Denied on {device}", device=device)
        entry.text = "The user denied this step. Do not try it another way."
        entry.text += f" Their note: {op.note[:2000]}" if op.note.strip() else ""
        audit(tx, card.space, card.name, say("Denied. {action}", action=action))
    if op.grant and card.schedule:
        _grant(tx, tx.need(ScheduleRow, card.schedule), op.grant)
    run = tx.need(RunRow, card.run)
    run.failed_steps += not op.approve
    run.walled |= tx.caller.limited and not op.approve and bool(op.note.strip())
    queue.wait_or_resume(tx, run)
    return card


def check_ok_holds(tx: Tx, entry: EntryRow) -> None:
    """An OK is for now. A computer that went off just after it must not act on it weeks later."""
    ours = CardRow.run == entry.run, CardRow.entry == entry.id
    if not tx.one(CardRow, *ours, CardRow.expires > tx.now):
        raise Refused(say("Its OK is over 12 hours old, and has lapsed."))


def find(tx: Tx, id: str) -> CardRow:
    if not (card := tx.get(CardRow, id.strip().lower())) or not card.state:
        raise Refused(
            say("There is no card {id}. Choose an open one.", id=id),
            Why.NOT_FOUND,
        )
    return card


def open_cards(tx: Tx, *where: object) -> list[CardRow]:
    return tx.where(CardRow, CardRow.state == CardState.OPEN, *where)


def expire(tx: Tx) -> datetime | None:
    """Ends the runs whose cards ran out of time. Returns when the next card does."""
    for card in open_cards(tx, CardRow.expires <= tx.now):
        card.state = CardState.EXPIRED
        if not (run := tx.need(RunRow, card.run)).status.final:
            if (tx.need(EntryRow, card.entry).call or "").startswith(GATE_CALL):
                reason = say("Nobody answered the card for its gate in time.")
                endings.finish(tx, run, RunStatus.SKIPPED, reason)
            else:
                reason = say("Nobody answered its card in time, so that step was not taken.")
                endings.finish(tx, run, RunStatus.EXPIRED, reason)
    return min((card.expires for card in open_cards(tx)), default=None)


def _replace_twin(tx: Tx, card: CardRow) -> bool:
    """Ends an earlier timed run that still waits on the very same action."""
    for twin in open_cards(tx, CardRow.schedule == card.schedule, CardRow.run != card.run):
        run = tx.need(RunRow, twin.run)
        same = (twin.tool, twin.arguments) == (card.tool, card.arguments)
        promised = tx.one(EntryRow, EntryRow.run == run.id, EntryRow.state == StepState.APPROVED)
        if same and run.cause is Cause.TIMER and not promised:
            twin.state = CardState.REPLACED
            reason = say("A later run asked for the same thing, and took its place.")
            endings.finish(tx, run, RunStatus.SKIPPED, reason)
            return True
    return False


def _grant(tx: Tx, schedule: ScheduleRow, grant: Grant) -> None:
    if grant not in schedule.spec.grants:
        schedule.spec = clean(replace(schedule.spec, grants=(*schedule.spec.grants, grant)))
        schedule.revision += 1
        audit_grant(tx, schedule, grant)


def audit_grant(tx: Tx, schedule: ScheduleRow, grant: Grant) -> None:
    audit(tx, schedule.space, schedule.spec.name, say("Always allowed: {what}", what=grant.value))


def _too_late(card: CardRow) -> Text:
    match card.state:
        case CardState.APPROVED:
            return say("This was already approved on {device}.", device=card.answered_by or "")
        case CardState.DENIED:
            return say("This was already denied on {device}.", device=card.answered_by or "")
        case CardState.REPLACED:
            return say("A later run asked for the same thing. Answer its card instead.")
        case CardState.CANCELLED:
            return say("Its run has ended, so the step was not taken.")
    return say("This card has expired, so the step was not taken. You can run it again.")
