"""Readers for what is typed on a command line."""

import os
import re
import sys
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from services.cli.decoding import decoded
from services.cli.printing import visible
from services.schedules.zones import zone_named
from sync.text import Refused, Text, say


def zone_or_local(name: str | None) -> ZoneInfo:
    """With no name, this terminal's zone: the service may have been started in another."""
    if name is not None:
        return zone_named(name)
    variable = os.environ.get("TZ", "").removeprefix(":")
    if variable and not Path(variable).is_absolute():
        return zone_named(variable)
    from services.host.zone import local_zone

    return zone_named(local_zone())


def seconds(words: str) -> int:
    """A length of time. A plain number is in seconds."""
    from services.schedules.vocabulary import read_duration

    found = read_duration(f"{words}s" if words.strip().isdecimal() else words)
    if found is None:
        raise Refused(
            say('"{words}" is not a length of time. Write it like 90s, 20m or 4h.', words=words)
        )
    return found


def past_moment(words: str, now: datetime) -> datetime:
    """An ISO time, "today", "yesterday", or a length of time ago."""
    from services.schedules.clock import on_the_clock
    from services.schedules.phrases import read_iso
    from services.schedules.vocabulary import read_duration

    zone, text = zone_or_local(None), words.strip().lower()
    if text in ("today", "yesterday"):
        day: date = now.astimezone(zone).date() - timedelta(days=text == "yesterday")
        return on_the_clock(day, datetime.min.time(), zone)
    if (ago := read_duration(text.removesuffix(" ago"))) is not None:
        return datetime.fromtimestamp(max(now.timestamp() - ago, 0), UTC)
    if re.match(r"\d{4}", text):
        return read_iso(text, zone)
    raise Refused(
        say(
            '"{words}" is not a time. Write it like 2h, yesterday or 2027-03-04T09:00.', words=words
        )
    )


def folder(path: str) -> str:
    """Made absolute here, since the service has another current folder."""
    expanded = os.path.expanduser(path)  # noqa: PTH111 (pathlib's raises)
    return decoded(str(Path(expanded).absolute()))


def variable(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise Refused(say("The variable {name} is not set here. Export it first.", name=name))
    return decoded(value, name)


async def agrees(question: Text) -> bool:
    """Asks from a thread, so that the link keeps answering pings. Ctrl-C does not wait for it."""
    import asyncio
    import threading
    from concurrent.futures import Future

    print(visible(say("{question} [y/N]", question=question)), end=" ", file=sys.stderr, flush=True)
    line: Future[bytes] = Future()
    line.set_running_or_notify_cancel()
    # Unbuffered, since Python cannot exit while a thread holds the lock of `sys.stdin`.
    threading.Thread(target=lambda: line.set_result(os.read(0, 100)), daemon=True).start()
    return (await asyncio.wrap_future(line)).strip().lower() in (b"y", b"yes")
