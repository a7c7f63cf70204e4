"""Finds a page's `duebell` commands."""

import re
import shlex
from dataclasses import dataclass
from textwrap import dedent

from services.cli.base import Group
from services.cli.main import duebell

_CODE = re.compile(r"^ *```\w*\n(?P<block>.*?)^ *```|`(?P<inline>duebell [^`]+)`", re.M | re.S)
_CALL = re.compile(r"(?:^|[|&;] |\$\(|=\S+ )duebell\b((?:\"[^\"]*\"|[^\"|&;>)])*)")
_PLACEHOLDER = re.compile(r"\b[A-Z]{2,}\b")


@dataclass
class Example:
    line: str  # for a shell
    output: str = ""  # what the page shows beneath `$ line`
    runs: bool = True  # running text may only name a command, or give its form

    @property
    def calls(self):
        """The words after each `duebell`."""
        return [shlex.split(call, comments=True) for call in _CALL.findall(self.line)]


def examples(text):
    for found in _CODE.finditer(text):
        yield from _in_block(found["block"]) if found["block"] else _inline(found["inline"])


def resolve(words, command=duebell):
    """The command that these words name, and its arguments. None if there is no such command."""
    if not words or not hasattr(command, "commands"):
        return command, words
    if named := command.get_command(command.context_class(command), words[0]):
        return resolve(words[1:], named)
    usual = isinstance(command, Group) and command.commands.get(command.default)
    return usual or None, words


def _in_block(block):
    block = dedent(block).replace("\\\n", " ")
    if block.startswith("$ "):
        parts = (part.partition("\n") for part in re.split(r"^\$ ", block, flags=re.M)[1:])
        found = [Example(line, output) for line, _, output in parts]
    else:
        found = map(Example, block.splitlines())
    return (example for example in found if example.calls)


def _inline(code):
    example = Example(re.sub(r"[\[\]]", "", " ".join(code.split())))
    (words,) = example.calls
    example.runs = bool(resolve(words)[1]) and not _PLACEHOLDER.search(code)
    return [] if _PLACEHOLDER.match(words[0]) else [example]
