import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest
from sqlalchemy import inspect

from services.operations import presets, schedules
from services.runs import runner
from services.server.housekeeping import Housekeeping
from services.server.repair import restore
from services.store import backups, database, log
from services.store.faults import StoreFault
from services.store.store import Store
from services.store.tables.runs import WorkRow
from services.store.tables.schedules import ScheduleRow
from sync.api.approvals import ListApprovals
from sync.api.runs import RunStatus
from sync.api.schedules import Command, Cron, DeleteSchedule, Prompt, Reminder
from sync.api.updates import Cursor
from sync.text import Refused, say
from tests.desk import USER, Desk


def schema(path):
    found = inspect(database.engine_for(path, pooled=False))
    return {
        table: (
            {(c["name"], c["type"].python_type, c["nullable"]) for c in found.get_columns(table)},
            {(i["name"], *i["column_names"], i["unique"]) for i in found.get_indexes(table)},
            {tuple(u["column_names"]) for u in found.get_unique_constraints(table)},
            {(k["referred_table"], str(k["options"])) for k in found.get_foreign_keys(table)},
        )
        for table in found.get_table_names()
    }


def test_the_migrations_build_the_same_schema_as_the_tables(desk, tmp_path):
    database.migrate(tmp_path / "migrated.db")
    assert schema(tmp_path / "migrated.db") == schema(desk.home.database)


def test_an_older_database_is_backed_up_and_then_migrated(desk, tmp_path, monkeypatch):
    desk.add("kept", Reminder("Hello"))
    desk.store.close()
    newer, last = shutil.copytree(database.MIGRATIONS, tmp_path / "m"), database.revisions()[-1]
    (newer / "versions" / "9999_more.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9999', '{last}'\n"
        "def upgrade(): op.execute('CREATE TABLE more (a)')"
    )
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", newer)
        desk.store = Store(desk.home)
    assert desk.schedule("kept")
    assert "more" in schema(desk.home.database)
    assert [database.revision_of(path) for path in backups.listed(desk.home)] == [last]
    with pytest.raises(StoreFault, match="newer Duebell"):
        Store(desk.home)


