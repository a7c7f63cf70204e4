"""The ledger of steps: each is decided once, recorded before it starts, and never taken twice."""

import json
from dataclasses import replace

from sqlmodel import col

from services.runs import browsing, budgets, cards, queue, roles, tools
from services.runs.situation import sandbox_for, situation_of
from services.safety import grants, limited, policy
from services.safety.steps import (
    Allow,
    Ask,
    Fetch,
    Forbid,
    ReadFile,
    ReadOwn,
    Search,
    Shell,
    Situation,
    StartWatch,
    Step,
)
from services.safety.visible import visible_text
from services.store.caller import Caller
from services.store.tables.runs import EntryRow, RunRow
from services.store.tables.schedules import PageRow, ScheduleRow
from services.store.tx import Tx
from sync.api.runs import EntryKind, StepState
from sync.api.schedules import Grant, GrantKind
from sync.api.work import (
    BeginStep,
    Confinement,
    Done,
    EndStep,
    Go,
    LookFirst,
    Verdict,
    Wait,
)
from sync.operation import Call, Scope
from sync.text import Refused, Text, say

_DENIALS = 3
_ARGUMENT_LIMIT = 500_000  # characters: a card shows all of them
_LINKS_KEPT = 2000
_HARMLESS = (ReadFile, ReadOwn, Fetch, Search)
_DRY = "This is a dry run, so the step was not taken. Go on as if it had worked."


def begin(tx: Tx, run: RunRow, op: BeginStep, *, own: bool = False) -> Verdict:
    """`own` marks a schedule's own command, as against one that the model chose.

    Raises when the run may not go on at all.
    """
    schedule = tx.get(ScheduleRow, run.schedule)
    run.walled |= bool(schedule and schedule.walled)  # it may have been changed since
    caller = Caller(run.id, run.name, Scope.MANAGE, (run.space,) if run.walled else None, run.id)
    tx = replace(tx, space=run.space, caller=caller)
    if entry := tx.one(EntryRow, EntryRow.run == run.id, EntryRow.call == op.call):
        if (entry.tool, entry.arguments) != (op.tool, op.arguments):
            raise Refused(say("A step changed after it was decided, so it was not taken."))
        early = op.behind and entry.state is StepState.APPROVED
        return Wait() if early else _again(tx, run, schedule, entry, op, own)
    if op.behind and not tools.asks_ahead(op.tool):
        return Wait()
    if tools.must_look(op):
        return LookFirst()
    if not own:
        budgets.check_steps(tx, run, schedule)
    entry = EntryRow(space=run.space, run=run.id, at=tx.now, kind=EntryKind.STEP)
    entry.call, entry.tool = op.call, op.tool
    try:
        if len(json.dumps(op.arguments, ensure_ascii=False)) > _ARGUMENT_LIMIT:
            raise Refused(say("That is too much data for one step. Work on it in smaller parts."))
        entry.arguments = op.arguments
        _check_role(tx, run, schedule, op, own)
        plan = tools.plan(tx, run, op)
    except Refused as refusal:
        return _fail(run, tx.add(entry), refusal.text)
    entry.resolved = plan.resolved
    if own:
        plan = replace(plan, step=Shell(op.arguments["command"], closed=False, own=True))
    return _decide(tx, run, schedule, entry, plan, op.behind)


def conclude(tx: Tx, run: RunRow, call: str, begun: Done) -> Done | None:
    """The result of a tool that has an `outcome`. None while that is on its way."""
    entry = tx.one(EntryRow, EntryRow.run == run.id, EntryRow.call == call)
    outcome = entry and entry.state is StepState.DONE and tools.find(entry.tool or "").outcome
    if not entry or not outcome:
        return begun
    if (text := outcome(replace(tx, space=run.space), run, entry.resolved)) is None:
        return None
    entry.text = text
    return Done(text)


def end(tx: Tx, run: RunRow, op: EndStep) -> None:
    entry = tx.one(EntryRow, EntryRow.run == run.id, EntryRow.call == op.call)
    if not entry or entry.state is not StepState.STARTED:
        return
    entry.state, entry.text = StepState.FAILED if op.failed else StepState.DONE, op.result
    run.failed_steps += op.failed
    if op.links or op.conversation:
        work = queue.work_of(tx, run)
        work.links = (*work.links, *op.links)[-_LINKS_KEPT:]
        work.conversation = op.conversation or work.conversation
    if op.page is not None and run.schedule and not run.dry:
        url = entry.arguments["url"]
        top = run.root or run.id
        tx.add(PageRow(space=run.space, schedule=run.schedule, url=url, text=op.page, run=top))


def _check_role(
    tx: Tx, run: RunRow, schedule: ScheduleRow | None, op: BeginStep, own: bool
) -> None:
    """A command or gate that the user typed is the user's, and none of the role's tools."""
    typed = own and schedule and Grant(GrantKind.OWN_COMMAND, op.arguments["command"])
    if not (schedule and typed in schedule.spec.grants):
        roles.check_tool(tx, run, op.tool)


