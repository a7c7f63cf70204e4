"""Approval cards: on a screen of their own, among other things, and in the desktop's corner."""

import asyncio
from collections.abc import Callable, Container
from datetime import datetime

import flet as ft

from sync.api.approvals import BEYOND_SPACE, AnswerCard, Approval, CardState, Detail, GetApproval
from sync.api.schedules import Grant, GrantKind
from sync.text import Refused, Text, say, verbatim
from views import theme, words
from views.browser.picture import Picture
from views.calls import use_query
from views.reactive import component, each, keyed, use_cell, use_kept, use_task
from views.state import app
from views.widgets.buttons import Handler, button, buttons, icon_button, nothing
from views.widgets.fields import Field, choice_rows
from views.widgets.layout import Fitted, card, group, line, row, screen, stack
from views.widgets.states import loading, notice, problem
from views.widgets.status import Look
from views.widgets.text import Ticking, body, caption, code, heading

_SETTLE = 0.3  # seconds for the open screen to show a new card, before the corner does


def is_open(approval: Approval) -> bool:
    return approval.state is CardState.OPEN


def use_cards(where: Callable[[Approval], object] = bool) -> tuple[str, ...]:
    """Open cards, oldest first. One that closes while in view stays, to say how it ended."""
    seen: set[str] = use_kept(set)
    ids = app().mirror.select(
        Approval,
        lambda one: (is_open(one) or one.id in seen) and where(one),
        lambda one: (one.created, one.id),
    )
    seen.update(ids)
    return ids


@component
def Card(id: str) -> ft.Control:
    view = app().cards_in_view

    def leave() -> None:
        rest = list(view.peek())
        rest.remove(id)
        view.set(tuple(rest))

    ft.use_effect(lambda: view.set((*view.peek(), id)), [], cleanup=leave)
    return Face(id)


@component
def Face(id: str, later: Handler | None = None) -> ft.Control:
    approval = app().mirror.get(Approval, id)
    if not approval:
        return nothing()
    dismiss = later and icon_button(ft.Icons.CLOSE_ROUNDED, say("Not now"), later)
    if not is_open(approval):
        word, icon, color = _outcome(approval)
        about = words.joined(verbatim(approval.name), approval.title)
        return group(row(word, about, icon=icon, color=color, trailing=dismiss))
    asker = say("{name} needs your OK", name=approval.name)
    if approval.chat and not approval.schedule:
        asker = say("The chat “{name}” needs your OK", name=approval.name)
    return card(
        line(
            ft.Icon(ft.Icons.FRONT_HAND_ROUNDED, theme.WARN),
            stack(caption(asker, theme.WARN), heading(approval.title), gap=0, expand=True),
            dismiss,
            gap=theme.M,
        ),
        Picture(approval.id) if approval.picture else None,
        *map(_detail, approval.details),
        Answers(approval),
        border=ft.Border.all(1, theme.faint(theme.WARN, 0.45)),
    )


def _detail(detail: Detail) -> ft.Control:
    """The action's own text is set apart from what Duebell says about it."""
    exact = detail.value.code == verbatim("").code
    value = code(detail.value) if exact else body(detail.value)
    return stack(caption(detail.label), value, gap=theme.XS if exact else 0)


def _outcome(approval: Approval) -> Look:
    device = approval.answered_by or ""
    match approval.state:
        case CardState.APPROVED:
            word = say("Approved on {device}", device=device)
            return Look(word, ft.Icons.CHECK_CIRCLE_ROUNDED, theme.GOOD)
        case CardState.DENIED:
            word = say("Denied on {device}", device=device)
            return Look(word, ft.Icons.BLOCK_ROUNDED, theme.BAD)
        case CardState.EXPIRED:
            word = say("Expired, so the step was not taken")
        case CardState.REPLACED:
            word = say("A later run asked for the same thing")
        case _:
            word = say("Its run ended, so the step was not taken")
    return Look(word, ft.Icons.TIMER_OFF_ROUNDED, theme.MUTED)


def reach(grant: Grant) -> Text:
    """What Always allow would cover."""
    wider = {
        GrantKind.PREFIX: say("Any command that starts with “{value}”", value=grant.value),
        GrantKind.SITE: say("Any page on {value}", value=grant.value),
        GrantKind.FOLDER: say("Reading anything in {value}", value=grant.value),
        GrantKind.TOOL: say("Any use of {value}", value=grant.value),
        GrantKind.RECIPIENT: say("Sending anything to {value}", value=grant.value),
    }
    return wider.get(grant.kind, say("Exactly this action"))


