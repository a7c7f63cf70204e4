"""A computer at work, with a relay, a phone, a model and a channel that note what they see.

Every job has a name of its own. It appends that name to a file, and gives it as its result.
"""

import asyncio
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.client import HTTPException
from urllib.request import ProxyHandler, Request, build_opener

import psutil

from services.cli.connection import lasting
from sync.api.approvals import AnswerCard, Approval, CardState
from sync.api.devices import SetRemote
from sync.api.notifications import AddChannel
from sync.api.runs import Delivery, ListRuns, RunNow, RunStatus
from sync.api.schedules import Command, Once, Prompt, TellMe, Webhook, WebhookUrls
from sync.api.updates import Update
from sync.channel import Pace
from sync.client import Client
from sync.text import Refused
from tests.fakes.carriers import Inbound
from tests.fakes.model import ScriptedModel, call
from tests.fakes.network import free_port, paired, relay_process
from tests.harness import Computer, add, use_model

KINDS = ("timed", "hook", "prompt")
_TOLD = {"channels": ("Receiver",), "tell": TellMe.EVERY}
_LONGEST_WAIT = 900  # seconds: the outbox may pause for ten minutes


@asynccontextmanager
async def household(folder, rng):
    async with AsyncExitStack() as stack:
        house = Household(stack.enter_context(Computer(folder)), rng)
        house.model = stack.enter_context(ScriptedModel(script))
        house.receiver = stack.enter_context(Inbound())
        stack.callback(house.kill_relay)
        house.start_relay()
        house.owner = owner = await stack.enter_async_context(lasting(house.computer.home))
        await use_model(owner, house.model.url)
        await owner.call(AddChannel("Receiver", f"http://{house.receiver.host}/in"))
        await owner.call(SetRemote(house.relay.url))
        phone = Client(*await paired(owner, folder / "phone"), pace=Pace(slowest_redial=1))
        house.phone = await stack.enter_async_context(phone)
        house.tasks = await stack.enter_async_context(asyncio.TaskGroup())
        stack.callback(house.tasks.create_task(house.answer_cards()).cancel)
        yield house


def script(request):
    name = next(word for word in request.prompt.split() if word.startswith("prompt-"))
    return f"did {name}" if request.results else call("shell", command=f"echo {name} >> effects")


def worker_of(computer):
    with suppress(psutil.Error):
        children = psutil.Process(computer.process.pid).children()
        return next((one for one in children if one.cmdline()[-1:] == ["worker"]), None)


