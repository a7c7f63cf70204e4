"""Opens the app on a page."""

import asyncio
from contextlib import suppress

import flet as ft

from sync.api.schedules import AddSchedule, NamePresets
from sync.client import Client
from sync.operation import Scope
from sync.text import Refused, say
from views import cache, following, language, theme
from views.frame import TABS, Frame
from views.language import t
from views.notifications.device import Renewal
from views.reactive import component, keyed
from views.state import WIDE, App, app
from views.surroundings import Surroundings


async def show(
    page: ft.Page, client: Client, surroundings: Surroundings, kept: cache.Kept | None = None
) -> App:
    """Draws the app and returns. `client` is started already, and stays the caller's to close."""
    here = page.data = App(page, client, surroundings)
    kept = kept or await cache.recall(surroundings.storage, client.computer.address)
    following.restore(here, kept)
    theme.dress(page, here.preferences.peek().theme)
    page.on_route_change = lambda event: here.arrive(event.route)
    page.on_resize = lambda event: here.is_wide.set(event.width >= WIDE)
    page.on_keyboard_event = _press
    page.on_app_lifecycle_state_change = _resume
    page.on_close = lambda _: here.close()
    page.render(Root)
    following.start(here)
    here.spawn(_tick(here))
    return here


def may_quit(here: App) -> bool:
    """Whether the desktop app can close without a word. If not, it asks, and calls `quit`."""
    from views.widgets.buttons import confirm

    computer, quit = here.computer, here.surroundings.quit
    if not quit or not computer or computer.keeps_running or here.scope.peek() is not Scope.LOCAL:
        return True
    confirm(
        say("Quit Duebell?"),
        say(
            "Your schedules stop until you open Duebell again. To keep them going, switch on "
            "Keep running when closed in Settings."
        ),
        say("Quit"),
        lambda: here.spawn(quit()),
    )
    return False


@component
def Root() -> ft.Control:
    here = app()
    preferences = here.preferences.get()
    code = language.use(preferences.language or here.surroundings.language)

    def apply_theme() -> None:
        if here.page.theme_mode != ft.ThemeMode(preferences.theme):
            here.page.theme_mode = ft.ThemeMode(preferences.theme)

    def apply_language() -> None:
        """For Flutter's own words, such as the time picker's."""
        locale = ft.Locale(code)
        if code != "en" or here.page.locale_configuration:
            here.page.locale_configuration = ft.LocaleConfiguration([locale], locale)

    ft.use_effect(apply_theme, [preferences.theme])
    ft.use_effect(apply_language, [code])
    unseen = [FirstOpening(), *([Renewal()] if here.surroundings.browser else [])]
    return ft.Column([keyed(code, Frame()), *unseen], spacing=0, expand=True)


@component
def FirstOpening() -> ft.Control:
    here = app()
    unnamed = here.current.get() and not here.settings.presets_named and here.may(NamePresets)

    async def name_presets() -> None:
        from views.presets import NAMES

        with suppress(Refused):
            await here.call(NamePresets({key: t(name) for key, name in NAMES.items()}))

    ft.use_effect(lambda: unnamed and here.spawn(name_presets()), [unnamed])
    return ft.Container(visible=False)


async def _tick(here: App) -> None:
    """The one timer behind every countdown. It rests while the app is hidden."""
    while True:
        await asyncio.sleep(1)
        await here.page.wait_until_visible()
        for tick in list(here.on_second.values()):
            tick()


def _resume(event: ft.AppLifecycleStateChangeEvent) -> None:
    if event.state is ft.AppLifecycleState.SHOW:
        app().client.redial()


def _press(event: ft.KeyboardEvent) -> None:
    here = app()
    tabs = {str(number): tab.path for number, tab in enumerate(TABS, 1)}
    places = {**tabs, ",": "/settings", "J": "/chats/new"}
    if here.may(AddSchedule):
        places["N"] = "/schedules/new"
    # AltGr arrives as Ctrl with Alt, and Option types characters on a Mac.
    command = (event.ctrl or event.meta) and not event.alt
    if command and event.key in places:
        here.go(places[event.key])
    elif command and event.key == "[":
        here.back()
