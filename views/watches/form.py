"""The editor's form for a page watch, with what the page shows now."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

import flet as ft

from sync.api.schedules import Condition, Prompt, Reminder, Wanted, Watch
from sync.api.watches import JUST_TELL, Reading, State, TryWatch
from sync.naming import exact_duration
from sync.text import Text, say
from views import theme
from views.calls import use_action
from views.reactive import Cell, component, use_cell
from views.schedules.editor.amounts import DAY, HOUR, MINUTE, whole_number
from views.schedules.editor.editing import Editing
from views.schedules.editor.inputs import number_field
from views.state import app
from views.watches.controls import verdict
from views.widgets.buttons import button, buttons, nothing
from views.widgets.fields import Field, chips, dropdown, switch_row
from views.widgets.layout import card, group, stack
from views.widgets.states import notice, problem
from views.widgets.text import caption, code, when

BLANK = Watch("", Condition(Wanted.APPEARS, ""))
_WANTED = {
    Wanted.APPEARS: say("Text appears"),
    Wanted.GONE: say("Text is gone"),
    Wanted.ABOVE: say("Number above"),
    Wanted.BELOW: say("Number below"),
}
_NUMBERS = (Wanted.ABOVE, Wanted.BELOW)
_PACES = (5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 6 * HOUR, DAY)
_LIVES: dict[int | None, Text] = {
    1: say("In a day"),
    3: say("In 3 days"),
    7: say("In a week"),
    14: say("In 2 weeks"),
}
_LOOKS = {
    State.MET: (theme.GOOD, ft.Icons.CHECK_CIRCLE_ROUNDED),
    State.NOT_MET: (theme.ACCENT, ft.Icons.VISIBILITY_ROUNDED),
    State.UNREADABLE: (theme.WARN, ft.Icons.WARNING_ROUNDED),
}


@component
def WatchForm(editing: Editing) -> ft.Control:
    watch = editing.source(BLANK)

    def arrive() -> None:
        if editing.draft.spec.action in (Prompt(""), Reminder("")):
            editing.put(action=JUST_TELL)

    def leave() -> None:
        spec = editing.draft.spec
        if spec.action == JUST_TELL and not isinstance(spec.source, Watch):
            editing.put(action=Reminder(""))

    ft.use_effect(arrive, [], cleanup=leave)

    def change(**fields: Any) -> None:
        editing.change(source=replace(editing.source(BLANK), **fields))

    return stack(
        card(*_condition(editing, watch), _Trial(editing, watch, editing.held), gap=theme.L),
        card(*_limits(editing, watch), gap=theme.L),
        group(
            switch_row(
                say("In Duebell's browser"),
                watch.in_browser,
                lambda on: change(in_browser=on),
                say("For a page that is built by scripts, or is behind a sign-in."),
            ),
            switch_row(
                say("Prepare the booking"),
                watch.prepare,
                lambda on: change(prepare=on),
                say("At the find, the agent gathers details from your notes and past chats."),
            ),
        ),
    )


def _condition(editing: Editing, watch: Watch) -> list[ft.Control]:
    def edited(**fields: Any) -> Watch:
        now = editing.source(BLANK)
        if "url" in fields:
            return replace(now, **fields)
        return replace(now, condition=replace(now.condition, **fields))

    def field(name: str, label: Text, value: str, **more: Any) -> ft.Control:
        return Field(
            label,
            value,
            lambda text: editing.typing(source=edited(**{name: text})),
            error=editing.error(name),
            on_done=editing.leave,
            autocorrect=False,
            **more,
        )

    def want(wanted: Wanted) -> None:
        near = editing.source(BLANK).condition.near if wanted in _NUMBERS else ""
        editing.change(source=edited(wanted=wanted, near=near))

    condition = watch.condition
    numeric = condition.wanted in _NUMBERS
    label = field("near", say("Words beside the number"), condition.near, hint=say("Price"))
    return [
        field("url", say("Address of the page"), watch.url, keyboard_type=ft.KeyboardType.URL),
        chips(lambda wanted: wanted is condition.wanted, _WANTED, want),
        field("value", say("Number") if numeric else say("Text"), condition.value),
        label if numeric else nothing(),
        field("selector", say("CSS selector (optional)"), condition.selector, hint="#price"),
    ]


def _limits(editing: Editing, watch: Watch) -> list[ft.Control]:
    def changed(**fields: Any) -> Watch:
        return replace(editing.source(BLANK), **fields)

    def end_in(days: int | None) -> None:
        if days != 0:
            until = app().now() + timedelta(days=days) if days else None
            editing.change(source=changed(until=until))

    paces = {seconds: exact_duration(seconds) for seconds in sorted({*_PACES, watch.seconds})}
    longest = say("When its checks are used") if watch.checks else say("In 30 days")
    ends: dict[int | None, Text] = {0: when(watch.until)} if watch.until else {}
    ends |= {**_LIVES, None: longest}
    return [
        dropdown(
            say("Check every"),
            watch.seconds,
            paces,
            lambda seconds: editing.change(source=changed(seconds=seconds)),
        ),
        dropdown(
            say("Ends"), 0 if watch.until else None, ends, end_in, error=editing.error("until")
        ),
        number_field(
            editing,
            say("Most checks (optional)"),
            watch.checks,
            whole_number,
            lambda checks: {"source": changed(checks=checks)},
            say("The first find ends it in any case."),
        ),
    ]


@component
def _Trial(editing: Editing, watch: Watch, typing: bool) -> ft.Control:
    """A new watch reads its page once it is filled in. A saved one is read by being saved."""
    asked = Watch(watch.url, watch.condition, in_browser=watch.in_browser)
    tried: Cell[Watch | None] = use_cell(None)
    result: Cell[tuple[Watch, Reading] | None] = use_cell(None)
    action = use_action("")
    whole = bool(watch.url.strip() and watch.condition.value.strip())

    def read() -> None:
        tried.set(asked)
        action.run(TryWatch(asked), lambda reading: result.set((asked, reading)))

    def read_by_itself() -> None:
        if whole and not typing and not editing.draft.stored and tried.peek() != asked:
            read()

    ft.use_effect(read_by_itself, [asked, typing])
    latest = result.get()
    reading = latest[1] if latest and latest[0] == asked and not action.busy else None
    again = button(say("Read the page now"), read, busy=action.busy, disabled=not whole)
    return stack(
        problem(action.error()) if tried.get() == asked else None,
        _shown(reading) if reading else None,
        buttons(again),
    )


def _shown(reading: Reading) -> ft.Control:
    words = stack(caption(say("The page shows")), code(reading.shown), gap=theme.XS)
    told = stack(notice(verdict(reading), *_LOOKS[reading.state]), words if reading.shown else None)
    return ft.Semantics(content=told, live_region=True, container=True)
