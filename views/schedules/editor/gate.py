"""The gate: a quick command that decides whether the action runs."""

from dataclasses import replace

import flet as ft

from sync.api.schedules import Gate
from sync.naming import GATE_NAMES
from sync.text import say
from views.reactive import component, use_cell
from views.schedules.editor.amounts import whole_number
from views.schedules.editor.editing import Editing
from views.schedules.editor.inputs import command_field, number_field
from views.widgets.fields import chips
from views.widgets.layout import card, section


@component
def GateForm(editing: Editing) -> ft.Control:
    last = use_cell(Gate(""))  # keeps its options while the command is retyped
    gate = editing.draft.spec.gate

    def now() -> Gate:
        return editing.draft.spec.gate or last.peek()

    def typed(command: str) -> None:
        last.set(replace(now(), command=command))
        editing.typing(gate=last.peek() if command.strip() else None)

    command = command_field(
        editing,
        say("Gate command"),
        gate.command if gate else "",
        typed,
        error=editing.error("gate"),
        note=say("A quick command that runs first. With nothing new, the rest is left out."),
    )
    options = gate and (
        chips(
            lambda mode: mode == gate.mode,
            GATE_NAMES,
            lambda mode: editing.change(gate=replace(now(), mode=mode)),
        ),
        number_field(
            editing,
            say("Seconds for the gate"),
            gate.timeout,
            whole_number,
            lambda seconds: {"gate": replace(now(), timeout=seconds or Gate.timeout)},
            say("Blank is {value}.", value=Gate.timeout),
        ),
    )
    return section(say("Gate"), card(command, *(options or ())))
