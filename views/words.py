"""Times, durations and amounts as a person would say them."""

from datetime import date, datetime, time

from sync.naming import duration as duration
from sync.text import Text, say, verbatim

MONTHS = (
    *(say("Jan"), say("Feb"), say("Mar"), say("Apr"), say("May"), say("Jun")),
    *(say("Jul"), say("Aug"), say("Sep"), say("Oct"), say("Nov"), say("Dec")),
)
WEEKDAYS = (say("Mon"), say("Tue"), say("Wed"), say("Thu"), say("Fri"), say("Sat"), say("Sun"))


def clock(moment: datetime | time) -> Text:
    digits = f"{moment.hour % 12 or 12}:{moment.minute:02}"
    return say("{time} AM", time=digits) if moment.hour < 12 else say("{time} PM", time=digits)


def day(which: date, today: date) -> Text:
    near = {-1: say("Yesterday"), 0: say("Today"), 1: say("Tomorrow")}
    if words := near.get((which - today).days):
        return words
    month = MONTHS[which.month - 1]
    if which.year != today.year:
        return say("{month} {day}, {year}", month=month, day=which.day, year=which.year)
    weekday = WEEKDAYS[which.weekday()]
    return say("{weekday}, {month} {day}", weekday=weekday, month=month, day=which.day)


def when(moment: datetime, now: datetime) -> Text:
    """ "Tomorrow at 8:30 AM". Both are given in the zone to speak in."""
    return say("{day} at {time}", day=day(moment.date(), now.date()), time=clock(moment))


def stamp(moment: datetime, now: datetime) -> Text:
    """The time if it is today, and otherwise the day."""
    return clock(moment) if moment.date() == now.date() else day(moment.date(), now.date())


def until(moment: datetime, now: datetime) -> Text:
    left = moment.timestamp() - now.timestamp()
    return say("in {duration}", duration=duration(left)) if left >= 1 else say("now")


def ago(moment: datetime, now: datetime) -> Text:
    past = now.timestamp() - moment.timestamp()
    return say("{duration} ago", duration=duration(past)) if past >= 60 else say("just now")


def zone(name: str) -> Text:
    return verbatim(name.replace("_", " "))


def money(dollars: float) -> Text:
    return verbatim(f"${dollars:,.2f}" if dollars >= 0.01 or not dollars else f"${dollars:.4f}")


def tokens(count: int) -> Text:
    return say("{count} tokens", count=f"{count:,}")


def joined(*parts: Text | None) -> Text:
    """Short facts on one line."""
    named: dict[str, str | int | Text] = {f"p{i}": part for i, part in enumerate(parts) if part}
    return Text(" · ".join(f"{{{name}}}" for name in named), named)
