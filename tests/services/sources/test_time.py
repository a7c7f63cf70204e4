from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest.mock import AsyncMock, Mock

import pytest
from sqlalchemy import event

from services.runs import runner
from services.server.housekeeping import Housekeeping
from services.sources import webhook
from services.sources.time import ASLEEP, HELD_UP, UNSAVED, Timer
from services.store.faults import StoreFault
from services.store.store import HEAD_START
from services.store.tables.runs import RunRow
from services.store.tables.schedules import ScheduleRow
from sync.api.runs import RunStatus as S
from sync.api.schedules import (
    Command,
    Cron,
    EditSchedule,
    Interval,
    Once,
    Reminder,
    Standing,
    SwitchSchedule,
    Webhook,
)
from sync.api.work import Exit
from sync.text import say
from tests.desk import START

HELLO = Reminder("Hello")
DAILY = Cron("0 19 * * *")


def test_a_reminder_runs_at_its_time_and_not_before(desk):
    desk.add("r", HELLO, DAILY)
    desk.tick(hours=5, seconds=-1)
    assert desk.runs() == []
    desk.tick(seconds=1)
    (run,) = desk.runs()
    assert (run.status, run.due, run.output) == (S.SUCCEEDED, desk.now, "Hello")
    assert [notice.topic for notice in desk.notices] == ["reminder"]
    assert desk.schedule("r").next == desk.now + timedelta(days=1)


def test_a_run_is_missed_only_once_it_is_over_a_minute_late(desk):
    desk.add("r", HELLO, DAILY)
    desk.tick(hours=5, seconds=60)
    desk.tick(days=1, seconds=1)
    assert desk.statuses() == [S.SUCCEEDED, S.MISSED]
    assert "asleep" in str(desk.runs()[1].reason)
    assert desk.schedule("r").status is Standing.MISSED


def test_lateness_is_blamed_on_sleep_only_if_the_computer_slept(desk):
    slept = timedelta()
    desk.timer = Timer(desk.now, lambda: (desk.now - slept).timestamp())
    desk.add("r", HELLO, DAILY)
    for hours in (0, 20, 0):
        slept += timedelta(hours=hours)
        desk.tick(days=1)
    assert [run.reason for run in desk.runs()] == [HELD_UP, ASLEEP, HELD_UP]


def test_a_long_gap_is_one_row_that_says_the_service_was_off(desk):
    desk.add("r", HELLO, Interval(15, START + timedelta(seconds=15)))
    desk.now += timedelta(days=30)
    desk.restart()
    desk.tick()
    missed, overtaken, ran = desk.runs()
    assert (missed.status, missed.due) == (S.MISSED, START + timedelta(seconds=15))
    assert missed.last_due == desk.now - timedelta(seconds=75)
    assert "not running" in str(missed.reason)
    assert (missed.count, overtaken.count, ran.count) == (30 * 5760 - 5, 4, 1)
    assert [notice.topic for notice in desk.notices] == ["reminder"]


def test_a_missed_daily_run_is_reported_once_and_a_frequent_one_is_not(desk):
    desk.add("daily", HELLO, DAILY)
    desk.add("hourly", HELLO, Cron("30 * * * *"))
    desk.tick(days=4)
    desk.tick()
    assert [(m.name, m.status) for m in desk.messages()] == [("daily", S.MISSED)]
    assert len(desk.notices) == 1


def test_run_if_missed_runs_once_however_many_were_missed(desk):
    desk.add("r", HELLO, DAILY, run_if_missed=True)
    desk.tick(days=4)
    desk.tick()
    desk.restart()
    desk.tick()
    assert [(run.status, run.count) for run in desk.runs()] == [(S.MISSED, 3), (S.SUCCEEDED, 1)]
    assert len(desk.messages()) == 1


def test_run_if_missed_keeps_its_lateness_limit(desk):
    for hour in (15, 17, 20):
        desk.add(f"at {hour}", HELLO, Cron(f"0 {hour} * * *"), run_if_missed=True, late_limit=3600)
    desk.tick(hours=7)
    assert desk.statuses() == [S.MISSED, S.MISSED, S.SUCCEEDED]


def test_a_one_time_schedule_ends_as_done_or_missed(desk):
    desk.add("soon", HELLO, Once(START + timedelta(minutes=5)))
    desk.add("later", HELLO, Once(START + timedelta(hours=1)))
    desk.tick(minutes=5)
    desk.tick(hours=5)
    assert desk.schedule("soon").status is Standing.DONE
    assert desk.schedule("later").status is Standing.MISSED
    assert desk.schedule("later").next is None


def test_times_that_come_due_during_a_run_are_skipped_and_delay_no_other(desk):
    desk.add("slow", Command("sleep 3000"), Cron("*/10 * * * *"))
    desk.add("quick", HELLO, Cron("*/10 * * * *"))
    for _ in range(5):
        desk.tick(minutes=10)
    assert [(r.status, r.count) for r in desk.runs("slow")] == [(S.RUNNING, 1), (S.SKIPPED, 4)]
    assert desk.statuses("quick") == [S.SUCCEEDED] * 5
    desk.finish(Exit(0, "ok"))
    desk.tick(minutes=10)
    assert desk.statuses("slow")[-1] is S.RUNNING


