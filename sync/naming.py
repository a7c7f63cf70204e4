"""What a schedule's choices are called, in the editor, on cards and in a terminal."""

from typing import Any

from sync.api.schedules import Context, GrantKind, Mode, TellMe
from sync.text import Text, say

MODE_NAMES = {Mode.ASK: say("Ask first"), Mode.AUTO: say("Auto"), Mode.FULL: say("Full access")}
CONTEXT_NAMES = {
    Context.ISOLATED: say("Start fresh each time"),
    Context.PERSISTENT: say("Remember its earlier runs"),
    Context.CHAT: say("Carry on in a chat"),
}
TELLING_NAMES = {
    TellMe.EVERY: say("Every result"),
    TellMe.CHANGES: say("Only when it changes"),
    TellMe.FAILURES: say("Only failures"),
}
GATE_NAMES: dict[Any, Text] = {
    "changed": say("Run when its output changes"),
    "nonempty": say("Run when it prints anything"),
}
GRANT_NAMES = {
    GrantKind.FOLDER: say("Read a folder"),
    GrantKind.SITE: say("Open a site"),
    GrantKind.PREFIX: say("Run commands that start so"),
    GrantKind.RECIPIENT: say("Send to someone"),
    GrantKind.TOOL: say("Use a connected tool"),
    GrantKind.EXACT: say("Take this exact step"),
    GrantKind.OWN_COMMAND: say("Run its own command"),
}
LIMIT_NAMES = {  # by the fields of `Budget`
    "run_seconds": say("Seconds for one run"),
    "run_steps": say("Steps for one run"),
    "run_tokens": say("Tokens for one run"),
    "day_tokens": say("Tokens a day"),
    "day_cost": say("US dollars a day"),
}


def exact_duration(seconds: int) -> Text:
    """For a setting, which must read as it was given."""
    unit = next(unit for unit in (86400, 3600, 60, 1) if unit <= max(1, seconds))
    if not (rest := seconds % unit):
        return duration(seconds)
    return say("{most} {rest}", most=duration(seconds - rest), rest=exact_duration(rest))


def duration(seconds: float) -> Text:
    """Rounded down to what a person would say."""
    minutes, rest = divmod(max(0, round(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days > 1:
        return say("{n} days", n=days)
    if days:
        return say("1 day {h} h", h=hours) if hours else say("1 day")
    if hours:
        return say("{h} h {m} min", h=hours, m=minutes) if minutes else say("{h} h", h=hours)
    return say("{m} min", m=minutes) if minutes else say("{s} s", s=rest)
