"""Operations on schedules."""

from sqlmodel import col, func, or_, select

from services.host.zone import local_zone
from services.operations.registry import Request, handles
from services.operations.saving import (
    change,
    checked,
    create,
    description,
    find,
    remove,
    restart,
    runs_as,
    switch,
)
from services.runs import roles, standing
from services.schedules import times, validation
from services.schedules.phrases import resolve
from services.schedules.presets import HEARTBEAT
from services.schedules.zones import zone_named, zone_names
from services.sources import time, webhook
from services.store.tables.schedules import ScheduleRow
from services.store.tx import Tx
from sync.api import schedules as api
from sync.api.schedules import Timed
from sync.text import Refused, say

_PREVIEW_LIMIT = 1000


@handles
def add(tx: Tx, op: api.AddSchedule) -> api.Schedule:
    return create(tx, op.spec, enabled=op.enabled).view()


@handles
def edit(tx: Tx, op: api.EditSchedule) -> api.Schedule:
    change(tx, row := find(tx, op.schedule), op.revision, op.spec)
    return row.view()


@handles
def switch_schedule(tx: Tx, op: api.SwitchSchedule) -> api.Schedule:
    switch(tx, row := find(tx, op.schedule), op.on)
    return row.view()


@handles
def resume(tx: Tx, op: api.ResumeSchedule) -> api.Schedule:
    row = find(tx, op.schedule)
    time.catch_up(tx, row)
    if row.retry_at:
        standing.clear(row)
    switch(tx, row, True)
    restart(tx, row)
    return row.view()


@handles
def delete(tx: Tx, op: api.DeleteSchedule) -> api.Schedule:
    remove(tx, row := find(tx, op.schedule))
    return row.view()


@handles
def undo_delete(tx: Tx, op: api.UndoDelete) -> api.Schedule:
    row = tx.need(ScheduleRow, op.id, say("That schedule is gone for good."))
    if row.deleted:
        checked(tx, row.spec, row)
        row.deleted, row.name_key = None, validation.name_key(row.spec.name)
        restart(tx, row)
    return row.view()


@handles
def get(tx: Tx, op: api.GetSchedule) -> api.Schedule:
    return find(tx, op.schedule).view()


@handles
def list_schedules(tx: Tx, op: api.ListSchedules) -> list[api.Schedule]:
    key = col(ScheduleRow.name_key)
    where = [ScheduleRow.space == tx.space, key.is_not(None)]
    if op.search.strip():
        where.append(key.contains(validation.name_key(op.search), autoescape=True))
    if op.kinds:
        where.append(func.json_extract(ScheduleRow.spec, "$.source.kind").in_(op.kinds))
    if op.role:
        where.append(runs_as(roles.find(tx, op.role).id))
    first = [] if op.after else tx.where(ScheduleRow, ScheduleRow.preset == HEARTBEAT, *where[1:])
    last = tx.need(ScheduleRow, op.after) if op.after else None
    if last and last.preset != HEARTBEAT:
        where.append(key > validation.name_key(last.spec.name))
    preset = col(ScheduleRow.preset)
    query = tx.select(ScheduleRow, *where, or_(preset.is_(None), preset != HEARTBEAT))
    rows = [*first, *tx.page(query.order_by(key), op.limit)]
    return [row.view() for row in rows[: op.limit]]


@handles
def preview(tx: Tx, op: api.PreviewTiming) -> api.Preview:
    zone = zone_named(op.zone or local_zone())
    source = op.source or resolve(op.words or "", zone, tx.now)
    if not 0 < op.count <= _PREVIEW_LIMIT:
        raise Refused(say("Ask for 1 to {most} at a time.", most=_PREVIEW_LIMIT), field="count")
    upcoming = []
    if isinstance(source, Timed):
        times.check(source, zone, tx.now)
        every = times.times(source, zone, tx.now)
        upcoming = [at.astimezone(zone) for at, _ in zip(every, range(op.count), strict=False)]
    return api.Preview(source, zone.key, description(tx, source, zone.key), tuple(upcoming))


@handles
def zones(tx: Tx, op: api.ListZones) -> list[str]:
    return zone_names()


@handles
async def webhook_urls(request: Request, op: api.WebhookUrls) -> dict[str, str]:
    # Not whole rows: the process would keep the memory that it took to hold them all at once.
    hooks = select(ScheduleRow.id, ScheduleRow.webhook).where(
        col(ScheduleRow.webhook).is_not(None), col(ScheduleRow.deleted).is_(None)
    )
    found = await request.read(
        lambda tx: tx.session.exec(hooks.where(*tx.visible(col(ScheduleRow.space)))).all()
    )
    return {id: webhook.url(request.service.port, secret or "") for id, secret in found}


@handles
def regenerate_webhook(tx: Tx, op: api.RegenerateWebhook) -> None:
    if not (row := find(tx, op.schedule)).webhook:
        raise Refused(say("{name} is not started by a webhook.", name=row.spec.name))
    row.webhook = webhook.new_secret()
