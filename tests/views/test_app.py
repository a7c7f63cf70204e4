"""The app against a real service, with no browser."""

import asyncio
import json
import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import flet as ft
import pytest

from sync.api.approvals import ListApprovals
from sync.api.chats import GetChat, RenameChat, SendMessage
from sync.api.runs import RunNow
from sync.api.schedules import Cron, EditSchedule, Prompt, Reminder
from sync.api.settings import GetSettings
from sync.api.updates import Typing, Update
from sync.operation import Scope
from tests.fakes.model import ScriptedModel, text
from tests.harness import Computer, add, eventually, settled, use_model
from tests.views.headless import Memory, opened
from tests.views.household import PULL, script
from views import following
from views.app import may_quit
from views.calls import SCREENFUL
from views.routes import ROUTES
from views.settings.index import SECTIONS
from views.state import App

GO_ON = threading.Event()
STORY = "Once upon a time a bell rang when things were due, and it never missed one, " * 2


def answer(request):
    return text(f"{STORY}The end.", pause=GO_ON) if "story" in request.prompt else script(request)


@pytest.fixture(scope="module")
def computer(tmp_path_factory):
    with Computer(tmp_path_factory.mktemp("app")) as computer, ScriptedModel(answer) as model:

        async def prepare():
            async with computer.client() as client:
                await use_model(client, model.url)
                await add(client, "Pull", Prompt("Pull my repos."))

        asyncio.run(prepare())
        yield computer


@pytest.fixture
async def client(computer):
    async with computer.client() as client:
        yield client


async def waiting_card(client):
    if not await client.call(ListApprovals()):
        await settled(client, await client.call(RunNow("Pull")))
    return (await client.call(ListApprovals()))[0]


async def test_a_reply_shows_as_far_as_the_model_has_come(client):
    async with opened(client) as window:
        run = await client.call(SendMessage("Tell me a story"))
        window.app.go(f"/chats/{run.chat}")
        await window.see("Once upon a time a bell")
        assert not window.shows("The end")
        GO_ON.set()
        await window.see("The end")


@pytest.mark.parametrize("holds", [True, False])
async def test_a_tab_that_holds_the_service_says_that_closing_it_stops_schedules(client, holds):
    async with opened(client, holds_service=holds) as window:
        await window.see("Up next")
        assert window.shows("Schedules stop when you close this tab.") is holds


async def test_a_new_schedule_is_in_the_zone_of_the_phone_that_makes_it(client):
    async with opened(client, "/schedules/new", zone_name="America/New_York") as window:
        await window.see("America/New York")


@pytest.mark.parametrize("hours", [-12, 14])  # one of them is always on another day than Lagos
async def test_once_starts_on_tomorrow_by_the_schedules_clock(client, hours, monkeypatch):
    held = datetime.now(UTC)  # or midnight could turn tomorrow into today
    monkeypatch.setattr(App, "now", lambda app: app.local(held))
    device = {"zone": timezone(timedelta(hours=hours)), "zone_name": "Africa/Lagos"}
    async with opened(client, "/schedules/new", **device) as window:
        await window.see("Africa/Lagos")
        await window.settle()
        chips = (one for one in window.controls() if isinstance(one, ft.Chip))
        once = next(chip for chip in chips if chip.label.value == "Once")
        await window.session.dispatch_event(once._i, "select", True)
        await window.see("Runs once")
        assert {"Tomorrow", "Tomorrow at 9:00 AM"} <= set(window.words())


async def test_one_change_to_a_schedule_redraws_one_row(client):
    schedules = [await add(client, f"A row {n:02}", Reminder("Hello")) for n in range(8)]
    async with opened(client, "/schedules") as window:
        await window.see("A row 07")
        await window.settle()
        window.patched.clear()
        one = schedules[4]
        await client.call(EditSchedule(one.id, one.revision, replace(one.spec, name="A row 04b")))
        await window.see("A row 04b")
        assert len([name for name in window.patched if name != "Ticking"]) == 1, window.patched


async def test_a_long_list_is_drawn_a_screenful_at_a_time_to_its_end(client):
    names = {(await add(client, f"Zed {n:02}", Reminder("Hello"))).spec.name for n in range(60)}
    async with opened(client, "/schedules") as window:
        await window.settle()
        assert len(names & set(window.words())) <= SCREENFUL
        while window.shows("Show more"):
            await window.tap("Show more")
            await window.settle()
        assert names <= set(window.words())


async def test_a_day_of_the_month_lists_more_than_its_cell_was_sent(client):
    for number in range(14):
        await add(client, f"June {number:02}", Reminder("Hello"), Cron("0 12 15 6 *"))
    async with opened(client, "/schedules/calendar?day=2190-06-15", zone=UTC) as window:
        await window.see("+4 more")


async def test_one_change_to_a_chat_redraws_one_row(client):
    turns = [await settled(client, await client.call(SendMessage(f"Hi {n}"))) for n in range(3)]
    async with opened(client, "/chats") as window:
        await window.see("Hi 2")
        await window.settle()
        window.patched.clear()
        await client.call(RenameChat(turns[1].chat, "Holiday"))
        await window.see("Holiday")
        assert window.patched == ["ChatRow"]


