from dataclasses import replace

import pytest

from services.runs import endings, steps
from services.store.tables.runs import RunRow
from sync.api.approvals import AnswerCard, GetApproval, ReadAudit
from sync.api.runs import CancelRun, ReadTranscript, StepState
from sync.api.runs import RunStatus as S
from sync.api.schedules import Cron, EditSchedule, Grant, GrantKind, Prompt, Standing
from sync.api.settings import ChangeSettings
from sync.api.work import BeginStep, Confinement, Done, EndStep, Go, Wait
from sync.text import Refused


@pytest.fixture
def desk(desk):
    desk.add_model()
    desk.add("job", Prompt("Work"), Cron("0 * * * *"))
    return desk


def ask(desk, run=None, command="touch m"):
    run = run or desk.start("job")
    assert desk.step(run, "shell", command=command) == Wait()
    desk.pause(run)
    return run


def approve_two_and_begin_one(desk):
    run = desk.start("job")
    desk.step(run, "shell", "1", command="a")
    desk.step(run, "shell", "2", command="b")
    desk.pause()
    for card in desk.cards:
        desk.answer(card=card)
    desk.step(run, "shell", "1", command="a")
    return run


def test_a_card_shows_only_once_its_run_is_saved(desk):
    run = desk.start("job")
    desk.step(run, "shell", command="touch m")
    assert desk.cards == []
    assert desk.pause().status is S.WAITING
    assert desk.schedule("job").status is Standing.WAITING
    assert [(card.tool, card.arguments) for card in desk.cards] == [
        ("shell", {"command": "touch m"})
    ]
    assert [notice.topic for notice in desk.notices] == ["card"]


def test_a_card_outlives_a_restart_and_its_step_is_released_once(desk):
    run = ask(desk)
    (card,) = desk.cards
    desk.restart()
    desk.tick(minutes=50)
    desk.answer()
    with pytest.raises(Refused, match="already approved on Laptop"):
        desk.answer(False, card)
    assert (desk.job.prompt, desk.job.conversation) == (None, "paused")
    assert desk.step(run, "shell", command="touch m").sandbox.confinement is Confinement.OPEN
    assert "outcome is unknown" in desk.step(run, "shell", command="touch m").result
    desk.restart()
    assert desk.do(ReadTranscript(run))[-1].state is StepState.UNKNOWN
    assert [(line.device, str(line.what)) for line in desk.do(ReadAudit())] == [
        ("Laptop", "Approved. Run a command: touch m")
    ]


def test_an_ok_takes_effect_though_its_run_was_cut_off_before_the_step(desk):
    run = ask(desk)
    desk.answer()
    desk.restart()
    desk.tick(hours=11)
    assert (desk.job.run, desk.job.prompt, desk.job.conversation) == (run, None, "paused")
    assert isinstance(desk.step(run, "shell", command="touch m"), Go)
    assert desk.reply().status is S.SUCCEEDED
    assert "failure" not in [notice.topic for notice in desk.notices]


@pytest.mark.parametrize("ended", [True, False])
def test_a_second_ok_outlives_a_crash_only_if_the_first_step_has_ended(desk, ended):
    run = approve_two_and_begin_one(desk)
    if ended:
        with desk.store.transaction() as tx:
            steps.end(tx, tx.need(RunRow, run), EndStep(run, "1", "did a", False))
    desk.restart()
    desk.tick()
    assert desk.run(run).status is (S.RUNNING if ended else S.INTERRUPTED)
    if ended:
        assert desk.step(run, "shell", "1", command="a") == Done("did a")
        assert isinstance(desk.step(run, "shell", "2", command="b"), Go)


@pytest.mark.parametrize(("hours", "holds"), [(11, True), (13, False)])
def test_an_ok_holds_for_twelve_hours_from_the_answer(desk, hours, holds):
    run = ask(desk)
    desk.tick(hours=11)
    desk.answer()
    desk.restart()
    desk.tick(hours=hours)
    verdict = desk.step(run, "shell", command="touch m")
    assert isinstance(verdict, Go) if holds else "has lapsed" in verdict.result


def test_a_step_that_asks_a_model_itself_leaves_the_next_ok_standing(desk):
    run = approve_two_and_begin_one(desk)
    desk.spend(run, 10)  # as a web search does
    assert isinstance(desk.step(run, "shell", "2", command="b"), Go)


def test_a_run_that_asked_its_model_again_is_not_taken_back_to_an_unused_ok(desk):
    run = ask(desk)
    desk.answer()
    desk.spend(run, 10)
    desk.restart()
    assert desk.run(run).status is S.INTERRUPTED


def test_a_run_that_is_cut_off_whenever_it_goes_on_is_given_up(desk):
    run = ask(desk)
    desk.answer()
    for _ in range(endings.RESUMES + 1):
        assert desk.run(run).status is S.RUNNING
        desk.restart()
        desk.tick()
    assert desk.run(run).status is S.INTERRUPTED
    assert desk.do(ReadTranscript(run))[-1].state is StepState.NOT_TAKEN


def test_an_answer_covers_only_the_action_that_was_shown(desk):
    run = ask(desk)
    (card,) = desk.cards
    with pytest.raises(Refused, match="another action"):
        desk.do(AnswerCard(card.id, "0" * 64, True))
    with pytest.raises(Refused, match="cannot be allowed for good"):
        desk.answer(grant=Grant(GrantKind.PREFIX, "rm"))
    desk.answer()
    with pytest.raises(Refused, match="changed after it was decided"):
        desk.step(run, "shell", command="rm -r m")


