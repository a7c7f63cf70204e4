"""Roles, their teams and their boards."""

from dataclasses import replace
from typing import Any

import click

from services.cli.base import Group, ask, command, pages, service
from services.cli.options import given, one_of, together
from services.cli.printing import answer, brief, fields, spoken, table
from services.cli.schedules import as_json as schedule_json
from sync.api import roles as api
from sync.api.roles import TOOLSETS, Role, RoleSpec, RoleState, Stage, Task
from sync.api.schedules import ListSchedules
from sync.client import Client
from sync.text import Text, say

role = Group("role", "Named agents with their own instructions, tools and teams.", default="list")
board = Group("board", "A role's tasks: to do, doing and done.", default="list")

_NAME = click.argument("name")
_CLEARABLE = ("model", "leader", "day-tokens", "day-cost")
_options = together(
    click.option("--instructions", metavar="TEXT", help="Who it is, and how it works."),
    click.option("--duties", metavar="TEXT", help="What it reviews at each board check."),
    click.option(
        "--tools",
        metavar="A,B",
        help=f'All that it has, of {", ".join(TOOLSETS)} and mcp__SERVER; "" for none.',
    ),
    click.option("--model", metavar="NAME", help="In place of the default model."),
    click.option("--leader", metavar="ROLE", help="Make it a member of that role's team."),
    click.option("--day-tokens", type=int, help="Most tokens in a day."),
    click.option("--day-cost", type=float, help="Most US dollars in a day."),
    click.option("--board-check/--no-board-check", default=None, help="Check its board hourly."),
)


def _applied(spec: RoleSpec, tools: str | None, **chosen: Any) -> RoleSpec:
    keys = None if tools is None else tuple(tools.replace(",", " ").split())
    return given(spec, tools=keys, **chosen)


@command("add", role)
@_NAME
@_options
@click.option("--setup", is_flag=True, help="Skip its runs until `duebell role activate`.")
async def add(name: str, setup: bool, board_check: bool | None, **chosen: Any) -> None:
    """Make a role. Unless it has a leader, it gets an hourly board check, switched on.

    \b
      duebell role add Manager --instructions "You close the month." --tools read,mail
      duebell role add Bookkeeper --leader Manager --tools read,mail --day-cost 0.50
      duebell add Invoices "fridays at 9" --role Bookkeeper --prompt "Go through the invoices"

    Its tools are read, write and web unless you choose. When given work by its leader, a member
    has only the tools that both have.
    """
    state = RoleState.SETUP if setup else RoleState.ACTIVE
    new = api.AddRole(_applied(RoleSpec(name), **chosen), state, board_check is not False)
    async with service() as client:
        await _present(client, await client.call(new))


@command("edit", role)
@_NAME
@click.option("--name", "new_name", metavar="NAME", help="Rename it.")
@_options
@click.option("--clear", type=one_of(*_CLEARABLE), multiple=True, help="Put back a default.")
async def edit(
    name: str, new_name: str | None, board_check: bool | None, clear: tuple[str, ...], **chosen: Any
) -> None:
    """Change a role. What you leave out stays as it is."""
    emptied: dict[str, Any] = {what.replace("-", "_"): None for what in clear}
    async with service() as client:
        saved = await client.call(api.GetRole(name))
        spec = _applied(replace(saved.spec, **emptied), name=new_name, **chosen)
        if spec != saved.spec:
            saved = await client.call(api.EditRole(saved.id, saved.revision, spec))
        if board_check is not None:
            await client.call(api.SwitchBoardCheck(saved.id, board_check))
        await _present(client, saved)


@command("list", role)
async def list_roles() -> None:
    """List the roles."""
    found = await ask(api.ListRoles())
    names = {one.id: one.spec.name for one in found}
    rows = (
        (one.spec.name, one.state, names.get(one.spec.leader or "", ""), ", ".join(one.spec.tools))
        for one in found
    )
    headings = (say("Name"), say("Status"), say("Leader"), say("Tools"))
    empty = say("There are no roles. Make one with `duebell role add`.")
    answer(list(map(_as_json, found)), table(headings, rows, empty))


@command("show", role)
@_NAME
async def show(name: str) -> None:
    """Show a role, with its team and its schedules."""
    async with service() as client:
        await _present(client, await client.call(api.GetRole(name)))