async def test_reading_a_chat_clears_its_unread_count(client):
    turn = await settled(client, await client.call(SendMessage("Hello")))
    assert (await client.call(GetChat(turn.chat))).unread == 1
    async with opened(client, f"/chats/{turn.chat}") as window:
        await window.see("dentist")

        async def read():
            return not (await client.call(GetChat(turn.chat))).unread

        await eventually(read)


async def test_offline_it_opens_on_the_last_state_and_says_its_age(computer, client):
    await waiting_card(client)
    storage = Memory()
    async with opened(client, storage=storage):
        await eventually(lambda: storage)
    unreachable = type(client)(None, client.computer)  # never started
    async with opened(unreachable, storage=storage) as window:
        await window.see(PULL)
        await window.see("Last updated just now")
        await window.tap("Approve")
        await window.see("Sending")
        assert "Approve" not in window.words()


async def test_a_copy_made_under_another_scope_is_replaced_though_the_link_is_up_first(client):
    storage = Memory()
    async with opened(client, storage=storage):
        await eventually(lambda: storage)
    (name,) = storage
    storage[name] = json.dumps(json.loads(storage[name]) | {"scope": Scope.VIEW})
    async with opened(client, storage=storage) as window:
        await eventually(
            lambda: window.app.mirror.snapshots.peek() == 2
        )  # the copy, then a new one


async def test_an_unreadable_copy_is_passed_over(client):
    names = ("preferences.json", f"{client.computer.address}.state.json")
    async with opened(client, storage=Memory.fromkeys(names, '{"theme": 7')) as window:
        await window.see("Up next")


async def test_a_viewing_device_gets_no_controls_that_it_may_not_use(client):
    await waiting_card(client)
    async with opened(client) as window:
        await window.see("Approve")
        window.app.scope.set(Scope.VIEW)
        await window.see("can only view")
        assert not {"Approve", "Deny", "New schedule"} & set(window.words())


async def test_a_limited_device_can_only_deny_a_step_that_reaches_further(client):
    await waiting_card(client)
    async with opened(client) as window:
        await window.see("Approve")
        limited = replace(window.app.spaces, limited=True)
        window.app.mirror.apply(Update(window.app.mirror.cursor, (limited,)))
        await window.see("beyond its space")
        assert {"Approve", "Always allow", "Deny"} & set(window.words()) == {"Deny"}


async def test_first_run_is_not_shown_over_the_users_own_schedules(client):
    assert not (await client.call(GetSettings())).first_run_done
    async with opened(client) as window:
        await window.see("Up next")
        assert window.app.route.peek() == "/"


async def test_back_retraces_the_way_and_from_a_link_goes_up(client):
    async with opened(client, "/settings/safety") as window:
        here = window.app
        here.go("/chats/inbox")
        here.back()
        assert here.route.peek() == "/settings/safety"
        here.back()
        assert here.route.peek() == "/settings"


async def test_quitting_says_that_schedules_stop(client):
    quits = []

    async def quit():
        quits.append(True)

    async with opened(client, quit=quit) as window:
        await eventually(lambda: window.app.computer)
        assert not may_quit(window.app)
        await window.see("Your schedules stop")
        assert not quits
        await window.tap("Quit")
        await eventually(lambda: quits)


@pytest.mark.parametrize("width", [390, 1280])
async def test_every_route_draws_even_for_a_thing_that_is_gone(client, width):
    paths = [route.path for route in ROUTES if route.path != "/computers"]
    async with opened(client, width=width) as window:
        await window.settle()
        for path in [*paths, *(f"/settings/{key}" for key in SECTIONS), "/no/such/place"]:
            window.app.go(path.replace("*", "gone"))
            await window.settle()
            assert not window.shows("could not be shown"), path


async def test_a_reply_shows_while_it_is_written(client):
    turn = await settled(client, await client.call(SendMessage("Pull my repos")))
    async with opened(client, f"/chats/{turn.chat}") as window:
        await window.see("Waiting for you")
        following.hear(window.app, Typing(turn.id, turn.chat, 0, "Half a "))
        following.hear(window.app, Typing(turn.id, turn.chat, 7, "thought"))
        await window.see("Half a thought")
        await window.tap("Stop")
        await eventually(lambda: not window.shows("Half a thought"))


async def test_a_wake_up_shows_until_it_is_cancelled(client):
    turn = await settled(client, await client.call(SendMessage("Watch the build")))
    async with opened(client, f"/chats/{turn.chat}") as window:
        await window.see("Check on the build")
        await window.tap("Cancel")
        await eventually(lambda: "Cancel" not in window.words())


async def test_a_device_keeps_its_own_language(client):
    storage = Memory()
    async with opened(client, storage=storage) as window:
        await window.see("Up next")
        window.app.prefer(language="ko")
        await window.see("다음 예정")
    async with opened(client, storage=storage) as window:
        await window.see("다음 예정")
        window.app.prefer(language=None)
        await window.see("Up next")
