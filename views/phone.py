"""The phone app's start, in a browser's worker."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

import flet as ft

from sync import browser
from sync.state import LinkState, Status
from sync.text import say
from views import theme
from views.cache import Preferences
from views.companion import Companion, Dialled, Handset, dial
from views.web import head_start
from views.web.bridge import Bridge, PageError

_NAMES = ("iPhone", "iPad", "Android", "Macintosh", "Windows", "Linux")
_SETTLE_SECONDS = 3  # compiling waits until the first screen is surely drawn


class _Awake(NamedTuple):
    handset: Handset
    link: str | None  # for pairing
    dialled: Dialled | None


def run() -> None:
    bridge = Bridge()
    updates = _Updates(bridge)
    waking = asyncio.create_task(_wake(bridge, updates))

    async def dress(page: ft.Page) -> None:
        """Any later, Flutter would fade to the theme, and build the first screen at each step."""
        dialled = (await waking).dialled
        chosen = dialled.kept.preferences if dialled else None
        theme.dress(page, (chosen or Preferences()).theme)

    async def main(page: ft.Page) -> None:
        await _show(page, bridge, updates, await waking)

    ft.run(main, before_main=dress)


async def _wake(bridge: Bridge, updates: "_Updates") -> _Awake:
    """All that can be done before Flutter has loaded, and so before there is a page."""
    platform, device = await asyncio.gather(browser.platform(), bridge.call("device"))
    handset = Handset(
        platform,
        next((name for name in _NAMES if name in device["agent"]), "Browser"),
        device["language"],
        device["must_install"],
        updates.on_state,
        bridge.call,
        device["zone"],
    )
    link = None if device["computer"] else device["link"]
    return _Awake(handset, link, None if link else await dial(handset, device["computer"]))


async def _show(page: ft.Page, bridge: Bridge, updates: "_Updates", awake: _Awake) -> None:
    phone = Companion(page, awake.handset)
    if awake.dialled:
        phone.resume(awake.dialled)
    else:
        phone.start(awake.link)

    bridge.on("link", phone.start)
    bridge.on("open", lambda place: phone.switch(place["computer"], place["route"]))
    bridge.on("awake", lambda _: phone.redial())
    bridge.on("awake", lambda _: updates.look())
    bridge.on("updated", lambda _: page.run_task(updates.take, phone))
    await phone.drawn.wait()
    await bridge.call("shown")
    await asyncio.gather(bridge.listen(), updates.run(), _prepare_next_start(bridge, phone))


async def _prepare_next_start(bridge: Bridge, phone: Companion) -> None:
    while not phone.app:
        await asyncio.sleep(1)
    await asyncio.sleep(_SETTLE_SECONDS)
    await bridge.call("keep_storage")
    await head_start.prepare_next_start()


class _Updates:
    """A computer that was updated has restarted, so each new connection is a reason to look."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._due = asyncio.Event()
        self._status = Status.CONNECTING

    def on_state(self, state: LinkState) -> None:
        self._status = state.status
        if state.status in (Status.CONNECTED, Status.INCOMPATIBLE):
            self.look()

    def look(self) -> None:
        self._due.set()

    async def run(self) -> None:
        while await self._due.wait():
            self._due.clear()
            with suppress(PageError):  # offline
                await self._bridge.call("look_for_update")

    async def take(self, phone: Companion) -> None:
        """Starts the new version at once, unless that would end a pairing or lose some typing."""
        if not phone.app:
            return
        if self._status is Status.INCOMPATIBLE or not await self._bridge.call("touched"):
            await self._bridge.call("reload")
        else:
            phone.app.tell(
                say("Duebell was updated. The new version starts when you next open it.")
            )
