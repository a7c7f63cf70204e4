"""What a device remembers between openings: its preferences, and each computer's last state."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypeVar

import sync.pushes  # noqa: F401  (it registers every kind of record, which reading needs)
from sync.api.approvals import Approval, CardState
from sync.api.chats import Chat, ChatKind, Message
from sync.api.computer import Summary
from sync.api.runs import Entry, Run
from sync.api.schedules import Schedule
from sync.api.updates import Update
from sync.data import Data, Record, dump, load
from sync.operation import Scope
from sync.platform import Storage
from sync.version import VERSION
from views.mirror import Mirror

D = TypeVar("D", bound=Data)

PREFERENCES = "preferences.json"
_KEPT = 60  # of each kind that comes in pages


class Preferences(Data):
    language: str | None = None  # None follows the device
    theme: Literal["system", "light", "dark"] = "system"


class LastState(Data):
    update: Update
    at: datetime
    scope: Scope | None
    version: str = VERSION


class Kept(NamedTuple):
    preferences: Preferences | None
    last: LastState | None


def state_name(address: str) -> str:
    return f"{address}.state.json"


async def read(storage: Storage, name: str, shape: type[D]) -> D | None:
    """None for what is missing or unreadable, since the app works without it."""
    text = await storage.read(name)
    try:
        value: D = load(json.loads(text or ""), shape)
    except Exception:
        return None
    return value


async def recall(storage: Storage, address: str) -> Kept:
    """All that the app opens on, for one computer."""
    return Kept(
        await read(storage, PREFERENCES, Preferences),
        await read(storage, state_name(address), LastState),
    )


async def write(storage: Storage, name: str, value: Data) -> None:
    await storage.write(name, json.dumps(dump(value)))


def surplus(mirror: Mirror) -> list[Record]:
    """The records that no first screen needs, and that a list can fetch again."""
    named = {id for one in mirror.all(Summary) for id in (*one.upcoming, *one.troubled)}

    def beyond(records: list[Any], order: Callable[[Any], Any], reverse: bool = True) -> list[Any]:
        return sorted(records, key=order, reverse=reverse)[_KEPT:]

    schedules = [one for one in mirror.all(Schedule) if one.id not in named and not one.preset]
    return [
        *mirror.all(Entry),
        *(card for card in mirror.all(Approval) if card.state is not CardState.OPEN),
        *beyond([run for run in mirror.all(Run) if run.status.final], lambda run: run.due),
        *beyond(mirror.all(Message), lambda message: message.created),
        *beyond([c for c in mirror.all(Chat) if c.kind is ChatKind.TALK], lambda c: c.updated),
        *beyond(schedules, lambda one: one.spec.name.casefold(), reverse=False),
    ]


def last_state(mirror: Mirror, at: datetime, scope: Scope | None) -> LastState:
    assert mirror.cursor
    left_out = {record.id for record in surplus(mirror)}
    held = (record for kind in Record.types.values() for record in mirror.all(kind))
    kept = tuple(record for record in held if record.id not in left_out)
    return LastState(Update(mirror.cursor, kept, fresh=True), at, scope)
