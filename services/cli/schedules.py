"""Listing, showing, switching and deleting schedules."""

import asyncio
import sys
import time
from datetime import UTC, datetime
from typing import Any

import click

from services.cli.base import Group, command, pages, service
from services.cli.completion import SCHEDULE
from services.cli.printing import Words, answer, brief, fields, spoken, stamp, table
from sync.api.roles import ListRoles
from sync.api.schedules import (
    Check,
    Command,
    DeleteSchedule,
    Gate,
    GetSchedule,
    Grant,
    ListSchedules,
    Prompt,
    RegenerateWebhook,
    Reminder,
    ResumeSchedule,
    Schedule,
    Spec,
    Standing,
    SwitchSchedule,
    UndoDelete,
    Watch,
    Webhook,
    WebhookUrls,
)
from sync.api.spaces import WALLED
from sync.api.triggers import Trigger
from sync.client import Client
from sync.naming import (
    CONTEXT_NAMES,
    GATE_NAMES,
    GRANT_NAMES,
    LIMIT_NAMES,
    MODE_NAMES,
    TELLING_NAMES,
    exact_duration,
)
from sync.operation import Operation, Scope
from sync.text import Text, say

webhook = Group("webhook", "Manage a webhook's secret address.")


@command("list")
@click.option("--search", default="", metavar="TEXT", help="Only schedules that match.")
async def list_schedules(search: str) -> None:
    """List the schedules.

    \b
      duebell list
      duebell list --search backup --json
    """
    async with service() as client:
        found = await pages(lambda after, size: client.call(ListSchedules(search, after, size)))
        urls = await _urls(client, found)
    rows = (
        (
            brief(s.spec.name, 40),
            brief(s.description),
            spoken(s.status),
            stamp(s.next) if s.next else "",
        )
        for s in found
    )
    answer(
        [as_json(schedule, urls.get(schedule.id)) for schedule in found],
        table(
            (say("Name"), say("When"), say("Status"), say("Next")),
            rows,
            say("No schedules found. Make one with `duebell add`."),
        ),
    )


@command("show")
@SCHEDULE
async def show(name: str) -> None:
    """Show everything about one schedule."""
    await perform(GetSchedule(name))


@command("enable")
@SCHEDULE
async def enable(name: str) -> None:
    """Switch a schedule on."""
    async with service() as client:
        if isinstance((await client.call(GetSchedule(name))).spec.source, Trigger):
            await next_second()
        await present(client, await client.call(SwitchSchedule(name, on=True)))


@command("disable")
@SCHEDULE
async def disable(name: str) -> None:
    """Switch a schedule off."""
    await perform(SwitchSchedule(name, on=False))


@command("resume")
@SCHEDULE
async def resume(name: str) -> None:
    """Put a schedule that failures paused back on its timetable."""
    await perform(ResumeSchedule(name))


@command("delete")
@SCHEDULE
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
async def delete(name: str, yes: bool) -> None:
    """Delete a schedule. Its runs stay in the history.

    It asks first only at a terminal. `duebell undelete ID` brings it back.
    """
    if not yes and sys.stdin.isatty():
        click.confirm(str(say("Delete {name}?", name=name)), abort=True, err=True)
    async with service() as client:
        gone = await client.call(DeleteSchedule(name))
    answer(
        as_json(gone),
        say("Deleted {name}. To undo: duebell undelete {id}", name=gone.spec.name, id=gone.id),
    )


@command("undelete")
@click.argument("id")
async def undelete(id: str) -> None:
    """Bring back a deleted schedule, by the id that `delete` printed."""
    await perform(UndoDelete(id))


@command("regenerate", webhook)
@SCHEDULE
async def regenerate(name: str) -> None:
    """Give a webhook a new address. The old one stops working at once."""
    async with service() as client:
        await client.call(RegenerateWebhook(name))
        await present(client, await client.call(GetSchedule(name)))


async def next_second() -> None:
    """A trigger takes all mail of the second in which it starts, so a script lets that one pass."""
    await asyncio.sleep(1.01 - time.time() % 1)


async def perform(operation: Operation[Schedule]) -> None:
    async with service() as client:
        await present(client, await client.call(operation))