@pytest.mark.posix
def test_a_path_that_was_redirected_after_the_ok_is_not_written(desk, tmp_path):
    run, folder = desk.start("job"), tmp_path / "out"
    write = {"path": str(folder / "a.txt"), "content": "x"}
    desk.step(run, "write_file", **write)
    desk.pause()
    desk.answer()
    folder.symlink_to(desk.home.private)
    assert "leads elsewhere" in desk.step(run, "write_file", **write).result


def test_a_card_makes_hidden_characters_visible_and_cuts_nothing(desk):
    ask(desk, command="echo \u202eok\x1b[2K " + "x" * 20_000 + " END")
    shown = str(desk.cards[0].details[0].value)
    assert "\u202e" not in shown
    assert "\x1b" not in shown
    assert shown.endswith("x" * 20_000 + " END")


def test_several_cards_are_answered_one_by_one_and_a_denial_carries_its_note(desk):
    run = desk.start("job")
    desk.step(run, "shell", "1", command="a")
    desk.step(run, "shell", "2", command="b")
    desk.pause()
    first, second = desk.cards
    desk.answer(False, second, note="Use the staging server")
    assert desk.run(run).status is S.WAITING
    desk.answer(True, first)
    assert isinstance(desk.step(run, "shell", "1", command="a"), Go)
    assert "staging server" in desk.step(run, "shell", "2", command="b").result
    assert desk.reply().failed_steps == 1


def test_trying_again_after_three_denials_ends_the_run(desk):
    run = desk.start("job")
    for number in range(3):
        desk.step(run, "shell", str(number), command=f"rm {number}")
        desk.pause()
        desk.answer(False)
    with pytest.raises(Refused, match=r"three denials.*rm again"):
        desk.step(run, "shell", "4", command="rm again")


def test_always_allow_is_kept_for_that_schedule_and_action_until_revoked(desk, tmp_path):
    def write(name, path="out.md"):
        run = desk.start(name)
        verdict = desk.step(run, "write_file", path=str(tmp_path / path), content=run)
        desk.do(CancelRun(run))
        desk.jobs.clear()
        return type(verdict)

    desk.add("other", Prompt("Work"))
    desk.step(run := desk.start("job"), "write_file", path=str(tmp_path / "out.md"), content="1")
    desk.pause(run)
    desk.answer(grant=desk.cards[0].offers[0])
    desk.restart()
    assert [write("job"), write("job", "else.md"), write("other")] == [Go, Wait, Wait]
    saved = desk.schedule("job")
    desk.do(EditSchedule("job", saved.revision, replace(saved.spec, grants=())))
    assert write("job") is Wait


@pytest.mark.parametrize(("impatient", "minutes"), [(False, 12 * 60), (True, 1)])
def test_unanswered_cards_expire_and_never_pause_the_schedule(desk, impatient, minutes):
    desk.do(ChangeSettings({"time_out_cards": impatient}))
    desk.add("rare", Prompt("Work"))
    for _ in range(3):
        run = ask(desk, desk.start("rare"))
        (card,) = desk.cards
        desk.tick(minutes=minutes, seconds=-1)
        assert desk.run(run).status is S.WAITING
        desk.tick(seconds=1)
        assert desk.run(run).status is S.EXPIRED
    assert desk.do(ReadTranscript(run))[-1].state is StepState.NOT_TAKEN
    assert desk.schedule("rare").status is not Standing.PAUSED
    with pytest.raises(Refused, match="expired"):
        desk.answer(card=card)


def test_a_waiting_run_blocks_nothing_and_a_later_twin_replaces_it(desk):
    for command in ("same", "other", "same"):
        desk.tick(hours=1)
        if command == "other":
            (first,) = desk.cards
        ask(desk, desk.job.run, command)
    assert desk.statuses() == [S.SKIPPED, S.WAITING, S.WAITING]
    assert desk.do(GetApproval(first.id)).state == "replaced"
    assert len(desk.notices) == 2


def test_waiting_uses_none_of_the_time_limit(desk):
    run = desk.start("job")
    limit = desk.job.seconds
    ask(desk, run)
    desk.tick(minutes=45)
    desk.answer()
    assert desk.job.seconds == limit


def test_cancelling_a_waiting_run_withdraws_its_card(desk):
    desk.do(CancelRun(ask(desk)))
    assert desk.cards == []
    assert desk.schedule("job").status is Standing.FINE


def test_a_dry_run_shows_what_would_run_and_ask_with_no_effects(desk):
    run = desk.start("job", dry=True)
    assert isinstance(desk.step(run, "read_file", "1", path="memory/a.md"), Go)
    assert isinstance(desk.step(run, "write_file", "2", path="results/a", content=""), Done)
    assert isinstance(desk.step(run, "shell", "3", command="rm m"), Done)
    desk.step(run, "schedule_wakeup", "4", delaySeconds=5, reason="r", prompt="p")
    states = [entry.state for entry in desk.do(ReadTranscript(run))[2:]]
    assert states == [StepState.WOULD_RUN, StepState.WOULD_ASK, StepState.WOULD_RUN]
    assert desk.reply().dry
    assert (desk.cards, desk.messages(), len(desk.runs())) == ([], [], 1)


def test_behind_a_waiting_step_cards_are_drawn_but_nothing_starts(desk):
    def behind(tool, call, **arguments):
        with desk.store.transaction() as tx:
            step = BeginStep(run, call, tool, arguments, behind=True)
            return steps.begin(tx, tx.need(RunRow, run), step)

    desk.step(run := desk.start("job"), "shell", "1", command="make > results/log")
    assert (
        behind("read_file", "2", path="results/log") == behind("shell", "3", command="b") == Wait()
    )
    desk.pause()
    for card in desk.cards:
        desk.answer(card=card)
    assert behind("shell", "3", command="b") == Wait()
    assert isinstance(desk.step(run, "read_file", "2", path="results/log"), Go)
    assert isinstance(desk.step(run, "shell", "3", command="b"), Go)
