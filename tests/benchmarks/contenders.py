"""How to set up, start and drive Duebell and each rival. All use their shipped defaults, apart
from features that would call the network or the model on their own."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from datetime import UTC, datetime

from platformdirs import user_cache_path

from services.host import launch
from sync.api.devices import SetRemote
from sync.api.schedules import Once, Prompt
from tests import harness
from tests.fakes.network import paired, relay_process

CACHE = user_cache_path("duebell-benchmarks")
FAR_OFF = 4_000_000_000  # a due time that never comes
ADDS = 9


def prompt(number):
    return f"Say pong-{number}."


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Contender:
    package = None
    listing = None  # the command that lists schedules

    def __init__(self, folder):
        self.folder, self.extras = folder, ExitStack()
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TZ": "UTC"}

    @classmethod
    def program(cls, name):
        return CACHE / cls.__name__.lower() / "bin" / name

    @classmethod
    def install(cls):
        if cls.package and not (done := cls.program("installed")).exists():
            subprocess.run([sys.executable, "-m", "venv", done.parents[1]], check=True)
            subprocess.run([cls.program("pip"), "install", "-q", *cls.package], check=True)
            done.touch()

    def run(self, *command):
        done = subprocess.run(command, env=self.environment, cwd=self.folder, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    def write(self, path, value):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(json.dumps(value))

    def seconds_to_add(self):
        """The median time to add a schedule to 1,000, inside the rival's own process."""
        timing = (
            f"import statistics, time\nspans = []\nfor n in range(1000, {1000 + ADDS}):\n"
            "    time.sleep(0.1)\n"  # as between Duebell's
            "    began = time.perf_counter(); add(n); spans.append(time.perf_counter() - began)\n"
            "print(statistics.median(spans))"
        )
        code = f"{self.adder}\nfor n in range(1000): add(n)\n{timing}"
        return float(self.run(self.program("python"), "-c", code).split()[-1])


class Nanobot(Contender):
    package = ("nanobot-ai==0.5.0",)
    adder = f"""
import asyncio, pathlib, loguru
from nanobot.cron.service import CronService
from nanobot.cron.types import CronSchedule
loguru.logger.remove()
jobs = CronService(pathlib.Path("many/jobs.json"))
jobs._running, jobs._arm_timer = True, lambda: None  # as in its gateway, which saves each add
def add(n):
    jobs.add_job(f"job {{n}}", CronSchedule("at", at_ms={FAR_OFF}000), "Say pong.",
                 session_key="cli:direct", origin_channel="cli", origin_chat_id="direct")
"""

    @classmethod
    def install(cls):
        super().install()
        # It would download its tokenizer's vocabulary, which this wheel happens to hold.
        if not (CACHE / "litellm").exists():
            only = ("--no-deps", "--target", CACHE, "litellm")
            subprocess.run([cls.program("pip"), "install", "-q", *only], check=True)

    def prepare(self, url, dues):
        vocabulary = CACHE / "litellm/litellm_core_utils/tokenizers"
        self.environment["TIKTOKEN_CACHE_DIR"] = str(vocabulary)
        defaults = {"model": "scripted", "provider": "custom", "langfuseEnabled": False}
        config = {
            "agents": {"defaults": {**defaults, "dream": {"enabled": False}}},
            "providers": {"custom": {"apiKey": "none", "apiBase": url}},
            "gateway": {"heartbeat": {"enabled": False}},
        }
        origin = {"sessionKey": "cli:direct", "originChannel": "cli", "originChatId": "direct"}
        jobs = [
            {
                "id": f"job{number}",
                "name": f"job {number}",
                "enabled": True,
                "schedule": {"kind": "at", "atMs": due * 1000},
                "payload": {"kind": "agent_turn", "message": prompt(number), **origin},
            }
            for number, due in enumerate(dues)
        ]
        self.write(".nanobot/config.json", config)
        self.write(".nanobot/workspace/cron/jobs.json", {"version": 1, "jobs": jobs})
        self.command = (self.program("nanobot"), "gateway")

    def ready(self):
        return listens(18790)


class Hermes(Contender):
    package = ("hermes-agent==0.19.0",)
    adder = """
from cron.jobs import create_job
def add(n): create_job("Say pong.", "2096-10-02T07:06:40+00:00", name=f"job {n}")
"""

    def prepare(self, url, dues):
        model = {"default": "scripted", "provider": "custom", "base_url": url, "api_key": "none"}
        config = {
            "model": {**model, "context_length": 128_000},
            "model_catalog": {"enabled": False},
            "curator": {"enabled": False},
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
        }
        self.write(".hermes/config.yaml", config)
        hermes = self.program("hermes")
        for number, due in enumerate(dues):
            at = datetime.fromtimestamp(due, UTC).isoformat()
            self.run(hermes, "cron", "create", at, prompt(number), "--name", f"job {number}")
        self.command, self.listing = (hermes, "gateway", "run"), (hermes, "cron", "list")

    def ready(self):
        log = self.folder / ".hermes/logs/agent.log"
        return log.exists() and "scheduler started" in log.read_text()


class Duebell(Contender):
    command = launch.command("serve")
    listing = launch.command("list")

    def prepare(self, url, dues):
        self.computer = harness.Computer(self.folder)
        self.environment["DUEBELL_HOME"] = str(self.computer.home.root)
        relay = self.extras.enter_context(relay_process())

        async def set_up():
            async with self.computer.client() as client:
                await harness.use_model(client, url)
                await client.call(SetRemote(relay.url))
                await paired(client, self.folder / "phone")
                for number, due in enumerate(dues):
                    at = Once(datetime.fromtimestamp(due, UTC))
                    await harness.add(client, f"job {number}", Prompt(prompt(number)), at)

        with self.computer:
            asyncio.run(set_up())

    def ready(self):
        return self.computer.port

    def seconds_to_add(self):
        """Through the link and with a durable commit, which the rivals' figures leave out."""

        async def add_many():
            at, spans = Once(datetime.fromtimestamp(FAR_OFF, UTC)), []
            async with self.computer.client() as client:
                for number in range(1000 + ADDS):
                    began = time.perf_counter()
                    await harness.add(client, f"far {number}", Prompt("Say pong."), at)
                    spans.append(time.perf_counter() - began)
                    await asyncio.sleep(0.1 if number >= 999 else 0)
            return sorted(spans[-ADDS:])[ADDS // 2]

        return asyncio.run(add_many())