def test_run_now_leaves_the_timetable_alone(desk):
    before = desk.add("r", HELLO, Interval(3600, START + timedelta(hours=1))).next
    desk.tick(minutes=20)
    desk.start("r")
    assert desk.schedule("r").next == before


def test_time_spent_switched_off_is_owed_no_runs(desk):
    desk.add("r", HELLO, DAILY, run_if_missed=True)
    desk.do(SwitchSchedule("r", False))
    desk.tick(days=3)
    desk.do(SwitchSchedule("r", True))
    desk.tick()
    assert desk.runs() == []


def test_an_edit_first_accounts_for_what_was_due(desk):
    saved = desk.add("r", HELLO, DAILY)
    desk.now += timedelta(days=1)
    desk.do(EditSchedule("r", saved.revision, replace(saved.spec, source=Cron("0 6 * * *"))))
    assert desk.statuses() == [S.MISSED]


def test_a_clock_set_back_repeats_no_run(desk):
    desk.add("r", HELLO, Cron("0 * * * *"))
    for hours in (1, 1, 1, -2.5, 0.5, 1, 1, 1):
        desk.tick(hours=hours)
    assert [run.due.hour for run in desk.runs()] == [15, 16, 17, 18]


def test_a_clock_that_was_years_ahead_does_not_stop_the_schedule(desk):
    desk.add("r", HELLO, DAILY)
    desk.tick(days=3000)
    desk.tick(days=-3000)
    desk.tick(hours=5)
    assert [(run.status, run.due) for run in desk.runs()] == [
        (S.SUCCEEDED, datetime(2027, 2, 9, 19, tzinfo=UTC))
    ]


def test_a_crash_interrupts_the_run_tells_the_user_and_replays_nothing(desk):
    desk.add("weekly", Command("backup"), Cron("0 19 * * 2"), run_if_missed=True)
    desk.tick(hours=5)
    desk.restart()
    desk.tick(seconds=10)
    (run,) = desk.runs()
    assert run.status is S.INTERRUPTED
    assert "outcome is unknown" in str(run.reason)
    assert desk.jobs == {}
    assert [notice.topic for notice in desk.notices] == ["failure"]


async def test_trimming_while_the_clock_was_far_ahead_does_not_stop_the_schedule(desk):
    desk.add("r", HELLO, Cron("* * * * *"))
    desk.tick(days=400)
    for _ in range(25):
        desk.tick(minutes=1)
    await Housekeeping(desk.store).clean()
    desk.tick(days=-400)
    assert desk.schedule("r").next == desk.now + timedelta(minutes=1)


@pytest.mark.parametrize("source", [Cron("0 * * * *"), Webhook()])
def test_a_pause_that_began_while_the_clock_was_ahead_still_ends(desk, source):
    desk.add("job", Command("false"), source)
    desk.tick(days=400, minutes=10)
    for _ in range(3):
        desk.start("job")
        desk.finish(Exit(1, ""))
    desk.tick(days=-400)
    with desk.store.transaction() as tx:
        assert tx.need(ScheduleRow, desk.schedule("job").id).retry_at - desk.now == timedelta(
            hours=1
        )


async def test_a_run_lost_to_a_full_disk_is_not_blamed_on_sleep(desk):
    desk.add("r", HELLO, DAILY)
    full = Mock(write_at=AsyncMock(side_effect=StoreFault(say("The disk is full."))))
    with pytest.raises(StoreFault):
        await desk.timer.tend(full, Mock())
    for _ in range(2):
        desk.now += timedelta(days=1)
        await desk.timer.tend(desk.store, Mock())
    assert [run.reason for run in desk.runs()] == [UNSAVED, ASLEEP]


async def test_a_run_is_stored_and_claimed_as_of_its_due_time(desk):
    due, taker = START + timedelta(hours=1), Mock()
    desk.add("job", Command("true"), Once(due))
    assert await desk.timer.tend(desk.store, taker) == due - HEAD_START
    desk.now = due - HEAD_START - timedelta(milliseconds=1)
    await desk.timer.tend(desk.store, taker)
    assert not desk.runs()
    desk.now = due - HEAD_START
    assert await desk.timer.tend(desk.store, taker) is None
    (run,) = desk.runs()
    assert (run.status, run.due, run.started) == (S.RUNNING, due, due)
    assert list(taker.take.call_args.args[0].jobs) == [run.id]


async def test_a_schedule_switched_off_just_before_its_time_does_not_run(desk):
    due = START + timedelta(hours=1)
    desk.add("job", Command("true"), Once(due))
    desk.now = await desk.timer.tend(desk.store, Mock())
    desk.do(SwitchSchedule("job", False))
    await desk.timer.tend(desk.store, Mock())
    assert not desk.runs()


def test_a_run_does_not_load_the_queue_behind_it(desk):
    desk.add("job", Command("true"), Webhook())
    with desk.store.transaction() as tx:
        schedule = tx.need(ScheduleRow, desk.schedule("job").id)
        for _ in range(100):
            webhook.receive(tx, schedule.webhook, "", None)
    with desk.store.transaction() as tx:
        loaded = []
        event.listen(tx.session, "loaded_as_persistent", lambda _, row: loaded.append(type(row)))
        runner.claim(tx)
    assert loaded.count(RunRow) == 1
