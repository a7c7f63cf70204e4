"""Copies of the database, each checked before it counts."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

from services.host.folders import Home
from services.store.faults import DAMAGED, StoreFault, explain

DAILY_KEPT = 7


def listed(home: Home) -> list[Path]:
    """Newest first."""
    return sorted(home.backups.glob("*.db"), key=lambda path: path.stat().st_mtime, reverse=True)


def is_sound(path: Path) -> bool:
    """Whether it is whole, and one of ours. A disk that keeps us from looking proves neither."""
    if not path.exists() or not path.stat().st_size:
        return False
    try:
        with _reading(path) as connection:
            connection.execute("SELECT version_num FROM alembic_version").fetchall()
            return bool(connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))
    except sqlite3.DatabaseError as error:
        if (fault := explain(error)) and fault.text != DAMAGED:
            raise fault from error
        return False


def take_daily(home: Home, now: datetime) -> None:
    """Today's, unless it is there already."""
    name = f"daily-{now.astimezone():%Y-%m-%d}"
    if not any(path.stem == name for path in listed(home)):
        take(home, name)


def take(home: Home, name: str) -> None:
    """Safe while the service writes. A damaged database never displaces a good copy."""
    home.backups.mkdir(mode=0o700, exist_ok=True)
    draft = home.backups / f"{name}.part"
    try:
        draft.unlink(missing_ok=True)
        with _reading(home.database) as connection:
            connection.execute("VACUUM INTO ?", (str(draft),))
        if not is_sound(draft):
            raise StoreFault(DAMAGED)
        draft.replace(draft.with_suffix(".db"))
    except sqlite3.Error as error:
        raise explain(error) or error from None
    finally:
        draft.unlink(missing_ok=True)
    for old in [path for path in listed(home) if path.name.startswith("daily")][DAILY_KEPT:]:
        old.unlink()


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One pass gains nothing from a cache, and the process would keep the memory that it took."""
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA cache_size=-128")  # KiB
        yield connection
