"""Two weeks of history, written into a data folder before its service starts."""

from datetime import UTC, datetime, timedelta

from services.schedules.times import next_time
from services.store.tables.runs import RunRow
from services.store.tables.schedules import ScheduleRow
from sync.api.runs import Cause, Delivery, RunStatus, Usage
from sync.api.schedules import Check, Command, Cron, Interval, Prompt, Reminder, Webhook
from sync.text import say
from tests.desk import Desk

NEWS = "Summarise what changed on the council's planning pages, and flag anything on our street."


def write_past(folder):
    desk = Desk(folder, now := datetime.now(UTC))
    news = desk.add("Planning news", Prompt(NEWS), Cron("30 7 * * *"), note="For the newsletter")
    site = desk.add("Website is up", Check("true"), Interval(3600, now + timedelta(minutes=59)))
    sync = desk.add("Sync the NAS", Command("true"), Cron("0 3 * * *"))
    held = desk.add("Follow up on the refund", Reminder("Ask again"), Cron("0 10 * * 1"))
    desk.add("Doorbell", Reminder("Someone is at the door"), Webhook())

    with desk.store.transaction() as tx:

        def ran(schedule, due, status, seconds=0, **facts):
            ended = due + timedelta(seconds=seconds)
            timed = {"started": due, "finished": ended, "seconds": seconds} if seconds else {}
            row = tx.get(ScheduleRow, schedule.id)
            row.recent = (*row.recent, status)[-10:]
            run = RunRow(schedule=row.id, name=row.spec.name, cause=Cause.TIMER, due=due)
            tx.add(run.sqlmodel_update({"status": status, **timed, **facts}))

        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
        unreachable = say("The NAS did not answer within 30 seconds.")
        for ago in range(14, 0, -1):
            day = midnight - timedelta(days=ago)
            usage = Usage("qwen3:14b", 4000 + 310 * (ago % 5), 0.012 + 0.004 * (ago % 5))
            ran(
                news,
                day + timedelta(hours=7.5),
                RunStatus.SUCCEEDED,
                18 + ago * 7 % 23,
                output="Two new applications. Neither is on your street.",
                usage=usage,
                delivery=Delivery.DELIVERED,
            )
            outcome = (RunStatus.FAILED, 30) if ago <= 3 else (RunStatus.QUIET, 12)
            ran(sync, day + timedelta(hours=3), *outcome, reason=unreachable if ago <= 3 else None)
        night = midnight - timedelta(days=1)
        gap = {"count": 8, "last_due": night + timedelta(hours=7)}
        ran(site, night, RunStatus.MISSED, reason=say("The computer was asleep."), **gap)

        for daily in (news, sync):  # neither may come due while the tests run
            row = tx.get(ScheduleRow, daily.id)
            row.next_due = next_time(row.spec.source, row.zone, now + timedelta(hours=1))
        paused = tx.get(ScheduleRow, sync.id)
        paused.error, paused.retry_at = unreachable, now + timedelta(hours=6)
        waiting = tx.get(ScheduleRow, held.id)
        waiting.held, waiting.enabled, waiting.next_due = True, False, None
    desk.store.close()
