"""Cards, grants and the audit log."""

from dataclasses import replace
from typing import Any

import click

from services.cli.base import Group, ask, command, pages, service, turn_to, waiting
from services.cli.completion import SCHEDULE
from services.cli.editing import save
from services.cli.inputs import folder
from services.cli.options import one_of
from services.cli.printing import answer, fields, stamp, table
from services.cli.schedules import grant_text
from sync.api.approvals import AnswerCard, Approval, GetApproval, ListApprovals, ReadAudit
from sync.api.schedules import GetSchedule, Grant, GrantKind, Schedule
from sync.api.spaces import ListSpaces
from sync.naming import GRANT_NAMES
from sync.text import Refused, Why, say

_WIDE = [kind for kind in GrantKind if kind not in (GrantKind.OWN_COMMAND, GrantKind.EXACT)]

grants = Group(
    "grants",
    """List, add and revoke what a schedule may do unasked.

    \b
      duebell grants Repos
      duebell grants add Repos prefix "git log"
      duebell grants revoke Repos 2
    """,
    default="list",
)


@command("approvals")
async def approvals() -> None:
    """List the cards that wait for your answer."""
    async with service() as client:
        cards = await waiting(client, ListApprovals())
        several = len((await client.call(ListSpaces())).all) > 1
    texts = (card_text(card, space.name if several else "") for space, card in cards)
    text = "\n\n".join(texts) or say("Nothing is waiting for you.")
    answer([_as_json(card) | {"space": space.name} for space, card in cards], text)


@command("approve")
@click.argument("id")
@click.option("--always", is_flag=True, help="Also allow this exact action from now on.")
@click.option("--prefix", is_flag=True, help="Also allow commands that start the same way.")
@click.option("--grant", type=click.IntRange(1), metavar="N", help="Also take the card's offer N.")
async def approve(id: str, always: bool, prefix: bool, grant: int | None) -> None:
    """Approve a card.

    \b
      duebell approve ID
      duebell approve ID --always
      duebell approve ID --grant 2
    """
    async with service() as client:
        card = await turn_to(client, ListApprovals(), id) or await client.call(GetApproval(id))
        offers = card.offers[grant - 1 :] if grant else card.offers
        offer = next((o for o in offers if grant or not prefix or o.kind is GrantKind.PREFIX), None)
        if not (always or prefix or grant):
            offer = None
        elif offer is None:
            raise Refused(say("This card makes no such offer. Approve it without that option."))
        card = await client.call(AnswerCard(card.id, card.digest, approve=True, grant=offer))
    kept = [say("Always allowed: {grant}", grant=_grant_text(offer))] if offer else []
    answer(_as_json(card), say("Approved. {name} goes on.", name=card.name), *kept)


@command("deny")
@click.argument("id")
@click.option("--note", default="", metavar="TEXT", help="Tell the agent why, or what to do.")
async def deny(id: str, note: str) -> None:
    """Deny a card."""
    async with service() as client:
        card = await turn_to(client, ListApprovals(), id) or await client.call(GetApproval(id))
        card = await client.call(AnswerCard(card.id, card.digest, approve=False, note=note))
    answer(_as_json(card), say("Denied. The step was not taken."))


@command("list", grants)
@SCHEDULE
async def list_grants(name: str) -> None:
    """List a schedule's grants."""
    _show_grants(await ask(GetSchedule(name)))


@command("add", grants)
@SCHEDULE
@click.argument("kind", type=one_of(*_WIDE))
@click.argument("value")
async def add_grant(name: str, kind: str, value: str) -> None:
    """Allow a command prefix, a site, a folder to read, a tool or a recipient."""
    grant = Grant(GrantKind(kind), folder(value) if kind == GrantKind.FOLDER else value)
    async with service() as client:
        old = await client.call(GetSchedule(name))
        kept = tuple(dict.fromkeys((*old.spec.grants, grant)))
        _show_grants(await save(client, old, replace(old.spec, grants=kept)))


@command("revoke", grants)
@SCHEDULE
@click.argument("grant")
async def revoke_grant(name: str, grant: str) -> None:
    """Revoke a grant, by its number in the list or by its value."""
    async with service() as client:
        old = await client.call(GetSchedule(name))
        numbered = enumerate(old.spec.grants, 1)
        kept = tuple(held for n, held in numbered if grant not in (str(n), held.value))
        if kept == old.spec.grants:
            raise Refused(say("There is no such grant. See `duebell grants NAME`."), Why.NOT_FOUND)
        _show_grants(await save(client, old, replace(old.spec, grants=kept)))


@command("audit")
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True)
async def audit(limit: int) -> None:
    """Show who allowed what, when and from which device."""
    async with service() as client:
        lines = await pages(lambda before, size: client.call(ReadAudit(before, size)), limit)
    answer(
        lines,
        table(
            (say("Time"), say("Device"), say("Schedule"), say("What")),
            ((stamp(line.at.astimezone()), line.device, line.name, line.what) for line in lines),
            say("Nothing has been allowed or denied yet."),
        ),
    )


def card_text(card: Approval, space: str = "") -> str:
    """The whole action, and how to answer."""
    offers = (f"--grant {n}  {_grant_text(offer)}" for n, offer in enumerate(card.offers, 1))
    body = fields(
        *((detail.label, detail.value) for detail in card.details),
        (say("Space"), space),
        (say("Why it asks"), card.why),
        (say("Expires"), stamp(card.expires.astimezone())),
        (say("Answer"), f"duebell approve {card.id}\nduebell deny {card.id}"),
        (say("Always allow"), "\n".join(offers)),
    )
    return f"{say('{name} asks: {title}', name=card.name, title=card.title)}\n{body}"


def _as_json(card: Approval) -> dict[str, Any]:
    return vars(card) | {"schedule": card.name, "schedule_id": card.schedule}


def _grant_text(grant: Grant) -> str:
    exact = grant.kind is GrantKind.EXACT
    return str(say("this exact action")) if exact else grant_text(grant)


def _show_grants(schedule: Schedule) -> None:
    held = schedule.spec.grants
    answer(
        held,
        table(
            ("#", say("Kind"), say("Value")),
            ((str(n), GRANT_NAMES[grant.kind], grant.value) for n, grant in enumerate(held, 1)),
            say("{name} has no grants.", name=schedule.spec.name),
        ),
    )