async def present(client: Client, schedule: Schedule, **more: object) -> None:
    """Prints one schedule, with its zone and its next three runs. `more` joins its JSON."""
    url = (await _urls(client, [schedule])).get(schedule.id)
    spec, due = schedule.spec, _next_runs(schedule)
    answer(
        as_json(schedule, url) | {"times": due, **more},
        spec.name,
        fields(
            (say("When"), schedule.description),
            (say("Zone"), spec.zone),
            (say("Walled in"), WALLED if schedule.walled else ""),
            (say("Next"), "\n".join(map(stamp, due))),
            (say("Address"), spec.source.url if isinstance(spec.source, Watch) else url),
            *((f.label, stamp(f.at.astimezone()) if f.at else f.value) for f in schedule.facts),
            (say("Status"), spoken(schedule.status)),
            (say("Last error"), schedule.error),
            (say("Runs as"), await _role_name(client, spec.role) if spec.role else None),
            *_action(spec),
            *_rules(spec),
            (say("Id"), schedule.id),
        ),
    )


def as_json(schedule: Schedule, url: str | None = None) -> dict[str, Any]:
    return {
        "id": schedule.id,
        "name": schedule.spec.name,
        "kind": schedule.spec.source.kind,
        "description": schedule.description,
        "enabled": schedule.enabled,
        "status": schedule.status,
        "next": schedule.next,
        "url": url,
        "error": schedule.error,
        "facts": schedule.facts,
        "preset": schedule.preset,
        **vars(schedule.spec),
    }


async def _role_name(client: Client, id: str) -> Words:
    names = {role.id: role.spec.name for role in await client.call(ListRoles())}
    return names.get(id) or say("A role that has left this space")


async def _urls(client: Client, schedules: list[Schedule]) -> dict[str, str]:
    wanted = any(isinstance(schedule.spec.source, Webhook) for schedule in schedules)
    return await client.call(WebhookUrls()) if wanted and client.scope is Scope.LOCAL else {}


def _next_runs(schedule: Schedule) -> list[datetime]:
    from services.cli.preview import coming
    from services.schedules.zones import zone_named

    if schedule.next is None:
        return []
    if schedule.status is Standing.PAUSED:
        return [schedule.next]
    zone = zone_named(schedule.spec.zone)
    return [schedule.next, *coming(schedule.spec.source, zone, schedule.next.astimezone(UTC), 2)]


def _action(spec: Spec) -> list[tuple[Text, Words | None]]:
    match spec.action:
        case Prompt(text, model, fast, context):
            return [
                (say("Prompt"), text),
                (say("Model"), model),
                (say("Fast tier"), say("Yes") if fast else None),
                (say("Context"), CONTEXT_NAMES[context]),
            ]
        case Command(line):
            return [(say("Command"), line)]
        case Reminder(text):
            return [(say("Reminder"), text)]
        case Check(target):
            return [(say("Check"), target)]


def grant_text(grant: Grant) -> str:
    return f"{GRANT_NAMES[grant.kind]}: {grant.value}"


def _gate(gate: Gate) -> str:
    limit = say("It may take {n} s", n=gate.timeout)
    return f"{gate.command}\n{GATE_NAMES[gate.mode]}\n{limit}"


def _rules(spec: Spec) -> list[tuple[Text, Words | None]]:
    late = say("Yes")
    if spec.late_limit:
        late = say("Up to {duration} late", duration=exact_duration(spec.late_limit))
    limits = (f"{LIMIT_NAMES[name]}: {limit}" for name, limit in vars(spec.budget).items() if limit)
    return [
        (say("Run if missed"), late if spec.run_if_missed else None),
        (say("Gate"), _gate(spec.gate) if spec.gate else None),
        (say("Mode"), MODE_NAMES[spec.mode] if spec.mode else None),
        (say("Limits"), "\n".join(limits)),
        (say("Grants"), "\n".join(map(grant_text, spec.grants))),
        (say("Tell me"), TELLING_NAMES[spec.telling]),
        (say("Channels"), ", ".join(spec.channels)),
        (say("Note"), spec.note),
    ]
