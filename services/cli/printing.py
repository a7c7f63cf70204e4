"""All that the command line prints. Stored text never reaches the terminal as control codes."""

import io
import json
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime

import click

from services.safety.visible import visible as made_visible
from sync.text import Text, one_line

JSON = "duebell.json"  # the key in click's context that says --json was given

Words = str | Text


def prepare_streams() -> None:
    """A pipe or a file is UTF-8, where Windows would take a code page. Input may have a BOM."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding=None if sys.stdin.isatty() else "utf-8-sig", errors="strict")


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get(JSON))


def answer(value: object, *lines: Words) -> None:
    """A command's result: `value` on one line with --json, else `lines`."""
    if wants_json():
        print(json.dumps(value, default=_plain), flush=True)
    else:
        tell(*lines)


def tell(*lines: Words, end: str = "\n") -> None:
    """Words for a person. With --json they are left out."""
    if not wants_json():
        for line in lines:
            print(visible(line), end=end, flush=True)


def warn(words: Words) -> None:
    print(visible(words), file=sys.stderr, flush=True)


def visible(words: Words) -> str:
    return made_visible(str(words).replace("\r\n", "\n"))


def table(headings: Sequence[Words], rows: Iterable[Sequence[Words]], empty: Words = "") -> str:
    """Aligned columns, one line a row, or `empty` when there are no rows."""
    cells = [[" ".join(visible(cell).split()) for cell in row] for row in (headings, *rows)]
    if len(cells) == 1:
        return str(empty)
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(_padded, row, widths)).rstrip() for row in cells)


def fields(*pairs: tuple[Words, Words | None]) -> str:
    """Labels beside their values. An empty value is left out."""
    shown = [(visible(label), visible(value)) for label, value in pairs if value]
    width = max((_width(label) for label, _ in shown), default=0)
    return "\n".join(
        f"  {_padded(label, width)}  " + value.rstrip().replace("\n", "\n" + " " * (width + 4))
        for label, value in shown
    )


def indented(words: Words) -> str:
    """So that stored text cannot pass for a line of Duebell's own."""
    return "\n".join(f"  {line}" for line in visible(words).rstrip().split("\n"))


def brief(words: Words, most: int = 60) -> str:
    return one_line(str(words), most)


def spoken(state: str) -> str:
    """A status such as `not_started`, as a person writes it."""
    return state.replace("_", " ")


def stamp(at: datetime) -> str:
    """On the clock of its own offset. Pass `at.astimezone()` for this computer's."""
    return f"{at:%a %Y-%m-%d %H:%M:%S}" if at.second else f"{at:%a %Y-%m-%d %H:%M}"


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    letters = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in letters)


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Text):
        return str(value)
    if hasattr(value, "__dataclass_fields__"):
        return vars(value)
    return str(value)
