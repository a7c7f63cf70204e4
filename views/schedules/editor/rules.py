"""The small rules: Run if missed, the zone, the approval mode and the grants."""

import flet as ft

from sync.api.schedules import Grant, Mode
from sync.naming import exact_duration
from sync.text import Text, say
from views import theme, words
from views.reactive import component
from views.schedules.choosing import choose_from, choose_zone, chosen_row
from views.schedules.editor.amounts import DAY, HOUR, MINUTE
from views.schedules.editor.editing import Editing
from views.schedules.grants import Grants
from views.settings.safety import MODES
from views.widgets.buttons import Handler
from views.widgets.fields import choice_rows, switch_row
from views.widgets.layout import group, section, stack
from views.widgets.states import problem

_LATENESS = (15 * MINUTE, HOUR, 4 * HOUR, 12 * HOUR, DAY)
_MODES: dict[Mode | None, tuple[Text, Text | None]] = {**MODES, None: (say("As in Settings"), None)}


@component
def MissedForm(editing: Editing) -> ft.Control:
    spec, name = editing.draft.spec, say("How late it may run")
    limits: dict[int | None, Text] = {None: say("However late")}
    for seconds in sorted({*_LATENESS, spec.late_limit or DAY}):
        limits[seconds] = say("Up to {duration} late", duration=exact_duration(seconds))

    def choose() -> None:
        choose_from(name, spec.late_limit, limits, lambda one: editing.change(late_limit=one))

    return group(
        switch_row(
            say("Run if missed"),
            spec.run_if_missed,
            lambda on: editing.change(run_if_missed=on),
            say("If the computer was asleep or off, run once when it is back."),
        ),
        chosen_row(name, limits[spec.late_limit], ft.Icons.MORE_TIME_ROUNDED, choose)
        if spec.run_if_missed
        else None,
    )


@component
def ZoneForm(editing: Editing) -> ft.Control:
    def choose() -> None:
        choose_zone(lambda zone: editing.change(zone=zone))

    zone = words.zone(editing.draft.spec.zone)
    row = chosen_row(say("Time zone"), zone, ft.Icons.PUBLIC_ROUNDED, choose)
    return stack(group(row), problem(editing.error("zone")), gap=theme.S)


@component
def ModeForm(editing: Editing) -> ft.Control:
    rows = choice_rows(editing.draft.spec.mode, _MODES, lambda mode: editing.change(mode=mode))
    return section(say("Approval mode"), rows)


@component
def GrantsForm(editing: Editing) -> ft.Control:
    def save(grants: tuple[Grant, ...], done: Handler) -> None:
        editing.change(grants=tuple(dict.fromkeys(grants)))
        done()

    return Grants(editing.draft.spec.grants, save, editing.error("grants"))
