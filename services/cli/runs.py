"""Starting runs, and reading their history."""

import json
from collections.abc import Callable
from contextlib import aclosing
from datetime import UTC, datetime
from typing import Any

import click

from services.cli.base import ask, command, pages, service
from services.cli.completion import SCHEDULE, schedule_names
from services.cli.printing import (
    answer,
    brief,
    indented,
    spoken,
    stamp,
    table,
    tell,
    wants_json,
    warn,
)
from sync.api.roles import ReadTree, levels
from sync.api.runs import (
    CancelRun,
    Entry,
    GetRun,
    ListRuns,
    ReadTranscript,
    Run,
    RunAgain,
    RunNow,
    RunStatus,
)
from sync.api.updates import Typing, Update
from sync.client import Client
from sync.operation import Operation
from sync.text import say

_WAIT = click.option("--wait", is_flag=True, help="Until it ends or asks. Exits 1 if it failed.")


@command("run")
@SCHEDULE
@_WAIT
@click.option("--dry-run", is_flag=True, help="Show what it would do and ask, with no effects.")
async def run(name: str, wait: bool, dry_run: bool) -> int:
    """Run a schedule now. Its timetable stays as it is.

    \b
      duebell run Backup --wait
      duebell run Repos --dry-run
    """
    return await _start(RunNow(name, dry=dry_run), wait or dry_run)


@command("rerun")
@click.argument("run")
@_WAIT
async def rerun(run: str, wait: bool) -> int:
    """Start a new run with an earlier run's input."""
    return await _start(RunAgain(run), wait)


@command("cancel")
@click.argument("run")
async def cancel(run: str) -> None:
    """Stop a run, with its child processes."""
    stopped = await ask(CancelRun(run))
    answer(as_json(stopped), _headline(stopped))


@command("runs")
@click.argument("name", required=False, shell_complete=schedule_names)
@click.option("--status", type=click.Choice([s.value for s in RunStatus], case_sensitive=False))
@click.option("--since", metavar="TIME", help='An ISO time, "2h", "today" or "yesterday".')
@click.option("--until", metavar="TIME", help="Likewise.")
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True)
async def runs(
    name: str | None, status: str | None, since: str | None, until: str | None, limit: int
) -> None:
    """List runs, newest first.

    \b
      duebell runs Backup --limit 5
      duebell runs --status failed --since yesterday
    """
    wanted = RunStatus(status) if status else None
    start, end, whole = _moment(since), _moment(until), wants_json()
    async with service() as client:
        found = await pages(
            lambda before, size: client.call(
                ListRuns(name, wanted, start, end, before, size, whole)
            ),
            limit,
        )
    rows = (
        (
            stamp(run.due.astimezone()),
            brief(run.name, 30),
            run.status if run.count == 1 else f"{run.status} ×{run.count}",
            run.id,
            brief(run.reason or run.output),
        )
        for run in found
    )
    headings = (say("Due"), say("Schedule"), say("Status"), say("Id"), say("Result"))
    answer([as_json(run) for run in found], table(headings, rows, say("No runs found.")))


@command("transcript")
@click.argument("run")
async def transcript(run: str) -> None:
    """Show a run's every step, and its whole output."""
    async with service() as client:
        found = await client.call(GetRun(run))
        entries = await _entries(client, found)
        tree = await client.call(ReadTree(found.id))
    more = {"transcript": entries, "tree": list(map(as_json, tree))}
    answer(as_json(found) | more, *_steps(entries), *_outcome(found), *_branches(tree))


async def settled(
    client: Client, run: Run, typing: Callable[[Typing], None] = lambda _: None
) -> Run:
    """The run once it has ended or waits for a card."""
    async with aclosing(client.follow()) as pushes:
        async for push in pushes:
            if isinstance(push, Typing):
                if push.run == run.id:
                    typing(push)
            elif push.fresh or run.delegating or run.id in _changed(push):
                run = await client.call(GetRun(run.id))
                if run.status.final or await _asking(client, run):
                    break
    return run


def _changed(update: Update) -> tuple[str, ...]:
    return (*update.removed, *(record.id for record in update.records))


async def _asking(client: Client, run: Run) -> list[str]:
    """The runs that wait for a card: this one, or a member that it waits for."""
    tree = await client.call(ReadTree(run.id)) if run.delegating else [run]
    return [one.id for one in tree if one.status is RunStatus.WAITING and not one.delegating]


async def conclude(client: Client, run: Run) -> int:
    """Shows what a settled run waits for or why it failed, and gives the exit code."""
    if run.status is RunStatus.WAITING:
        from services.cli.approvals import card_text
        from sync.api.approvals import ListApprovals

        cards, asking = await client.call(ListApprovals()), await _asking(client, run)
        tell(*(card_text(card) for card in cards if card.run in asking))
    if run.status not in (RunStatus.FAILED, RunStatus.INTERRUPTED):
        return 0
    warn(say("{reason} See: duebell transcript {id}", reason=run.reason or "", id=run.id))
    return 1


def as_json(run: Run) -> dict[str, Any]:
    return vars(run) | {"schedule": run.name, "schedule_id": run.schedule, "error": run.reason}


async def _start(operation: Operation[Run], wait: bool) -> int:
    async with service() as client:
        run = await client.call(operation)
        if not wait:
            answer(as_json(run), _headline(run))
            return 0
        run = await settled(client, run)
        entries = await _entries(client, run) if run.dry else []
        steps = {"transcript": entries} if run.dry else {}
        answer(as_json(run) | steps, *_steps(entries), *_outcome(run))
        return await conclude(client, run)


async def _entries(client: Client, run: Run) -> list[Entry]:
    entries: list[Entry] = []
    while page := await client.call(ReadTranscript(run.id, entries[-1].number if entries else 0)):
        entries += page
    return entries


def _steps(entries: list[Entry]) -> list[str]:
    lines = []
    for entry in entries:
        arguments = json.dumps(entry.arguments, ensure_ascii=False)
        title = (
            f"{entry.tool} {arguments} [{spoken(str(entry.state))}]" if entry.tool else entry.kind
        )
        lines.append(f"{entry.at.astimezone():%H:%M:%S} {title}")
        lines += [indented(words) for words in (entry.note, entry.text) if words]
    return lines


def _branches(tree: list[Run]) -> list[str]:
    depth = levels(tree)
    lines = ["  " * (1 + depth[run.id]) + _headline(run) for run in tree]
    return [str(say("The team's work:")), *lines] if len(tree) > 1 else []


def _headline(run: Run) -> str:
    return str(say("{name}: {status} (run {id})", name=run.name, status=run.status, id=run.id))


def _outcome(run: Run) -> list[str]:
    failed = run.failed_steps and say("Steps that failed: {n}", n=run.failed_steps)
    used = run.usage.tokens and say(
        "{model} used {n} tokens.", model=run.usage.model or "", n=run.usage.tokens
    )
    parts = (run.output, run.reason, *run.notes, failed or None, used or None)
    return [_headline(run), *(indented(part) for part in parts if part)]


def _moment(words: str | None) -> datetime | None:
    if words is None:
        return None
    from services.cli.inputs import past_moment

    return past_moment(words, datetime.now(UTC))
