"""A phone's side of things: which computers it knows, which one it shows, and pairing."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

import flet as ft

from sync.client import Client
from sync.computers import KnownComputer, forget, known_computers
from sync.platform import Platform
from sync.state import LinkState
from sync.text import Refused, Text
from views import cache, language, theme
from views.app import show
from views.reactive import Cell
from views.state import App
from views.surroundings import Browser, Surroundings

_CHOSEN = "chosen-computer"


@dataclass(frozen=True)
class Handset:
    platform: Platform
    name: str  # as the computer will list it
    language: str
    must_install: bool = False  # what is paired here would be lost to the installed app
    on_state: Callable[[LinkState], None] | None = None
    ask_page: Callable[..., Awaitable[Any]] | None = None  # only the web app has a page
    zone: str | None = None  # IANA


@dataclass(frozen=True)
class Attempt:
    """A pairing that is under way, has failed, or must wait for the installed app."""

    link: str = field(default="", repr=False)
    code: str | None = None
    problem: Text | None = None


@dataclass(frozen=True)
class Dialled:
    """The computer that is about to be shown, and all the known ones."""

    client: Client
    kept: cache.Kept
    computers: tuple[KnownComputer, ...]


async def dial(handset: Handset, address: str | None = None) -> Dialled | None:
    """Calls that computer, or the one that was shown last. None if there is none to call.

    It needs no page, so it can go on while Flutter loads.
    """
    storage = handset.platform.storage
    if address:
        await storage.write(_CHOSEN, address)
    if not (computers := tuple(await known_computers(storage))):
        return None
    address = address or await storage.read(_CHOSEN)
    computer = next((one for one in computers if one.address == address), computers[0])
    kept = await cache.recall(storage, computer.address)
    client = Client(handset.platform, computer, on_state=handset.on_state)
    client.start()
    return Dialled(client, kept, computers)


class Companion:
    """Does one thing at a time: starting something ends whatever was under way."""

    def __init__(self, page: ft.Page, handset: Handset) -> None:
        self.page, self.handset = page, handset
        self.computers: Cell[tuple[KnownComputer, ...]] = Cell(())
        self.attempt: Cell[Attempt | None] = Cell(None)
        self.app: App | None = None
        self.drawn = asyncio.Event()
        self._storage = handset.platform.storage
        self._client: Client | None = None
        self._work: asyncio.Task[None] | None = None
        page.session.store.set("companion", self)

    def start(self, link: str | None = None) -> None:
        """Shows the computer that was shown last, or pairs with the one that made `link`."""
        self._do(self._pair(link) if link else self._open())

    def resume(self, dialled: Dialled) -> None:
        self._client = dialled.client
        self._do(self._show(dialled))

    def switch(self, address: str, route: str = "/") -> None:
        if self.app and self.app.client.computer.address == address:
            self.app.go(route)
        else:
            self._do(self._choose(address, route))

    def remove(self, computer: KnownComputer) -> None:
        self._do(self._remove(computer))

    def redial(self) -> None:
        if self._client:
            self._client.redial()

    def _do(self, work: Coroutine[Any, Any, None]) -> None:
        if self._work:
            self._work.cancel()
        self._work = asyncio.create_task(work)

    async def _leave(self) -> None:
        if self.app:
            self.app.close()
            # Or Flet would keep the parts that the next computer's screens have in common.
            self.page.render(ft.component(lambda: ft.Container()))
        client, self.app, self._client = self._client, None, None
        if client:
            await client.close()
        self.computers.set(tuple(await known_computers(self._storage)))

    async def _open(self, address: str | None = None) -> None:
        await self._leave()
        dialled = await dial(self.handset, address)
        await (self._show(dialled) if dialled else self._ask_to_pair(None))

    async def _show(self, dialled: Dialled) -> None:
        self._client, computer = dialled.client, dialled.client.computer
        self.computers.set(dialled.computers)

        async def unpair() -> None:
            self.remove(computer)

        browser = Browser(self.handset.ask_page, computer) if self.handset.ask_page else None
        surroundings = Surroundings(
            self._storage,
            self.handset.language,
            forget=unpair,
            browser=browser,
            zone_name=self.handset.zone,
        )
        self.app = await show(self.page, self._client, surroundings, dialled.kept)
        self._ready()

    async def _choose(self, address: str, route: str = "/") -> None:
        self._move_to(route)
        await self._open(address)

    async def _remove(self, computer: KnownComputer) -> None:
        await self._leave()
        await forget(self._storage, computer.address)
        if self.handset.ask_page:
            await self.handset.ask_page("push_stop", computer.address)
        await self._storage.remove(cache.state_name(computer.address))
        self._move_to("/")
        await self._open()

    def _move_to(self, route: str) -> None:
        if self.page.route != route:
            self.page.route = route
            self.page.run_task(self.page.push_route, route)

    async def _pair(self, link: str) -> None:
        from sync.pairing import Invitation, pair

        await self._leave()
        self._move_to("/")
        await self._ask_to_pair(Attempt(link))
        try:
            Invitation.parse(link)
            if self.handset.must_install:
                return
            computer = await pair(
                link,
                self.handset.platform,
                self.handset.name,
                lambda code: self.attempt.set(Attempt(link, code)),
            )
        except Refused as refusal:
            self.attempt.set(Attempt(problem=refusal.text))
        else:
            await self._choose(computer.address)

    async def _ask_to_pair(self, attempt: Attempt | None) -> None:
        from views.pairing import Pairing

        chosen = await cache.read(self._storage, cache.PREFERENCES, cache.Preferences)
        preferences = chosen or cache.Preferences()
        language.use(preferences.language or self.handset.language)
        theme.dress(self.page, preferences.theme)
        self.attempt.set(attempt)
        self.page.on_keyboard_event = self.page.on_app_lifecycle_state_change = None
        self.page.render(Pairing)
        self._ready()

    def _ready(self) -> None:
        self.page.on_route_change = lambda event: self._arrive(event.route)
        self.drawn.set()

    def _arrive(self, route: str) -> None:
        if link := link_in(route):
            self.start(link)
        elif self.app:
            self.app.arrive(route)


def link_in(route: str) -> str | None:
    """A native app is handed a deep link as a route."""
    return route if "/pair/" in route else None


def companion() -> Companion | None:
    """None on a desktop."""
    found: Companion | None = ft.context.page.session.store.get("companion")
    return found
