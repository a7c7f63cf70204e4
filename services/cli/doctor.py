"""`duebell doctor`: a health report that never starts the service."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import click

from services.cli.base import command
from services.cli.connection import connected
from services.cli.hosting import hosting
from services.cli.lifecycle import halt, running
from services.cli.printing import answer, fields, warn
from services.host import autostart, browsers, clickable, sandbox
from services.host.folders import Home
from sync.api.computer import NO_DESKTOP, GetComputer
from sync.api.devices import GetRemote, Remote
from sync.api.models import ListModels, ListOffered, Login, Model, Provider
from sync.client import Client
from sync.text import Refused, Text, Why, say

_MIB = 2**20
_LITTLE_SPACE = 200 * _MIB
_STOPPED = say(
    "Duebell is not running, so no schedule runs, and the model and the relay were not checked. "
    "Run `duebell start`."
)


@dataclass(frozen=True)
class Finding:
    check: str
    state: Literal["ok", "note", "fail"]
    detail: Text


@command("doctor")
@click.argument("backup", required=False, type=click.Path(True, dir_okay=False, path_type=Path))
@click.option("--restore", is_flag=True, help="Go back to BACKUP, or to the newest sound one.")
async def doctor(backup: Path | None, restore: bool) -> int:
    """Check this computer, or restore a backup. Exits 1 if nothing can be saved.

    \b
      duebell doctor
      duebell doctor --restore
    """
    home = Home.find()
    if restore:
        await _restore(home, backup)
        return 0
    if backup:
        raise Refused(say("To go back to that backup, add --restore."))
    if fault := home.fault():
        backups, findings = [], [Finding("folder", "fail", fault)]
    else:
        backups = hosting().backups(home)
        findings = [_folder(home), _database(home, backups), *await _service(home)]
    findings += _system(home)
    listed = "\n".join(map(str, backups)) or say("None yet. One is made daily.")
    failures = [finding for finding in findings if finding.state == "fail"]
    log = home.private / "duebell.log"
    answer(
        {"ok": not failures, "checks": findings, "backups": backups, "log": log},
        fields(
            *((f"{found.state:4}  {found.check}", found.detail) for found in findings),
            ("      backups", None if fault else listed),
            ("      log", str(log)),
        ),
    )
    for failure in failures:
        warn(failure.detail)
    return int(bool(failures))


async def _restore(home: Home, backup: Path | None) -> None:
    # Chosen first: a refusal leaves the service running, and stopping it may add a backup.
    if backup and not hosting().is_sound(backup):
        raise Refused(
            say(
                "{file} is damaged, or is no backup of Duebell's. Choose one from {folder}.",
                file=str(backup),
                folder=str(home.backups),
            )
        )
    if not (backup := backup or next(filter(hosting().is_sound, hosting().backups(home)), None)):
        raise Refused(
            say(
                "There is no sound backup in {folder}. Name a copy of your own, or start with no "
                "schedules: run `duebell stop`, and move that folder and {files} elsewhere.",
                folder=str(home.backups),
                files=f"{home.database}*",
            ),
            Why.NOT_FOUND,
        )
    await halt(home)
    used, kept = hosting().restore(home, backup)
    answer(
        {"restored": used, "kept": kept},
        say("Restored {backup}. The old database is in {kept}.", backup=str(used), kept=str(kept)),
        say("The service is stopped. Open the app, or run `duebell start`."),
    )


def _either(check: str, fine: object, good: Text, remedy: Text) -> Finding:
    return Finding(check, "ok", good) if fine else Finding(check, "note", remedy)


def _folder(home: Home) -> Finding:
    free = shutil.disk_usage(next(p for p in (home.root, *home.root.parents) if p.exists())).free
    return _either(
        "folder",
        free > _LITTLE_SPACE,
        say("{folder} has {n} MiB free.", folder=str(home.root), n=free // _MIB),
        say("Only {n} MiB are free. Make room, or runs cannot be saved.", n=free // _MIB),
    )


def _database(home: Home, backups: list[Path]) -> Finding:
    try:
        if hosting().is_sound(home.database):
            return Finding("database", "ok", say("The database is sound."))
    except Refused as fault:
        return Finding("database", "fail", fault.text)
    if not home.database.exists() and not backups:
        return Finding("database", "ok", say("There is no database yet. The first start makes it."))
    text = say("The database is damaged or missing. Run `duebell doctor --restore`.")
    return Finding("database", "fail", text)


async def _service(home: Home) -> list[Finding]:
    try:
        if not (status := await running(home)):
            return [Finding("service", "note", _STOPPED)]
        async with connected(home, start=False, local=True) as client:
            computer = await client.call(GetComputer())
            model, remote = await _model(client), await client.call(GetRemote())
    except Refused as error:
        return [Finding("service", "note", error.text)]
    # A missing desktop is the `notices` check's to report, unless only the service misses it.
    problems = [one for one in computer.problems if one != NO_DESKTOP or _notices().state == "ok"]
    return [
        Finding("service", "ok", say("It is running on port {port}.", port=status.port)),
        *(Finding("service", "note", problem) for problem in problems),
        model,
        _relay(remote),
    ]


async def _model(client: Client) -> Finding:
    model = next((one for one in await client.call(ListModels()) if one.default), None)
    if not model:
        text = say("Prompts and chats need a model. Run `duebell model find`.")
        return Finding("model", "note", text)
    if model.provider is Provider.OLLAMA and (lack := await _ollama_lacks(client, model)):
        return Finding("model", "note", lack)
    text = say("The default is {name}. `duebell model test` tries it.", name=model.name)
    return Finding("model", "ok", text)


async def _ollama_lacks(client: Client, model: Model) -> Text | None:
    """No other provider is asked: their lists need a key."""
    try:
        pulled = await client.call(ListOffered(Login(model.provider, model.url)))
    except Refused as error:
        return None if error.field == "key" else error.text
    if {model.name.lower(), f"{model.name.lower()}:latest"} & {*map(str.lower, pulled)}:
        return None
    return say("Ollama does not have {name}. Run `ollama pull {name}`.", name=model.name)


def _relay(remote: Remote) -> Finding:
    unset = say("A phone needs a relay. `duebell remote` lists the ways to get one.")
    waiting = say("The relay has not answered yet. Check its address with `duebell remote`.")
    return _either(
        "relay",
        remote.connected,
        say("Connected to {relay}.", relay=remote.relay or ""),
        remote.problem or (waiting if remote.relay else unset),
    )


def _sandbox() -> Finding:
    if fault := sandbox.fault():
        text = say("A command that you approve can reach all that you can. {why}", why=fault)
        return Finding("sandbox", "note", text)
    return Finding("sandbox", "ok", say("The agent's commands run in a sandbox."))


def _notices() -> Finding:
    if sys.platform == "linux" and clickable.abilities() is None:
        text = say(
            "No desktop was found to show notifications on. To be told elsewhere, run "
            "`duebell pair` or `duebell channel add`."
        )
        return Finding("notices", "note", text)
    return _either(
        "notices",
        sys.platform != "linux" or shutil.which("notify-send"),
        say("The desktop can show notifications."),
        say("Desktop notifications need notify-send. Install libnotify (Debian: libnotify-bin)."),
    )


def _keyring() -> Finding:
    import keyring

    return _either(
        "keyring",
        keyring.get_keyring().priority > 0,  # the stand-ins for "none" have 0 or less
        say("Keys and passwords go in the system keyring."),
        say(
            "No system keyring was found, so keys and passwords go in a file that only you can "
            "read. To have one, run GNOME Keyring or KWallet."
        ),
    )


def _system(home: Home) -> list[Finding]:
    browser = browsers.find() or ""
    return [
        _sandbox(),
        _notices(),
        _keyring(),
        _either("browser", browser, say("Found {path}.", path=browser), browsers.missing()),
        _either(
            "autostart",
            autostart.installed(home),
            say("Duebell starts when you sign in."),
            say("Duebell does not start when you sign in. Run `duebell service install`."),
        ),
    ]
