"""The service's logic on a real database, with a clock that the test turns and no processes."""

from datetime import UTC, datetime, timedelta

from services.host.folders import Home
from services.operations.dispatch import HANDLERS
from services.runs import agent, cards, runner, steps
from services.server.main import settle
from services.sources.time import Timer
from services.store.caller import Caller
from services.store.store import Store
from services.store.tables.base import FIRST_SPACE
from services.store.tables.models import ModelRow
from services.store.tables.outbox import OutboxRow
from services.store.tables.runs import RunRow
from sync.api.approvals import AnswerCard, ListApprovals
from sync.api.chats import ListMessages
from sync.api.models import Provider
from sync.api.runs import GetRun, ListRuns, RunNow, Usage
from sync.api.schedules import AddSchedule, Cron, GetSchedule, Spec
from sync.api.work import AgentResult, BeginStep, Ending, Spend
from sync.operation import Scope
from sync.text import say

USER = Caller("user", "Laptop", Scope.LOCAL)
START = datetime(2027, 2, 9, 14, 0, tzinfo=UTC)


class Desk:
    """The test stands in for the worker: it takes `jobs` and answers them with `finish`."""

    def __init__(self, folder, now=START):
        self.now = now
        self.home = Home(folder.resolve() / "home")
        self.home.create()
        self.store = Store(self.home, lambda: self.now)
        self.restart()

    def restart(self):
        self.jobs, self.timer = {}, Timer(self.now)
        with self.store.transaction() as tx:
            settle(tx, say("Duebell stopped."))

    def do(self, operation, caller=USER, space=FIRST_SPACE):
        with self.store.transaction(caller, space) as tx:
            return HANDLERS[type(operation).__name__][1](tx, operation)

    def add(self, name, action, source=None, **rules):
        spec = Spec(name, source or Cron("0 0 29 2 *"), action, rules.pop("zone", "UTC"), **rules)
        return self.do(AddSchedule(spec))

    def add_model(self):
        with self.store.transaction() as tx:
            url = "http://127.0.0.1:9/v1"
            tx.add(ModelRow(name="small", provider=Provider.COMPATIBLE, url=url, default=True))

    def tick(self, **later):
        """Moves the clock, and lets the duties do what is due."""
        self.now += timedelta(**later)
        with self.store.transaction() as tx:
            cards.expire(tx)
            while (due := self.timer.tick(tx)) and due <= self.now:
                pass
            for _ in range(3):
                self.jobs |= runner.claim(tx).jobs

    def start(self, name, **options):
        """Run now. Returns the run's id."""
        run = self.do(RunNow(name, **options))
        self.tick()
        return run.id

    def finish(self, answer, run=None):
        """Answers a run's job, by default the only one. Returns the run as it then stands."""
        (run,) = [run] if run else self.jobs
        job = self.jobs.pop(run)
        with self.store.transaction() as tx:
            if following := runner.go_on(run, lambda tx, row: job.then(tx, row, answer), 0, tx):
                self.jobs[run] = following
        return self.run(run)

    def reply(self, text="Done.", run=None):
        return self.finish(AgentResult(Ending.REPLIED, f"after {text}", text), run)

    def pause(self, run=None):
        return self.finish(AgentResult(Ending.WAITING, "paused"), run)

    def step(self, run, tool, call="1", **arguments):
        with self.store.transaction() as tx:
            return steps.begin(tx, tx.need(RunRow, run), BeginStep(run, call, tool, arguments))

    def spend(self, run, tokens, cost=None):
        with self.store.transaction() as tx:
            return agent.spend(tx, tx.need(RunRow, run), Spend(run, Usage("small", tokens, cost)))

    def answer(self, approve=True, card=None, **more):
        (card,) = [card] if card else self.cards
        answered = self.do(AnswerCard(card.id, card.digest, approve, **more))
        self.tick()
        return answered

    def run(self, id):
        return self.do(GetRun(id))

    def runs(self, name=None):
        """Oldest first."""
        return self.do(ListRuns(name, limit=200))[::-1]

    def statuses(self, name=None):
        return [run.status for run in self.runs(name)]

    def schedule(self, name):
        return self.do(GetSchedule(name))

    def messages(self, chat="inbox"):
        return self.do(ListMessages(chat, limit=200))[::-1]

    @property
    def job(self):
        (job,) = self.jobs.values()
        return job.operation

    @property
    def cards(self):
        return self.do(ListApprovals())

    @property
    def notices(self):
        with self.store.transaction() as tx:
            return [row.notice for row in tx.where(OutboxRow, OutboxRow.carrier == "desktop")]
