"""A schedule's own limits."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import flet as ft

from sync.api.schedules import Budget, Prompt
from sync.naming import LIMIT_NAMES
from sync.text import Text, say
from views import theme, words
from views.reactive import component
from views.schedules.editor.amounts import dollars, whole_number
from views.schedules.editor.editing import Editing
from views.schedules.editor.inputs import number_field
from views.state import app
from views.widgets.layout import Folded, card
from views.widgets.states import problem


@component
def BudgetForm(editing: Editing) -> ft.Control:
    own = editing.draft.spec.budget != Budget()
    return Folded(say("Budget"), lambda: _Limits(editing), opened=own)


@component
def _Limits(editing: Editing) -> ft.Control:
    spec, settings = editing.draft.spec, app().settings

    def limit(
        name: str, usual: Text | str, read: Callable[[str], Any] = whole_number
    ) -> ft.Control:
        return number_field(
            editing,
            LIMIT_NAMES[name],
            getattr(spec.budget, name),
            read,
            lambda value: {"budget": replace(editing.draft.spec.budget, **{name: value})},
            say("Blank is {value}.", value=usual),
        )

    limits = [limit("run_seconds", say("the usual limit"))]
    if isinstance(spec.action, Prompt):
        cost = words.money(settings.schedule_day_cost)
        limits = [
            limit("day_cost", cost, dollars),
            limit("day_tokens", f"{settings.schedule_day_tokens:,}"),
            limit("run_tokens", f"{settings.run_tokens:,}"),
            limit("run_steps", f"{settings.run_steps:,}"),
            limit("run_seconds", f"{settings.run_seconds:,}"),
        ]
    return card(*limits, problem(editing.error("budget")), gap=theme.L)