def _decide(
    tx: Tx,
    run: RunRow,
    schedule: ScheduleRow | None,
    entry: EntryRow,
    plan: tools.Plan,
    behind: bool,
) -> Verdict:
    situation = situation_of(tx, run, schedule, entry)
    decision = policy.decide(plan.step, situation)
    if behind and not isinstance(decision, Ask):
        return Wait()  # it is decided in its turn, with the marks of the steps before it
    tx.add(entry)
    if isinstance(decision, Ask) and isinstance(plan.step, StartWatch):
        entry.resolved, decision = {**entry.resolved, "held": True}, Allow(decision.why)
    if not isinstance(decision, Allow):
        _check_denials(tx, run, plan)
    if isinstance(decision, Forbid):
        return _fail(run, entry, decision.why, StepState.DENIED)
    if plan.freeze:
        try:
            plan = plan.freeze()
        except Refused as refusal:
            return _fail(run, entry, refusal.text)
        entry.resolved = plan.resolved
    entry.go = Go(
        path=plan.resolved.get("path"),
        sandbox=sandbox_for(situation, decision.confinement, dry=run.dry),
        private_host=decision.private_host,
    )
    if isinstance(decision, Allow):
        entry.note = decision.by
        harmless = isinstance(plan.step, _HARMLESS) or decision.confinement is Confinement.CLOSED
        if run.dry and not harmless:
            entry.state = StepState.WOULD_RUN
            return Done(_DRY)
        return _start(tx, run, entry, plan.step, situation)
    entry.note = decision.why
    if run.dry:
        entry.state = StepState.WOULD_ASK
        return Done(_DRY)
    entry.state = StepState.ASKING
    offers = () if decision.always or not schedule else grants.offers(plan.step, situation.exact)
    beyond_space = not limited.may_approve(plan.step, situation)
    cards.draw(tx, run, entry, plan, decision, offers, beyond_space=beyond_space)
    return Wait()


def _again(
    tx: Tx, run: RunRow, schedule: ScheduleRow | None, entry: EntryRow, op: BeginStep, own: bool
) -> Verdict:
    """A resumed run begins its unanswered steps again. Only an approved one is let through."""
    if entry.state is StepState.ASKING:
        return Wait()
    if entry.state in (StepState.STARTED, StepState.UNKNOWN):
        return Done("This step was started before and its outcome is unknown. Do not repeat it.")
    if entry.state is not StepState.APPROVED:
        return Done(entry.text)
    try:
        cards.check_ok_holds(tx, entry)
        _check_role(tx, run, schedule, op, own)  # it may have lost the tool while it waited
    except Refused as refusal:
        return _fail(run, entry, refusal.text)
    tool = tools.find(entry.tool or "")
    if tool.perform or tool.errand:
        return _perform(tx, run, entry, tool)
    if tools.must_look(op):
        return LookFirst()
    try:
        plan = tools.plan(tx, run, op)
    except Refused as refusal:
        return _fail(run, entry, refusal.text)
    if plan.resolved != entry.resolved and tool.sighted:
        entry.resolved = plan.resolved
        return _decide(tx, run, schedule, entry, browsing.ask_again(plan), behind=False)
    if plan.resolved != entry.resolved:
        return _fail(run, entry, say("The path leads elsewhere than when it was approved."))
    return _start(tx, run, entry, plan.step, situation_of(tx, run, schedule, entry))


def _start(tx: Tx, run: RunRow, entry: EntryRow, step: Step, situation: Situation) -> Verdict:
    marks = policy.marks(step, situation)
    run.outside |= marks.outside
    run.private |= marks.private
    if (tool := tools.find(entry.tool or "")).perform or tool.errand:
        return _perform(tx, run, entry, tool)
    entry.state = StepState.STARTED
    go = replace(entry.go or Go(), blocked=situation.blocked)
    if isinstance(step, Fetch) and entry.arguments.get("changes"):
        ours = (PageRow.schedule == run.schedule, PageRow.url == step.url)
        page = tx.one(PageRow, *ours, col(PageRow.run).is_(None))
        return replace(go, baseline=page.text if page else None)
    return go


def _perform(tx: Tx, run: RunRow, entry: EntryRow, tool: tools.Tool) -> Verdict:
    """The service's own tools take effect, or set off, in the transaction that records them."""
    try:
        with tx.session.begin_nested():
            if tool.errand:
                errand = Call.of(entry.id, tool.errand(tx, entry.resolved))
                entry.state = StepState.STARTED
                return Go(errand=errand)
            assert tool.perform
            result = tool.perform(tx, run, entry.resolved, entry.state is StepState.APPROVED)
    except Refused as refusal:
        return _fail(run, entry, refusal.text)
    if result is None:
        entry.state = StepState.STARTED
        return Wait()
    entry.state, entry.text = StepState.DONE, result
    return Done(result)


def _fail(run: RunRow, entry: EntryRow, why: Text, state: StepState = StepState.FAILED) -> Done:
    entry.state, entry.note, entry.text = state, why, f"Not done. {why}"
    run.failed_steps += 1
    return Done(entry.text)


def _check_denials(tx: Tx, run: RunRow, plan: tools.Plan) -> None:
    if tx.count(EntryRow, EntryRow.run == run.id, EntryRow.state == StepState.DENIED) >= _DENIALS:
        raise Refused(
            say(
                "It was stopped for trying again after three denials. It wanted: {action}",
                action=visible_text(plan.details[0][1]),
            )
        )
