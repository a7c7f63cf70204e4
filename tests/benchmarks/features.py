"""Each feature through the command line and MCP, on a small store and a large one.

python -m tests.benchmarks.features

A command's time is the whole process's, from start to exit. `screens` times the app.
"""

import asyncio
import shlex
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from mcp import Client, StdioServerParameters

from services.host import launch
from tests.benchmarks.filling import fill
from tests.fakes.carriers import Inbound
from tests.fakes.model import ScriptedModel, pass_the_trial
from tests.fakes.site import Site, page
from tests.fakes.workplace import Calendar, Slack
from tests.harness import Computer

SIZES = (20, 2000)  # schedules, each with 50 runs. Other inputs grow with them: see `inputs`.
ROUNDS = 3
COMMANDS = """
    status
    next 'last friday of the month at 17:00'
    add new{round} 'weekdays at five' --command 'echo hi'
    edit new{round} --note changed
    disable new{round}
    enable new{round}
    run new{round} --wait
    grants new{round}
    delete new{round} --yes
    show 'Schedule 0007'
    list
    runs
    runs --status failed
    transcript {run}
    approvals
    approve {card}
    audit
    needs
    chat Hello
    chats
    inbox
    feed
    presets
    heartbeat set --every 3{round}m
    model test scripted
    watch page{round} {page} --appears 'Sold out'
    check page{round}
    disable page{round}
    slack add slack{round} --url {slack.url} < {slack.token}
    trigger ops{round} --slack ops --account slack{round} --remind Look
    calendar add days{round} < {calendar.address}
    accounts
    channel add team{round} {channel}
    channel test team{round}
    role add role{round}
    board add role{round} Work
    role show role{round}
    spaces add space{round}
    spaces delete space{round} --yes
    devices
    settings set run_seconds 2{round}m
    import crontab {crontab} --dry-run
    export
    export runs
    export calendar
    doctor
""".strip().splitlines()
TOOLS = {
    "cron_list": {},
    "list_runs": {},
    "cron_create": {"cron": "daily at 9", "prompt": "Work"},
    "cron_update": {"id": "Schedule 0007", "cron": "daily at 9"},
    "notify_user": {"message": "Done"},
    "ask_approval": {"action": "Deploy"},
}
EVENT = "BEGIN:VEVENT\r\nUID:{}\r\nDTSTART:20270104T090000Z\r\nSUMMARY:Tea\r\nEND:VEVENT\r\n"


async def through_mcp(computer):
    program, *arguments = launch.command("mcp")
    server = StdioServerParameters(command=program, args=arguments, env=computer.environment)
    spans = {f"MCP `{tool}`": [] for tool in TOOLS}
    async with Client(server) as client:
        for tool, given in [*TOOLS.items()] * ROUNDS:
            began = time.perf_counter()
            result = await client.call_tool(tool, given)
            assert not result.is_error, result
            spans[f"MCP `{tool}`"].append(time.perf_counter() - began)
    return spans


def inputs(stack, folder, size):
    """A crontab of a tenth as many lines, and a page and a calendar of as many entries."""
    lines = (f"{n % 60} {n % 24} * * * echo {n}\n" for n in range(size // 10))
    (folder / "crontab").write_text("".join(lines))
    site = stack.enter_context(Site())
    site.serve("/", page("".join(f"<p>Row {n}: <b>seats</b> left</p>" for n in range(size))))
    events = "".join(map(EVENT.format, range(size)))
    calendar = Calendar(f"BEGIN:VCALENDAR\r\n{events}END:VCALENDAR\r\n".encode())
    return {
        "crontab": folder / "crontab",
        "page": site.url,
        "calendar": stack.enter_context(calendar),
        "slack": stack.enter_context(Slack()),
        "channel": stack.enter_context(Inbound()).url,
    }


def timed(computer, line):
    command, _, typed = line.partition(" < ")
    began = time.perf_counter()
    done = computer.run(*shlex.split(command), input=typed)
    assert done.returncode == 0, f"{line}\n{done.stderr}"
    return time.perf_counter() - began


def measure(folder, size):
    fill(folder, size, 50)
    with ExitStack() as stack:
        model = stack.enter_context(ScriptedModel(pass_the_trial))
        computer = stack.enter_context(Computer(folder))
        computer.cli("model", "add", "scripted", "--url", model.url)
        spans, given = asyncio.run(through_mcp(computer)), inputs(stack, folder, size)
        given["run"] = computer.cli("runs")[0]["id"]
        for round, card in zip(range(ROUNDS), computer.cli("approvals"), strict=False):
            for line in COMMANDS:
                seconds = timed(computer, line.format(round=round, card=card["id"], **given))
                spans.setdefault(f"`{line.strip()}`", []).append(seconds)
    return {name: statistics.median(each) * 1000 for name, each in spans.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (measure(Path(scratch, str(size)), size) for size in SIZES)
    print(f"| Milliseconds | {SIZES[0]} schedules | {SIZES[1]:,} |\n|---|---|---|")
    for name in small:
        print(f"| {name} | {small[name]:,.0f} | {large[name]:,.0f} |")