@command("suspend", role)
@_NAME
async def suspend(name: str) -> None:
    """Have a role's runs skipped, with no notification. Its schedules stay on."""
    await _set_state(name, RoleState.SUSPENDED)


@command("activate", role)
@_NAME
async def activate(name: str) -> None:
    """Let a role's schedules run."""
    await _set_state(name, RoleState.ACTIVE)


@command("move", role)
@_NAME
@click.argument("to", metavar="SPACE")
async def move(name: str, to: str) -> None:
    """Move a role and its board to another space. Its schedules stay, and are skipped."""
    await ask(api.MoveRole(name, to))
    answer({"name": name, "space": to}, say("Moved {name} to {space}.", name=name, space=to))


@command("delete", role)
@_NAME
async def delete(name: str) -> None:
    """Delete a role, with its board and its board check."""
    gone = await ask(api.DeleteRole(name))
    answer(_as_json(gone), say("Deleted {name}.", name=gone.spec.name))


async def _set_state(name: str, state: RoleState) -> None:
    async with service() as client:
        await _present(client, await client.call(api.SetRoleState(name, state)))


async def _present(client: Client, shown: Role) -> None:
    spec, every = shown.spec, await client.call(api.ListRoles())
    leader = next((one.spec for one in every if one.id == spec.leader), None)
    members = [one.spec.name for one in every if one.spec.leader == shown.id]
    schedules = await pages(
        lambda after, size: client.call(ListSchedules("", after, size, role=shown.id))
    )
    listed = (f"{one.spec.name}: {one.description} ({spoken(one.status)})" for one in schedules)
    lacking = [key for key in spec.tools if leader and key not in leader.tools]
    answer(
        _as_json(shown) | {"members": members, "schedules": list(map(schedule_json, schedules))},
        spec.name,
        fields(
            (say("Status"), shown.state),
            (say("Instructions"), spec.instructions),
            (say("Standing duties"), spec.duties),
            (say("Tools"), ", ".join(spec.tools) or say("None")),
            (say("Model"), spec.model),
            (say("Tokens a day"), str(spec.day_tokens or "")),
            (say("US dollars a day"), str(spec.day_cost or "")),
            (say("Leader"), leader.name if leader else None),
            (say("Not in its leader's tasks"), ", ".join(lacking)),
            (say("Members"), ", ".join(members)),
            (say("Team schedules") if members else say("Schedules"), "\n".join(listed)),
            (say("Id"), shown.id),
        ),
    )


def _as_json(shown: Role) -> dict[str, Any]:
    return {"id": shown.id, "state": shown.state, **vars(shown.spec)}


@command("list", board)
@click.argument("name", metavar="ROLE")
async def list_tasks(name: str) -> None:
    """Show a role's board.

    \b
      duebell board Bookkeeper
      duebell board add Bookkeeper "Chase the March invoice"
      duebell board edit 3f2a9c1b7d40 --stage done
    """
    found = sorted(await ask(api.ReadBoard(name)), key=lambda task: list(Stage).index(task.stage))
    rows = ((task.stage, task.id, brief(task.text), brief(task.note, 40)) for task in found)
    headings = (say("Stage"), say("Id"), say("Task"), say("Note"))
    answer(found, table(headings, rows, say("The board is empty. Use `duebell board add`.")))


@command("add", board)
@click.argument("name", metavar="ROLE")
@click.argument("text", nargs=-1)
async def add_task(name: str, text: tuple[str, ...]) -> None:
    """Put a task on a role's board."""
    answer(task := await ask(api.AddTask(name, " ".join(text))), _line(task))


@command("edit", board)
@click.argument("id")
@click.option("--stage", type=one_of(*Stage))
@click.option("--text", metavar="TEXT")
@click.option("--note", metavar="TEXT")
async def edit_task(id: str, stage: str | None, text: str | None, note: str | None) -> None:
    """Move or reword a task."""
    task = await ask(api.EditTask(id, Stage(stage) if stage else None, text, note))
    answer(task, _line(task))


@command("delete", board)
@click.argument("id")
async def delete_task(id: str) -> None:
    """Take a task off its board."""
    answer(task := await ask(api.DeleteTask(id)), say("Deleted {name}.", name=brief(task.text)))


def _line(task: Task) -> Text:
    return say("{text}: {stage} (task {id})", text=brief(task.text), stage=task.stage, id=task.id)