class Household:
    def __init__(self, computer, rng):
        self.computer, self.rng = computer, rng
        self.jobs = []  # their names
        self.cards = {}  # as the phone last saw them
        self.answers = {}  # by job: whether the phone approved
        self._relay_port, self._relaying = free_port(), ExitStack()

    def start_relay(self):
        self.relay = self._relaying.enter_context(relay_process("--port", str(self._relay_port)))

    def kill_relay(self):
        self._relaying.close()

    def effects(self):
        file = self.computer.workspace / "effects"
        return file.read_text().split() if file.exists() else []

    def signs_of_life(self):
        return sum(map(len, (self.effects(), self.cards, self.model.requests, self.receiver.posts)))

    def begin(self, kind):
        self.jobs.append(name := f"{kind}-{len(self.jobs)}")
        return self.tasks.create_task(getattr(self, f"_{kind}")(name))

    def _command(self, name):
        return Command(
            f"echo {name} >> effects; sleep {self.rng.random() / 3:.2f}; echo did {name}"
        )

    async def _timed(self, name):
        while True:
            source = Once(datetime.now(UTC) + timedelta(seconds=self.rng.uniform(1, 2)))
            try:
                return await add(
                    self.owner, name, self._command(name), source, run_if_missed=True, **_TOLD
                )
            except Refused:
                if source.at > datetime.now(UTC):  # else it passed while the service was down
                    raise

    async def _hook(self, name):
        schedule = await add(self.owner, name, self._command(name), Webhook(), **_TOLD)
        url = (await self.owner.call(WebhookUrls()))[schedule.id]
        for _ in range(2):  # as a sender does that missed the first answer
            while not await asyncio.to_thread(_post, url, key=name):
                await asyncio.sleep(0.3)

    async def _prompt(self, name):
        await add(self.owner, name, Prompt(f"Do {name} now"), **_TOLD)
        await self.owner.call(RunNow(name))

    async def answer_cards(self):
        async for push in self.phone.follow():
            for card in push.records if isinstance(push, Update) else ():
                if isinstance(card, Approval):
                    if card.id not in self.cards:
                        self.tasks.create_task(self._answer(card))
                    self.cards[card.id] = card

    async def _answer(self, card):
        await asyncio.sleep(self.rng.random() / 2)
        approve = self.rng.random() < 0.8
        with suppress(Refused):  # which the verdict counts as a lost card
            await self.phone.call(AnswerCard(card.id, card.digest, approve))
            self.answers[card.name] = approve

    async def runs(self):
        found = []
        while page := await self.phone.call(
            ListRuns(before=found[-1].id if found else None, limit=200)
        ):
            found += page
        return found

    async def at_rest(self):
        """Every run, once nothing is under way, or once that is past hoping for."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WAIT):
                while True:
                    runs = await self.runs()
                    over = (r.status.final and r.delivery is not Delivery.PENDING for r in runs)
                    if len(runs) >= len(self.jobs) and all(over):
                        break
                    await asyncio.sleep(0.2 + len(runs) / 200)
        return runs

    async def verdict(self):
        """What happened, and the names of the jobs that broke each promise."""
        runs = await self.at_rest()
        ended = {run.name: run.status for run in runs}
        effects, heard = Counter(self.effects()), defaultdict(list)
        for post in self.receiver.posts:
            heard[post.json["title"].split(":")[0]].append(post.json["message"])
        done = {name for name in self.jobs if ended.get(name) is RunStatus.SUCCEEDED}
        cut = {name for name in self.jobs if ended.get(name) is RunStatus.INTERRUPTED}
        prompts = {name for name in self.jobs if name.startswith("prompt-")}
        approved = {name for name, approve in self.answers.items() if approve}
        unsure = {run.name for run in runs if "outcome is unknown" in str(run.reason)}
        allowed = {*self.jobs} - prompts | approved
        asked = [card.name for card in self.cards.values()]
        answered = (CardState.APPROVED, CardState.DENIED)
        told = {
            name: sum((f"did {name}" if name in done else "Interrupted") in m for m in heard[name])
            for name in done | cut
        }
        happened = {
            "jobs": len(self.jobs),
            "succeeded": len(done),
            "interrupted, and reported so": len(cut),
            "cards approved": len(approved),
            "cards denied": len(self.answers) - len(approved),
            "approved steps that ran": len(approved & {*effects}),
            "approved steps cut off as they started": len((approved & unsure) - {*effects}),
            "approved steps given up, cut off too often": len(approved - unsure - {*effects}),
            "results that arrived more than once": sum(count > 1 for count in told.values()),
        }
        broken = {
            "runs lost": {*self.jobs} - done - cut,
            "runs doubled": _repeated(run.name for run in runs),
            "cards lost": {*asked, *(prompts & done)} - {*self.answers}
            | {card.name for card in self.cards.values() if card.state not in answered},
            "cards doubled": _repeated(asked),
            "steps run twice": _repeated(self.effects()),
            "steps run without an OK": {*effects} - allowed,
            "successes with no effect": (done & allowed) - {*effects},
            "results undelivered": {name for name, count in told.items() if not count},
        }
        return happened, broken


def _repeated(names):
    return {name for name, count in Counter(names).items() if count > 1}


def _post(url, key):
    request = Request(url, b"", {"Idempotency-Key": key})
    with (
        suppress(OSError, HTTPException),
        build_opener(ProxyHandler({})).open(request, timeout=60) as answer,
    ):
        return answer.status == 202
