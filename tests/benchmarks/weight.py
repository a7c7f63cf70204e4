"""Where the service's memory and start go, and a command's time: layer by layer.

python -m tests.benchmarks.weight

Each row is a fresh Python that imports that layer and all above it.
"""

import statistics
import subprocess
import sys
import tempfile

import psutil

from services.host.folders import CODE
from tests.benchmarks.usage import commands_cpu, cpu, memory
from tests.harness import Computer

ROUNDS = 9
LINK = (
    "asyncio, websockets.asyncio.client, cryptography.hazmat.primitives.asymmetric.x25519,"
    "cryptography.hazmat.primitives.ciphers.aead"
)
SERVICE = {
    "Python": "sys",
    "asyncio, websockets and cryptography": LINK,
    "SQLModel, with SQLAlchemy and pydantic": "sqlite3, sqlmodel",
    "APScheduler": "apscheduler.schedulers.asyncio",
    "The tables, with their records and cattrs": "services.store.tables",
    "click, uvicorn, Starlette and filelock": "click, uvicorn, starlette.applications, filelock",
    "The rest of Duebell": "services.cli.main, services.server.main",
}
COMMAND = {
    "Python": "sys",
    "asyncio, websockets and cryptography": LINK,
    "click and cattrs": "click, cattrs.preconf.json",
    "Duebell's modules": "services.cli.main, services.cli.schedules, services.cli.connection",
}


def imported(modules):
    code = f"import gc; gc.disable(); import {', '.join(modules)}; print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with psutil.Popen([sys.executable, "-c", code], cwd=CODE, **pipes) as process:
        assert process.stdout.readline()
        figures = cpu(process), memory(process)
        process.kill()
    return figures


def ready(computer):
    with computer:
        process = psutil.Process(computer.process.pid)
        return cpu(process), memory(process)


def listing(computer):
    before = commands_cpu()
    computer.cli("list")
    return (commands_cpu() - before,)


def row(name, measure, *arguments):
    rounds = [measure(*arguments) for _ in range(ROUNDS)]
    seconds, *size = map(statistics.median, zip(*rounds, strict=True))
    print(f"| {name} | {seconds:.2f} | {''.join(f'{mib:.0f}' for mib in size)} |")


def layers(title, modules):
    print(f"\n| {title} | CPU so far (s) | Memory so far (MiB) |\n|---|---|---|")
    for count, name in enumerate(modules, 1):
        row(name, imported, list(modules.values())[:count])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        computer = Computer(scratch)
        layers("The service", SERVICE)
        row("Database opened, listening", ready, computer)
        layers("`list`", COMMAND)
        with computer:
            row("Handshake, answer and exit", listing, computer)