@pytest.mark.parametrize("damage", ["emptied", "halved", "overwritten", "removed"])
def test_a_damaged_database_never_passes_for_an_empty_one(desk, damage):
    desk.add("kept", Reminder("Hello"))
    backups.take(desk.home, "daily-1")
    desk.store.close()
    file = desk.home.database
    whole = file.read_bytes()
    left = {"emptied": b"", "halved": whole[: len(whole) // 2], "overwritten": b"?" * len(whole)}
    file.write_bytes(left[damage]) if damage in left else file.unlink()
    with pytest.raises(StoreFault, match="doctor --restore"):
        Store(desk.home)
    _, kept = restore(desk.home)
    assert damage == "removed" or (kept / file.name).read_bytes() == left[damage]
    desk.store = Store(desk.home)
    assert desk.schedule("kept")


def test_a_database_cut_short_while_open_stops_writes(desk):
    desk.home.database.write_bytes(b"")
    with pytest.raises(StoreFault, match="damaged"):
        desk.add("new", Reminder("Hello"))


def test_a_full_disk_refuses_the_write_and_loses_nothing(desk):
    def allow(pages):
        with desk.store.transaction() as tx:
            tx.session.connection().exec_driver_sql(f"PRAGMA max_page_count={pages}")

    desk.add("kept", Reminder("Hello"))
    allow(1)
    with pytest.raises(StoreFault, match="disk is full"):
        desk.add("large", Reminder("x" * 30_000))
    assert desk.schedule("kept")
    allow(10**6)
    assert desk.add("large", Reminder("x" * 30_000))


def test_a_damaged_database_does_not_displace_good_backups(desk):
    for day in range(9):
        backups.take(desk.home, f"daily-{day}")
    desk.store.close()
    with desk.home.database.open("r+b") as file:
        file.seek(8192)
        file.write(b"?" * 100_000)
    with pytest.raises(StoreFault):
        backups.take(desk.home, "daily-9")
    assert [backups.is_sound(path) for path in backups.listed(desk.home)] == [True] * 7


def test_restoring_starts_an_epoch_cancels_cards_and_replays_nothing(tmp_path):
    desk = Desk(tmp_path, datetime.now(UTC) - timedelta(days=2))
    desk.add_model()
    desk.add("job", Prompt("Work"))
    far_from_now = Cron(f"0 {(desk.now.hour + 12) % 24} * * *")
    desk.add("daily", Reminder("Hello"), far_from_now, run_if_missed=True)
    desk.step(desk.start("job"), "shell", command="rm x")
    desk.pause()
    with desk.store.transaction() as tx:
        before = log.head(tx)
    backups.take(desk.home, "daily-1")
    desk.store.close()
    restore(desk.home)
    desk = Desk(tmp_path, datetime.now(UTC))
    desk.tick()
    assert desk.do(ListApprovals()) == []
    assert desk.statuses("daily") == [RunStatus.SKIPPED]
    with desk.store.transaction() as tx:
        assert log.since(tx, before) is None
    desk.store.close()


async def test_the_log_gives_the_present_form_of_what_changed_in_the_callers_space(desk):
    async def since(cursor, space="personal"):
        return await desk.store.read(lambda tx: log.since(tx, cursor), USER, space)

    gone = desk.add("gone", Reminder("Hello"))
    start = await desk.store.read(log.head)
    await desk.store.write(lambda tx: presets.open_space(tx, "work", "Work"))
    await desk.store.write(
        lambda tx: schedules.delete(tx, DeleteSchedule("gone")), USER, "personal"
    )
    personal, work = await since(start), await since(start, "work")
    assert (personal.records, personal.removed) == ((), (gone.id,))
    assert (len(work.records), work.removed) == (8, ())
    assert await since(Cursor(start.epoch, 10**6)) is None


async def test_a_write_that_raises_leaves_no_row_and_no_event(desk):
    def work(tx):
        tx.one(ScheduleRow).enabled = True
        tx.session.flush()
        raise ValueError

    start = await desk.store.read(log.head)
    with pytest.raises(ValueError):
        await desk.store.write(work)
    assert await desk.store.read(log.head) == start
    with closing(sqlite3.connect(desk.home.database)) as connection:
        assert connection.execute("SELECT sum(enabled) FROM schedules").fetchone() == (0,)


@pytest.mark.parametrize(
    "sql", ["DROP TABLE alembic_version", "UPDATE alembic_version SET version_num = '9999'"]
)
def test_a_file_that_cannot_be_restored_displaces_nothing(desk, sql):
    backups.take(desk.home, "unusable")
    (file,) = backups.listed(desk.home)
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute(sql)
    desk.add("kept", Reminder("Hello"))
    desk.store.close()
    with pytest.raises(Refused):
        restore(desk.home, file)
    desk.store = Store(desk.home)
    assert desk.schedule("kept")


def test_restoring_the_database_onto_itself_loses_nothing(desk):
    desk.add("kept", Reminder("Hello"))
    desk.store.close()
    restore(desk.home, desk.home.database)
    desk.store = Store(desk.home)
    assert desk.schedule("kept")


async def test_history_is_trimmed_even_when_there_is_no_room_for_a_backup(desk, monkeypatch):
    desk.add("r", Reminder("Hello"))
    for _ in range(22):
        desk.tick(days=10)
        desk.start("r")
    monkeypatch.setattr(backups, "take", Mock(side_effect=StoreFault(say("The disk is full."))))
    with pytest.raises(StoreFault):
        await Housekeeping(desk.store).clean()
    assert len(desk.runs()) == 20


def test_a_write_that_the_database_rejects_ends_only_its_own_run(desk):
    def clash(tx, run):
        tx.add(WorkRow(space=run.space, run="no such run"))

    desk.add("job", Command("true"))
    run = desk.start("job")
    with desk.store.transaction() as tx:
        runner.go_on(run, clash, 0, tx)
    assert desk.statuses() == [RunStatus.FAILED]


def test_a_database_that_cannot_be_looked_at_is_not_called_damaged(desk):
    desk.store.close()
    # As on a full disk, SQLite cannot make the file that it needs beside the database.
    desk.home.database.with_name("duebell.db-wal").mkdir()
    with pytest.raises(StoreFault, match="free space"):
        backups.is_sound(desk.home.database)
