"""Many schedules through a year of sleeps, restarts and clock changes, against an oracle."""

import random
from bisect import bisect_left, bisect_right
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from services.runs import runner
from services.store.tables.runs import RunRow
from sync.api.runs import RunStatus
from sync.api.schedules import Command, Cron, Interval, Once, Reminder
from sync.api.work import Exit
from tests.desk import Desk
from tests.faults.sizes import size

BEGIN = datetime(2027, 1, 1, tzinfo=UTC)
END = BEGIN + timedelta(days=365)
ZONES = ["UTC", "America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "Asia/Kathmandu"]
TIMETABLES = size("TIMETABLES", 80, 200)
SPELLS = size("SPELLS", 14, 200)  # of being awake
CLOCK_CHANGES = [datetime(2027, *day, tzinfo=UTC) for day in ((3, 14, 5), (10, 31, 0), (11, 7, 4))]


def on_the_wall(zone, days, at):
    """The first minute of each chosen day at which the wall clock shows `at` or later."""
    for day in (date(2026, 12, 30) + timedelta(days=n) for n in range(370)):
        if days(day):
            wanted = datetime.combine(day, at)
            moment = min(wanted.replace(tzinfo=zone, fold=f).astimezone(UTC) for f in (0, 1))
            while moment.astimezone(zone).replace(tzinfo=None) < wanted:
                moment += timedelta(minutes=1)
            yield moment


def invent(rng):
    """A source, its zone, and its due times as the oracle has them."""
    zone = ZoneInfo(rng.choice(ZONES))
    at = time(rng.choice([1, 2, rng.randrange(24)]), rng.choice([0, 15, 30]))
    weekday, monthday = rng.randrange(7), rng.randint(1, 31)
    kind = rng.choices(["cron", "interval", "once"], [7, 2, 1])[0]
    if kind == "once":
        when = BEGIN + timedelta(seconds=rng.randrange(60, 364 * 86400))
        return Once(when), zone, [when]
    if kind == "interval":
        step = timedelta(seconds=rng.choice([2700, 12_345, 86_400, 7 * 86_400]))
        dues = [BEGIN + step * n for n in range(1, 380 * 86400 // int(step.total_seconds()))]
        return Interval(int(step.total_seconds()), BEGIN + step), zone, dues
    fields, days = rng.choice(
        [
            ("* * *", lambda d: True),
            ("* * 1-5", lambda d: d.weekday() < 5),
            (f"* * {weekday + 1}", lambda d: d.weekday() == weekday),
            (f"{monthday} * *", lambda d: d.day == monthday),
            (f"{monthday} * {weekday + 1}", lambda d: d.day == monthday or d.weekday() == weekday),
            ("L * *", lambda d: (d + timedelta(days=1)).day == 1),
        ]
    )
    return Cron(f"{at.minute} {at.hour} {fields}"), zone, list(on_the_wall(zone, days, at))


def stay_awake(desk, rng, until, ran):
    """Follows the timer. Some commands take a while, so that due times overlap them."""
    while True:
        with desk.store.transaction() as tx:
            while (due := desk.timer.tick(tx)) and due <= desk.now:
                pass
            while tx.one(RunRow, RunRow.status == RunStatus.QUEUED):
                jobs = runner.claim(tx).jobs
                desk.jobs |= jobs
                ran.update(jobs.keys())
            for id in [id for id in desk.jobs if rng.random() < 0.5]:
                job, exit = desk.jobs.pop(id), Exit(rng.choice([0, 0, 1]), "out")
                runner.go_on(id, lambda tx, run, j=job, e=exit: j.then(tx, run, e), 0, tx)
        if due > until:
            return
        desk.now = due + timedelta(seconds=rng.choice([0, 0, 0, 30]))


def test_every_due_time_of_a_year_is_accounted_for_exactly_once(tmp_path):
    rng, desk, expected, ran = random.Random(2027), Desk(tmp_path, BEGIN), {}, Counter()
    for number in range(TIMETABLES):
        source, zone, dues = invent(rng)
        action = rng.choice([Reminder("Hello"), Command("work")])
        rules = {"run_if_missed": rng.random() < 0.3, "late_limit": rng.choice([None, 3600])}
        saved = desk.add(f"s{number}", action, source, zone=zone.key, **rules)
        expected[saved.id] = [due for due in dues if BEGIN < due <= END]
    spells = [BEGIN + timedelta(seconds=rng.randrange(360 * 86400)) for _ in range(SPELLS)]
    for start in sorted(spells + CLOCK_CHANGES):
        desk.now = max(desk.now, start)
        if rng.random() < 0.5:
            desk.restart()
        stay_awake(desk, rng, start + timedelta(hours=3), ran)
        if rng.random() < 0.4:
            desk.now -= timedelta(seconds=rng.choice([5, 3600, 3 * 86400]))
            stay_awake(desk, rng, desk.now + timedelta(hours=1), ran)
    desk.now = END
    stay_awake(desk, rng, END, ran)
    desk.restart()

    with desk.store.transaction() as tx:
        rows = tx.where(RunRow)
    desk.store.close()
    assert all(row.status.final for row in rows)
    assert max(ran.values()) == 1
    assert {"succeeded", "failed", "missed", "skipped", "interrupted"} <= {r.status for r in rows}
    for schedule, dues in expected.items():
        own = [row for row in rows if row.schedule == schedule]
        singles = Counter(row.due for row in own if not row.last_due)
        covered = singles.copy()
        for gap in (row for row in own if row.last_due):
            span = dues[bisect_left(dues, gap.due) : bisect_right(dues, gap.last_due)]
            unclaimed = [due for due in span if due not in singles]
            assert len(unclaimed) == gap.count, gap
            covered.update(unclaimed)
        assert covered == Counter(dues), desk.schedule(schedule).spec
