"""The manual's links lead somewhere, and its example commands work.

A new example needs nothing here. If it names another host or asks a question, give it a line in
tests/manual/reader.py.
"""

import re
import subprocess
import sys

import click
import pytest

from services.host.folders import CODE
from tests.manual.examples import examples, resolve
from tests.manual.reader import reading

PAGES = {
    page.relative_to(CODE).as_posix(): page.read_text("utf-8")
    for page in sorted([*CODE.glob("*.md"), *CODE.glob("docs/*.md")])
}
ONLY_PARSED = {
    "duebell": "It opens a window, whose program Flet downloads.",
    "duebell app --at /schedules": "It opens a window too.",
    "duebell service install": "It has the system start Duebell at each sign-in.",
}
# What a page takes to have been done, by following another page.
EARLIER = {
    "docs/spaces.md": ["duebell remote wss://relay.example.org"],
    "docs/triggers.md": [
        "duebell mail add home --user me@gmail.com",
        "duebell slack add",
        "duebell outlook add --client-id ID",
    ],
}
NEEDS = {
    "docs/accounts.md": ["dovecot"],
    "docs/browser.md": ["chromium"],
    "docs/cli.md": ["bash", "zsh"],
    "docs/other-agents.md": ["curl"],
    "docs/runs.md": ["curl"],
    "docs/triggers.md": ["dovecot"],
}
# By how a line begins: its exit code, and words that it prints. Any other must only exit with 0.
ENDINGS = {
    "duebell spaces delete": (1, "Add --yes to go ahead."),
    "duebell watch": (0, "Not yet."),
    "duebell check": (0, "Not yet."),
    "duebell trigger": (0, "Last check"),
    "duebell remote --tailscale": (0, "It is connected."),
    "duebell pair": (0, "Phone is paired"),
    'curl -H "Authorization: Bearer $(duebell token --agent)"': (0, '"approved":true'),
}


def uncommented(example):
    return example.line.partition(" #")[0].strip()


def to_run(name):
    found = examples(PAGES[name])
    return [one for one in found if one.runs and uncommented(one) not in ONLY_PARSED]


@pytest.mark.parametrize("name", PAGES)
def test_links_and_commands_exist(name):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[name]):
        assert ((CODE / name).parent / target).exists(), target
    for example in examples(PAGES[name]):
        for command, arguments in map(resolve, example.calls):
            assert command, example.line
            _, extra, _ = command.make_parser(click.Context(command)).parse_args(arguments)
            assert not extra, example.line


def test_each_exception_is_for_an_example():
    lines = {uncommented(example) for text in PAGES.values() for example in examples(text)}
    assert ONLY_PARSED.keys() <= lines
    assert all(any(line.startswith(start) for line in lines) for start in ENDINGS)


@pytest.mark.posix
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.needs(*NEEDS.get(name, ())))
        for name in filter(to_run, PAGES)
    ],
)
async def test_a_pages_examples_run_in_order(name, tmp_path, monkeypatch):
    async with reading(tmp_path, monkeypatch) as reader:
        for line in EARLIER.get(name, ()):
            code, printed = await reader.type(line)
            assert code == 0, f"{line}\n{printed}"
        for example in to_run(name):
            code, printed = await reader.type(example.line)
            print(f"$ {example.line}\n{printed}")
            start = next(filter(example.line.startswith, ENDINGS), None)
            expected, words = ENDINGS.get(start, (0, ""))
            assert not reader.outside, example.line
            assert code == expected and words in printed, example.line
            assert printed == (example.output or printed), example.line
    assert not reader.outside


@pytest.mark.posix
async def test_an_example_cannot_pass_quietly(tmp_path, monkeypatch):
    async with reading(tmp_path, monkeypatch) as reader:
        assert (await reader.type('echo "$(duebell next never)"'))[0] == 1
        # Only the event that a look-up raises first: nothing is looked up.
        announce = "import sys; sys.audit('socket.getaddrinfo', 'a.example', 443)"
        done = subprocess.run([sys.executable, "-c", announce], env=reader.computer.environment)
        assert done.returncode and reader.outside == ["a.example"]
