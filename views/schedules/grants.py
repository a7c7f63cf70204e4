"""What a schedule may do without asking: listed, revoked and added."""

from collections.abc import Callable
from typing import NamedTuple

import flet as ft

from sync.api.schedules import EditSchedule, Grant, GrantKind, Prompt, Spec
from sync.naming import GRANT_NAMES
from sync.text import Text, say
from views import theme
from views.reactive import component, use_cell
from views.state import app
from views.widgets.buttons import Handler, button, buttons, icon_button, nothing
from views.widgets.fields import Field, dropdown
from views.widgets.layout import card, group, row, section
from views.widgets.states import problem


class _Kind(NamedTuple):
    icon: ft.IconData
    example: str | None = None  # None: only a card, or saving a command, grants it


_KINDS = {
    GrantKind.FOLDER: _Kind(ft.Icons.FOLDER_OUTLINED, "~/Documents"),
    GrantKind.SITE: _Kind(ft.Icons.PUBLIC_ROUNDED, "example.com"),
    GrantKind.PREFIX: _Kind(ft.Icons.TERMINAL, "git log"),
    GrantKind.RECIPIENT: _Kind(ft.Icons.SEND_OUTLINED, "me@example.com"),
    GrantKind.TOOL: _Kind(ft.Icons.EXTENSION_OUTLINED, ""),
    GrantKind.EXACT: _Kind(ft.Icons.CHECK_ROUNDED),
    GrantKind.OWN_COMMAND: _Kind(ft.Icons.TERMINAL),
}

Save = Callable[[tuple[Grant, ...], Handler], object]  # the new grants, and what follows success


def takes_grants(spec: Spec) -> bool:
    """Only the agent's steps are ever asked about, beside the schedule's own commands."""
    return isinstance(spec.action, Prompt) or bool(spec.grants)


@component
def Grants(grants: tuple[Grant, ...], save: Save, error: Text | None) -> ft.Control:
    adding, may = use_cell(False), app().may(EditSchedule)

    def listed(grant: Grant) -> ft.Control:
        kind, rest = _KINDS[grant.kind], tuple(one for one in grants if one != grant)
        name, icon = say("Revoke {what}", what=grant.value), ft.Icons.CLOSE_ROUNDED
        revoke = icon_button(icon, name, lambda: save(rest, lambda: None)) if may else None
        what = GRANT_NAMES[grant.kind]
        return row(grant.value, what, icon=kind.icon, color=theme.MUTED, trailing=revoke)

    def close() -> None:
        adding.set(False)

    offer = row(
        say("Allow a folder, a site or more"),
        icon=ft.Icons.ADD_ROUNDED,
        on_click=lambda: adding.set(True),
    )
    form = Adding(lambda grant: save((*grants, grant), close), close, error)
    return section(
        say("Allowed without asking"),
        group(*map(listed, grants), offer if may and not adding.get() else None),
        form if adding.get() else problem(error) or nothing(),
        note=say("Always allow on a card adds to this list. Paying and booking always ask."),
    )


@component
def Adding(add: Callable[[Grant], object], cancel: Handler, error: Text | None) -> ft.Control:
    kind, value = use_cell(GrantKind.FOLDER), use_cell("")
    kinds = {key: GRANT_NAMES[key] for key, one in _KINDS.items() if one.example is not None}

    def submit() -> None:
        add(Grant(kind.peek(), value.peek().strip()))

    return card(
        dropdown(say("It may"), kind.get(), kinds, kind.set),
        Field(
            say("Which one"),
            value.get(),
            value.set,
            hint=_KINDS[kind.get()].example,
            error=error,
            on_submit=submit,
            autofocus=True,
            autocorrect=False,
        ),
        buttons(button(say("Cancel"), cancel, "plain"), button(say("Allow"), submit), end=True),
    )
