"""Keeps an open app in step with its computer, and its offline copy fresh."""

import asyncio
from contextlib import suppress

from sync.api.chats import Author, Message
from sync.api.computer import GetSummary
from sync.api.runs import Entry, Run
from sync.api.spaces import Spaces
from sync.api.updates import Typing, Update
from sync.operation import Scope
from sync.state import LinkState, Status
from sync.text import Refused, Why
from sync.version import VERSION
from views import cache, routes
from views.state import App

_SAVE_EVERY = 5  # seconds, while records change
_NOTE_EVERY = 60  # seconds, so that the copy's age is right even when nothing changes


def restore(app: App, kept: cache.Kept) -> None:
    if kept.preferences:
        app.preferences.set(kept.preferences)
    app.client.space = routes.parameters(app.route.peek()).get("space", app.client.space)
    _show_copy(app, kept.last)


def _show_copy(app: App, last: cache.LastState | None) -> None:
    """The copy is of the space that was last open, which is also where the app opens."""
    if not last or last.version != VERSION:
        return
    space = next((one.here for one in last.update.records if isinstance(one, Spaces)), None)
    if app.client.space in (None, space):
        app.client.space = space
        app.mirror.apply(last.update)
        app.heard.set(last.at)
        app.scope.set(last.scope)


def start(app: App) -> None:
    """The client calls back from outside the page's context, so states cross by a queue."""
    states: asyncio.Queue[LinkState] = asyncio.Queue()
    earlier = app.client.on_state

    def relay(state: LinkState) -> None:
        states.put_nowait(state)
        if earlier:
            earlier(state)

    app.client.on_state = relay
    states.put_nowait(app.client.state)
    changed = asyncio.Event()
    app.spawn(_track_link(app, states))
    following = app.spawn(_follow(app, changed, app.scope.peek()))

    async def follow_anew() -> None:
        if not app.online:
            storage = app.surroundings.storage
            _show_copy(app, await cache.read(storage, _name(app), cache.LastState))
        await _follow(app, changed, app.scope.peek())

    def moved() -> None:
        nonlocal following
        following.cancel()
        following = app.spawn(follow_anew())

    app.on_move = moved
    app.spawn(_keep_copy(app, changed))


async def discard_copy(app: App) -> None:
    app.current.set(False)
    await app.surroundings.storage.remove(_name(app))


def _name(app: App) -> str:
    return cache.state_name(app.client.computer.address)


async def _track_link(app: App, states: asyncio.Queue[LinkState]) -> None:
    while True:
        state = await states.get()
        if app.online:
            app.heard.set(app.now())
        app.link.set(state)
        app.scope.set(app.client.scope or app.scope.peek())
        if state.status is Status.REVOKED:
            await discard_copy(app)


async def _follow(app: App, changed: asyncio.Event, remembered: Scope | None) -> None:
    while app.client.scope is None:
        await app.client.settled()
        await asyncio.sleep(0 if app.client.scope else 0.5)
    # What another scope was shown is not what this one may see.
    same = (
        app.spaces and remembered == app.client.scope and app.spaces.limited == app.client.limited
    )
    cursor = app.mirror.cursor if same else None
    try:
        if cursor:
            app.spawn(_refresh_summary(app))
        async for news in app.client.follow(cursor):
            hear(app, news)
            if isinstance(news, Update):
                changed.set()
    except Refused as refusal:
        if refusal.why is Why.NOT_FOUND and app.client.space:  # deleted, or no longer this device's
            await discard_copy(app)
            app.enter(None)


async def _refresh_summary(app: App) -> None:
    """Today's figures change at midnight, with no event."""
    with suppress(Refused):
        await app.call(GetSummary())


def hear(app: App, news: Update | Typing) -> None:
    if isinstance(news, Typing):
        cell = app.typing(news.run)
        cell.set(cell.peek()[: news.offset] + news.text)
        return
    app.mirror.apply(news)
    app.current.set(True)
    for record in news.records:
        match record:
            case Spaces():
                app.client.space = record.here
            case Run(id=run) if record.status.final:
                app.clear_typing(run, ended=True)
            case Entry(run=run) | Message(run=str(run), author=Author.AGENT):
                app.clear_typing(run)


async def _keep_copy(app: App, changed: asyncio.Event) -> None:
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(changed.wait(), _NOTE_EVERY)
        changed.clear()
        if app.online and app.current.peek():
            if len(surplus := cache.surplus(app.mirror)) > 2000:
                app.mirror.drop_unwatched(surplus)
            last = cache.last_state(app.mirror, app.now(), app.scope.peek())
            await cache.write(app.surroundings.storage, _name(app), last)
        await asyncio.sleep(_SAVE_EVERY)