@component
def Answers(approval: Approval) -> ft.Control:
    here = app()
    offers = approval.offers
    chosen, note, unfolded = use_cell(0), use_cell(""), use_cell(False)

    def time_left(now: datetime) -> Text:
        seconds = approval.expires.timestamp() - now.timestamp()
        return say("{duration} left to answer", duration=words.duration(seconds))

    why = stack(caption(approval.why), Ticking(time_left), gap=2, expand=True)
    if not here.may(AnswerCard):
        return stack(line(why), body(say("This device can only view. Answer on another one.")))
    if approval.id in here.cards_sending.get():
        ring = ft.ProgressRing(width=18, height=18, stroke_width=2)
        sending = ft.Semantics(content=body(say("Sending")), live_region=True, container=True)
        return stack(line(why), line(ring, sending, gap=theme.M, height=theme.TARGET))

    def answer(approve: bool, grant: Grant | None = None, note: str = "") -> None:
        here.cards_sending.set(here.cards_sending.peek() | {approval.id})
        here.spawn(_send(AnswerCard(approval.id, approval.digest, approve, grant, note)))

    def options() -> ft.Control:
        reaches = {index: (reach(offer), None) for index, offer in enumerate(offers)}
        wider = choice_rows(chosen.get(), reaches, chosen.set)
        return stack(
            stack(caption(say("Always allow covers")), wider, gap=0) if len(offers) > 1 else None,
            Field(say("Note for the agent, if you deny"), note.get(), note.set),
        )

    more = icon_button(
        ft.Icons.EXPAND_LESS_ROUNDED if unfolded.get() else ft.Icons.TUNE_ROUNDED,
        say("Options"),
        lambda: unfolded.set(not unfolded.peek()),
    )
    if approval.beyond_space and here.limited:
        barred = notice(BEYOND_SPACE, icon=ft.Icons.LOCK_ROUNDED)
        return stack(line(why), barred, buttons(button(say("Deny"), lambda: answer(False))))
    choices = buttons(
        button(say("Approve"), lambda: answer(True), "main"),
        button(say("Always allow"), lambda: answer(True, offers[chosen.peek()]))
        if offers
        else None,
        button(say("Deny"), lambda: answer(False, note=note.peek()), "danger"),
    )
    folded_out = options() if unfolded.get() else None
    return stack(line(why, more, gap=0), folded_out, choices)


async def _send(answer: AnswerCard) -> None:
    here = app()
    try:
        await here.call(answer)
    except Refused as refusal:
        here.tell(refusal.text)
    finally:
        here.cards_sending.set(here.cards_sending.peek() - {answer.id})


@component
def CardScreen(id: str) -> ft.Control:
    here = app()
    approval, asked = here.mirror.get(Approval, id), use_query(GetApproval(id))
    if not approval:
        return screen(say("Approval"), problem(asked.error) or loading())
    place = f"/chats/{approval.chat}" if approval.chat else f"/runs/{approval.run}"
    name = say("Open the chat") if approval.chat else say("See the run")
    link = buttons(button(name, lambda: here.go(place), "plain"))
    return screen(say("Approval"), stack(*each(Card, (id,)), link))


@component
def Arrivals() -> ft.Control:
    """A card that came while the app was open, unless a screen shows it."""
    here = app()
    waiting = here.mirror.select(Approval, is_open, lambda one: one.created)
    known: set[str] = use_kept(lambda: set(waiting))
    arrived = use_cell(tuple[str, ...]())

    async def announce() -> None:
        await asyncio.sleep(_SETTLE)
        fresh = [id for id in waiting if id not in known and id not in here.cards_in_view.peek()]
        known.update(waiting)
        arrived.set((*arrived.peek(), *fresh))
        await asyncio.sleep(2)  # long enough to read how one was answered
        arrived.set(tuple(id for id in arrived.peek() if id in waiting))

    def put_away(ids: Container[str]) -> None:
        arrived.set(tuple(id for id in arrived.peek() if id not in ids))

    in_view = here.cards_in_view.get()
    use_task(announce, waiting)
    ft.use_effect(lambda: put_away(in_view), [in_view])
    shown = [id for id in arrived.get() if id not in in_view]
    if not shown or here.route.get() == "/":
        return nothing()
    id = shown[0]  # a newer one waits its turn, or it could slip in under a click

    return ft.Container(
        keyed(id, Fitted(lambda: Face(id, lambda: put_away({id})))),
        width=420,
        border_radius=theme.RADIUS,
        shadow=ft.BoxShadow(blur_radius=24, color=theme.faint(ft.Colors.BLACK, 0.25)),
    )
