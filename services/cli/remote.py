"""Choosing the relay that devices come through."""

import os
import sys
from contextlib import suppress
from dataclasses import replace

import click

from services.cli.base import ask, command
from services.cli.decoding import decoded
from services.cli.inputs import agrees
from services.cli.printing import answer, warn
from sync.addresses import app_url, host_of, relay_url
from sync.api.devices import (
    LASTING_ADDRESS,
    SERVER_COMMAND,
    CheckApp,
    FindRoads,
    GetRemote,
    Remote,
    SetRemote,
    UseTailscale,
)
from sync.text import Refused, Text, Why, say


@command("remote")
@click.argument("url", required=False)
@click.option("--app", metavar="URL", help="Where the phone app is served. Default: the relay.")
@click.option("--trust", metavar="HOST", help="Confirm the app's host without being asked.")
@click.option("--yes", is_flag=True, help="Trust the app's host, whichever it is.")
@click.option(
    "--token-env",
    metavar="VAR",
    default="DUEBELL_RELAY_TOKEN",
    show_default=True,
    help="The variable that holds a private relay's token.",
)
@click.option("--tailscale", is_flag=True, help="No server: set up Tailscale Serve.")
@click.option("--tunnel", is_flag=True, help="No server: URL is a tunnel to this computer.")
@click.option("--off", is_flag=True, help="Stop using a relay.")
async def remote(
    url: str | None,
    app: str | None,
    trust: str | None,
    yes: bool,
    token_env: str,
    tailscale: bool,
    tunnel: bool,
    off: bool,
) -> None:
    """Show or choose the relay that devices reach this computer through.

    \b
    duebell remote --tailscale
    duebell remote https://home.example.org --tunnel
    duebell remote wss://relay.example.org
    duebell remote wss://relay.example.org --app https://app.example.org
    duebell remote --off
    """
    if off or (url or "").lower() == "off":
        state = await ask(SetRemote(None))
    elif tailscale:
        if not (host := (roads := await ask(FindRoads())).tailscale_host or ""):
            assert roads.tailscale_problem
            raise Refused(roads.tailscale_problem, Why.UNAVAILABLE)
        state = await _set_remote(UseTailscale(host if yes else trust), host)
    elif tunnel and url is None:
        port = (await ask(FindRoads())).port
        answer({"port": port}, _tunnel_steps(port), LASTING_ADDRESS)
        return
    elif url is not None:
        host = host_of(app_url(app or relay_url(url)))
        token = decoded(os.environ.get(token_env, ""), token_env) or None
        choice = SetRemote(url, app, host if yes else trust, token, tunnel)
        state = await _set_remote(choice, host)
    elif app:
        raise Refused(say("Give the relay's address too: duebell remote URL --app URL."))
    else:
        state = await ask(GetRemote())
        with suppress(Refused):  # only the computer itself can look
            state = await ask(CheckApp())
    answer(state, *_remote_lines(state), *([LASTING_ADDRESS] if state.embedded else []))
    if state.warning:
        warn(state.warning)


def _tunnel_steps(port: int) -> Text:
    return say(
        "Point an HTTPS tunnel at {target}, then run `duebell remote URL --tunnel`.",
        target=f"http://127.0.0.1:{port}",
    )


async def _set_remote(choice: SetRemote | UseTailscale, host: str) -> Remote:
    try:
        return await ask(choice)
    except Refused as refusal:
        if refusal.field != "trusted_host":
            raise
        if not sys.stdin.isatty():
            text = say("{reason} Add --trust {host}.", reason=refusal.text, host=host)
            raise Refused(text) from None
        warn(refusal.text)
    if not await agrees(say("Trust {host}?", host=host)):
        raise Refused(say("Nothing was changed. Use --app to name a host that you trust."))
    return await ask(replace(choice, trusted_host=host))


def _remote_lines(state: Remote) -> list[Text]:
    if not state.relay or not state.app:
        return [
            say("No relay is set. Choose one with `duebell remote URL`."),
            say("With no server, use `duebell remote --tailscale` or `duebell remote --tunnel`."),
            say("On a server of your own, start one with: {command}", command=SERVER_COMMAND),
        ]
    where = say(
        "The relay is {relay}, and the phone app is at {app}.", relay=state.relay, app=state.app
    )
    if state.connected:
        return [where, say("It is connected. Add a device with `duebell pair`.")]
    return [where, state.problem or say("It is connecting.")]
