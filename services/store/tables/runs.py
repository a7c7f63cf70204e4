"""Runs, their transcripts and cards, and what they spend."""

from datetime import date, datetime
from typing import Any, ClassVar

from sqlalchemy import Index
from sqlmodel import Field

from services.store.tables.base import Row, as_json, moment
from sync.api.approvals import Approval, AuditLine, CardState, Detail
from sync.api.runs import Cause, Delivery, Entry, EntryKind, Run, RunStatus, StepState, Usage
from sync.api.schedules import Grant
from sync.api.work import Go
from sync.text import Text


class RunRow(Row, table=True):
    __tablename__ = "runs"
    __table_args__ = (
        Index("runs_by_key", "schedule", "key", unique=True),
        Index("runs_by_schedule", "schedule", "due"),
        Index("runs_by_status", "status", "due"),
        Index("runs_by_time", "due"),
    )
    mirrored: ClassVar[bool] = True

    schedule: str | None = None
    key: str | None = None  # the due time or delivery id; None for Run now and chats
    name: str
    status: RunStatus = RunStatus.QUEUED
    cause: Cause
    due: datetime = moment()
    started: datetime | None = moment(default=None)
    finished: datetime | None = moment(default=None)
    seconds: float = 0
    output: str = ""
    output_cut: bool = False
    reason: Text | None = as_json(Text, default=None)
    notes: tuple[Text, ...] = as_json(tuple[Text, ...], default=())
    count: int = 1
    last_due: datetime | None = moment(default=None)
    usage: Usage = as_json(Usage, default=Usage())
    failed_steps: int = 0
    delivery: Delivery = Delivery.NONE
    dry: bool = False
    chat: str | None = None
    parent: str | None = None
    role: str | None = None
    root: str | None = Field(default=None, index=True)
    delegating: bool = False
    depth: int = 0  # how many wake-ups led to it
    resumes: int = 0  # how often it went on after being cut off
    outside: bool = False
    private: bool = False
    from_event: bool = False
    walled: bool = False  # a limited device has steered it
    notes_only: bool = False  # it may read notes and past chats, and do nothing else

    def record(self) -> Run:
        return self._as(Run)


class WorkRow(Row, table=True):
    """The bulky side of a run, kept apart so that history stays quick to list."""

    __tablename__ = "work"

    run: str = Field(unique=True, foreign_key="runs.id", ondelete="CASCADE")
    input: str = ""  # an event's data
    prompt: str | None = None  # a chat's turn or a wake-up, in place of the schedule's prompt
    words: str = ""  # what the user wrote, of all that the model is given
    links: tuple[str, ...] = as_json(tuple[str, ...], default=())
    gate_output: str | None = None  # set once the gate has let the run through
    gate_seen: str | None = None
    conversation: str | None = None
    memory_revision: int = 0  # of the conversation that it went on from
    begun: bool = False  # the model has been given the prompt
    output: str = ""  # whole, where the run's own is cut


class SpentKeyRow(Row, table=True):
    """The key of an event whose run was trimmed from history."""

    __tablename__ = "spent_keys"
    __table_args__ = (Index("spent_keys_by_key", "schedule", "key", unique=True),)

    schedule: str
    key: str


class EntryRow(Row, table=True):
    """A transcript's line. Steps are also the ledger that keeps each call to one execution."""

    __tablename__ = "entries"
    __table_args__ = (Index("entries_by_call", "run", "call", unique=True),)
    mirrored: ClassVar[bool] = True

    run: str = Field(foreign_key="runs.id", ondelete="CASCADE")
    at: datetime = moment()
    kind: EntryKind
    text: str = ""
    call: str | None = None
    tool: str | None = None
    arguments: dict[str, Any] = as_json(dict[str, Any], default_factory=dict)
    state: StepState | None = None
    note: Text | None = as_json(Text, default=None)
    # Frozen when the step is decided: what its arguments came to mean, and how it runs.
    resolved: dict[str, Any] = as_json(dict[str, Any], default_factory=dict)
    go: Go | None = as_json(Go, default=None)

    def record(self) -> Entry:
        return self._as(Entry)


class CardRow(Row, table=True):
    """Nobody sees a card before its run is saved, so a crash cannot take back a shown one."""

    __tablename__ = "cards"
    mirrored: ClassVar[bool] = True

    run: str = Field(index=True, foreign_key="runs.id", ondelete="CASCADE")
    entry: str
    schedule: str | None = None
    name: str
    chat: str | None = None
    tool: str
    arguments: dict[str, Any] = as_json(dict[str, Any])
    title: Text = as_json(Text)
    details: tuple[Detail, ...] = as_json(tuple[Detail, ...])
    why: Text = as_json(Text)
    digest: str = ""
    created: datetime = moment()
    expires: datetime = moment()  # the question, and once approved, the OK
    state: CardState | None = Field(default=None, index=True)  # None: not shown yet
    offers: tuple[Grant, ...] = as_json(tuple[Grant, ...], default=())
    always_asks: bool = False
    beyond_space: bool = False  # a limited device cannot approve it
    answered_by: str | None = None
    picture: bool = False

    def view(self) -> Approval:
        return self._as(Approval)

    def record(self) -> Approval | None:
        return self.view() if self.state else None


class AuditRow(Row, table=True):
    __tablename__ = "audit"

    at: datetime = moment()
    device: str
    name: str
    what: Text = as_json(Text)

    def line(self) -> AuditLine:
        return AuditLine(self.id, self.at, self.device, self.name, self.what)


class SpendRow(Row, table=True):
    """One day's spending of one schedule (or of chats), which trimming history cannot undo."""

    __tablename__ = "spending"
    __table_args__ = (Index("spending_by_day", "day", "spender"),)

    day: date
    spender: str
    roles: str = ""  # the ids of the role that spent it, and of those who delegated to it
    tokens: int = 0
    cost: float = 0
