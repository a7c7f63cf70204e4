"""The database file: creating, opening and migrating it."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Engine, create_engine, event
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool, QueuePool
from sqlmodel import Session, SQLModel

from services.host.folders import Home
from services.store import backups
from services.store.faults import DAMAGED, StoreFault, explain
from services.store.tables.base import new_id
from services.store.tables.computer import SettingsRow
from sync.api.settings import Settings
from sync.text import say

if TYPE_CHECKING:
    from alembic.config import Config

MIGRATIONS = Path(__file__).with_name("migrations")


def revisions() -> list[str]:
    """Oldest first. Read from file names, since importing Alembic costs 11 MiB."""
    return sorted(file.name[:4] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def open_database(home: Home) -> Engine:
    """Creates or migrates the database as needed. A damaged one never passes for an empty one."""
    try:
        if not home.database.exists() and not backups.listed(home):
            _create(home.database)
        if (found := revision_of(home.database)) not in revisions():
            raise StoreFault(say("A newer Duebell wrote this database. Update Duebell to open it."))
        if found != revisions()[-1]:
            backups.take(home, f"before-{revisions()[-1]}")
            migrate(home.database)
    except (sqlite3.Error, DBAPIError) as error:
        raise explain(getattr(error, "orig", error)) or StoreFault(DAMAGED) from error
    # A small cache, in KiB: each write empties the other connection's, and the system has its own.
    return engine_for(home.database, "journal_mode=WAL", "foreign_keys=ON", "cache_size=-256")


def revision_of(path: Path) -> str:
    # Opening an emptied file would make SQLite discard the log beside it.
    if not path.exists() or not path.stat().st_size:
        raise StoreFault(DAMAGED)
    with closing(sqlite3.connect(path)) as connection:
        return str(connection.execute("SELECT version_num FROM alembic_version").fetchone()[0])


def engine_for(path: Path, *pragmas: str, pooled: bool = True) -> Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        # Without `fullfsync`, macOS leaves a commit in the drive's cache.
        for pragma in ("synchronous=FULL", "fullfsync=ON", *pragmas):
            connection.execute(f"PRAGMA {pragma}")
        return connection

    engine = create_engine(
        "sqlite://",
        creator=connect,
        poolclass=QueuePool if pooled else NullPool,
        hide_parameters=True,
    )
    # Python's driver would leave reads and schema changes outside the transaction.
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return engine


def _create(path: Path) -> None:
    """Builds today's schema directly; a test holds it equal to what the migrations build."""
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    with Session(engine_for(draft, pooled=False)) as session:
        connection = session.connection()
        SQLModel.metadata.create_all(connection, checkfirst=False)
        connection.exec_driver_sql(
            "CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)"
        )
        connection.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (revisions()[-1],))
        session.add(SettingsRow(id=Settings.id, epoch=new_id()))
        session.commit()
    draft.replace(path)


def alembic_config() -> "Config":
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def migrate(path: Path) -> None:
    from alembic.command import upgrade

    config = alembic_config()
    with engine_for(path, pooled=False).begin() as config.attributes["connection"]:
        upgrade(config, "head")
