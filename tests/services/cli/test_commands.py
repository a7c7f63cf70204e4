"""The commands, each in its own process, against a real service."""

import json
import os
import subprocess
from datetime import datetime
from urllib.request import Request, urlopen

import pytest

from services.cli.commands import COMMANDS
from services.host import launch
from services.store import backups
from sync.api.runs import RunNow
from tests.fakes.model import ScriptedModel, call
from tests.harness import DEADLINE, Computer, settled, wait_until

RARELY = "0 0 29 2 *"


@pytest.fixture(scope="module")
def computer(tmp_path_factory):
    with Computer(tmp_path_factory.mktemp("cli"), TZ="UTC") as computer:
        yield computer


@pytest.fixture(autouse=True)
def terminal(computer, monkeypatch):
    """A terminal in another zone than the service's."""
    monkeypatch.setenv("DUEBELL_HOME", str(computer.home.root))
    monkeypatch.setenv("TZ", "Asia/Seoul")


def typed(*arguments, code=0, input=""):
    """What a command printed: its standard output, or its standard error if it must fail."""
    line = launch.command(*map(str, arguments))
    piped = input.encode(errors="surrogateescape")
    done = subprocess.run(line, input=piped, capture_output=True, timeout=DEADLINE)
    out, err = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == code, err
    assert "fault of its own" not in err
    return (err if code else out).replace(os.linesep, "\n")


def cli(*arguments):
    return json.loads(typed(*arguments, "--json"))


@pytest.fixture
def model():
    """Calls the shell when asked to count, and otherwise just answers."""

    def script(request):
        if "count" in request.prompt and not request.results:
            return call("shell", command="echo one two")
        return "All done."

    with ScriptedModel(script) as server:
        cli("model", "add", "scripted:1b", "--url", server.url)
        yield server
        cli("model", "remove", "scripted:1b")


def test_help_lists_every_command():
    overview = typed("--help")
    for name in COMMANDS:
        assert f"\n  {name} " in overview
    assert "'list'" in typed("lst", code=2)


def test_next_gives_times_with_the_zones_offset():
    shown = cli("next", "30 2 * * *", "--tz", "america/new_york", "--from", "2027-03-13T12:00Z")
    assert (shown["kind"], shown["description"]) == ("cron", "Daily at 2:30 AM")
    assert shown["times"][:2] == ["2027-03-14T03:00:00-04:00", "2027-03-15T02:30:00-04:00"]


def test_a_save_takes_the_terminals_zone_and_shows_three_runs():
    shown = typed("add", "Seoul", "40 6 * * *", "--remind", "Up")
    assert "Asia/Seoul" in shown
    assert shown.count(" 06:40\n") == 3
    saved = cli("show", "SEOUL")
    assert saved["next"].endswith("T06:40:00+09:00")
    assert saved.items() >= {"kind": "cron", "enabled": True, "status": "fine", "url": None}.items()


def test_edit_sets_keeps_and_clears_every_field(tmp_path):
    added = cli(
        *("add", "Full", RARELY, "--prompt", "Look", "--fast", "--context", "persistent"),
        *("--gate", "true", "--gate-mode", "NONEMPTY", "--gate-timeout", "5", "--late-limit", "4h"),
        *("--mode", "auto", "--run-seconds", "2m", "--day-cost", "0.5", "--note", "Mine"),
        *("--read", tmp_path, "--site", "example.com"),
    )
    assert added["gate"] == {"command": "true", "mode": "nonempty", "timeout": 5}
    assert (added["run_if_missed"], added["late_limit"], added["mode"]) == (True, 14400, "auto")
    assert (added["budget"]["run_seconds"], added["budget"]["day_cost"]) == (120, 0.5)
    assert {"kind": "folder", "value": str(tmp_path)} in added["grants"]
    shown = " ".join(typed("show", "Full").split())
    for words in (
        "Context Remember its earlier runs",
        "Gate true Run when it prints anything",
        "Run if missed Up to 4 h late",
        "Mode Auto",
        "Limits Seconds for one run: 120 US dollars a day: 0.5",
        "Run its own command: true",
        "Open a site: example.com",
    ):
        assert words in shown

    edited = cli("edit", "full", "every 35 minutes", "--name", "Fuller", "--prompt", "Look again")
    assert (edited["name"], edited["description"]) == ("Fuller", "Every 35 minutes")
    assert edited["action"] == added["action"] | {"text": "Look again"}
    assert all(edited[key] == added[key] for key in ("gate", "budget", "grants", "note", "zone"))

    clear = ("gate", "late-limit", "mode", "note", "read", "site", "run-seconds", "day-cost")
    bare = cli("edit", "fuller", *(f"--clear={name}" for name in clear))
    assert not any(bare[key] for key in ("gate", "late_limit", "mode", "note", "grants"))
    assert not any(bare["budget"].values())


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["45m", "--remind", "x"], "every 45m"),
        ([RARELY], "exactly one"),
        ([RARELY, "--remind", "x", "--command", "true"], "exactly one"),
        ([RARELY, "--remind", "x", "--model", "m"], "only with --prompt"),
        ([RARELY, "--remind", "x", "--tz", "Berlin"], "Europe/Berlin"),
        ([RARELY, "--remind", "x", "--late-limit", "soon"], "length of time"),
        ([RARELY, "--remind", "x", "--gate-mode", "changed"], "--gate"),
        ([RARELY, "--remind", "x", "--on", "failure"], "--after"),
        (["--remind", "x"], "Say when"),
    ],
)
def test_bad_input_is_refused_with_the_remedy(arguments, remedy):
    assert remedy in typed("add", "Bad", *arguments, code=1)


@pytest.mark.posix
def test_a_byte_that_is_not_text_is_refused_wherever_it_comes_in(monkeypatch):
    latin = os.fsdecode(b"caf\xe9")
    monkeypatch.setenv("SOME_KEY", latin)
    model = ("model", "add", "openai:latin")
    for arguments, what in [
        (("add", "Latin", RARELY, "--remind", latin), r'"caf\xe9"'),
        ((*model, "--key-stdin"), "The input"),
        ((*model, "--key-env", "SOME_KEY"), "SOME_KEY"),
    ]:
        assert typed(*arguments, input=latin, code=1).startswith(f"{what} is not valid UTF-8 text.")
    monkeypatch.setenv("HOME", f"/{latin}")
    assert "not valid" in typed("add", "Latin", RARELY, "--prompt", "x", "--read", "~", code=1)


def test_switching_deleting_and_undoing():
    added = cli("add", "Brief life", RARELY, "--remind", "x")
    assert cli("disable", "brief LIFE")["status"] == "off"
    assert cli("enable", added["id"])["enabled"]
    assert f"undelete {added['id']}" in typed("delete", "Brief life", "--yes")
    typed("show", "Brief life", code=1)
    assert cli("undelete", added["id"])["name"] == "Brief life"


def test_failures_pause_a_schedule_start_its_follower_and_show_in_the_history():
    cli("add", "Broken", RARELY, "--command", "echo oops && exit 3")
    follower = cli("add", "Triage", "--after", "broken", "--on", "failure", "--remind", "See")
    assert follower["kind"] == "after"
    for _ in range(3):
        assert "duebell transcript" in typed("run", "Broken", "--wait", code=1)
    runs = cli("runs", "broken", "--status", "FAILED", "--since", "yesterday")
    assert [(run["schedule"], "3" in run["error"]) for run in runs] == [("Broken", True)] * 3
    assert datetime.fromisoformat(runs[0]["finished"]).tzinfo
    assert cli("runs", "broken", "--until", "2h") == []
    assert "oops" in typed("transcript", runs[0]["id"])
    assert cli("resume", "Broken")["status"] != "paused"
    wait_until(lambda: cli("runs", "Triage"))


async def test_history_goes_past_one_page(computer):
    cli("add", "Often", RARELY, "--remind", "Again")
    first = cli("run", "Often", "--wait")
    assert (first["status"], first["output"], first["error"]) == ("succeeded", "Again", None)
    ids = [first["id"], cli("rerun", first["id"], "--wait")["id"]]
    async with computer.client() as client:
        for _ in range(200):
            run = await client.call(RunNow("Often"))
            ids.append((await settled(client, run)).id)
    assert [run["id"] for run in cli("runs", "Often", "--limit", 1000)] == ids[::-1]
    assert len(cli("runs", "Often", "--limit", 201)) == 201
    assert cli("inbox")[0]["text"] == "Again"


@pytest.mark.posix
def test_cancel_stops_a_run():
    cli("add", "Slow", RARELY, "--command", "sleep 600")
    cli("cancel", cli("run", "Slow")["id"])
    wait_until(lambda: cli("runs", "Slow", "--status", "cancelled"))


def test_stored_text_never_reaches_the_terminal_as_control_codes():
    text = "a\x1b[2J\x9b\r\u202eb"
    shown = typed("add", "Codes", RARELY, "--remind", text, "--note", text)
    shown += typed("run", "Codes", "--wait") + typed("runs") + typed("inbox")
    shown += typed("show", text, code=1) + typed("show", "Codes", "--json")
    assert "<U+001B>" in shown
    assert not set(shown) & set("\x1b\x9b\r\u202e")
    assert cli("runs", "Codes")[0]["output"] == text


def test_a_webhooks_address_works_and_can_be_replaced():
    old = cli("add", "Hook", "webhook", "--remind", "Called")["url"]
    new = cli("webhook", "regenerate", "hook")["url"]
    assert new != old
    assert [found["url"] for found in cli("list", "--search", "Hook")] == [new]
    with urlopen(Request(new, b"", method="POST")) as response:
        assert response.status == 202


def test_cards_are_shown_denied_and_approved_for_good(model):
    cli("add", "Counter", RARELY, "--prompt", "count")
    assert "[would ask]" in typed("run", "Counter", "--dry-run")

    shown = typed("run", "Counter", "--wait")
    (card,) = cli("approvals")
    assert (card["schedule"], card["tool"]) == ("Counter", "shell")
    assert card["arguments"]["command"] == "echo one two"
    assert f"duebell approve {card['id']}" in shown
    assert "no such offer" in typed("approve", card["id"], "--grant", 99, code=1)
    cli("deny", card["id"], "--note", "Not today")
    wait_until(lambda: cli("runs", "Counter")[0]["finished"])
    assert "Not today" in str(model.requests[-1].results)

    assert cli("run", "Counter", "--wait")["status"] == "waiting"
    (card,) = cli("approvals")
    cli("approve", card["id"], "--always")
    typed("approve", card["id"], code=1)
    wait_until(lambda: cli("runs", "Counter")[0]["finished"])
    assert cli("run", "Counter", "--wait")["status"] == "succeeded"
    assert "Counter" in typed("audit")

    held = cli("grants", "add", "Counter", "prefix", "git log")
    assert [grant["kind"] for grant in held] == ["exact", "prefix"]
    cli("grants", "revoke", "Counter", 1)
    assert cli("grants", "Counter") == [{"kind": "prefix", "value": "git log"}]


def test_approving_with_prefix_grants_the_wider_offer(model):
    cli("add", "Wider", RARELY, "--prompt", "count")
    cli("run", "Wider", "--wait")
    cli("approve", cli("approvals")[0]["id"], "--prefix")
    assert [grant["kind"] for grant in cli("grants", "Wider")] == ["prefix"]
    wait_until(lambda: cli("runs", "Wider")[0]["finished"])


def test_a_server_is_asked_for_its_models(model):
    assert cli("model", "find", "--url", model.url)


def test_chat_prints_each_reply_once_and_keeps_to_one_chat(model):
    assert typed("chat", "Hello") == "All done.\n"
    assert typed("chat", input="First\n\nSecond\n") == "All done.\n" * 2
    latest = next(chat for chat in cli("chats") if chat["kind"] == "talk")
    said = [message["text"] for message in cli("chats", latest["id"])]
    assert said == ["All done.", "Second", "All done.", "First"]
    assert "duebell approve" in typed("chat", "--chat", latest["id"], "Now count")
    cli("cancel", cli("approvals")[0]["run"])


def test_a_models_key_comes_from_the_terminal_and_is_never_printed(monkeypatch):
    with ScriptedModel(lambda request: "Hi.") as server:
        add = ("model", "add", "keyed", "--url", server.url, "--key-env", "MY_KEY")
        assert "MY_KEY is not set" in typed(*add, code=1)
        monkeypatch.setenv("MY_KEY", "sk-private")
        shown = typed(*add, "--json") + typed("model", "default", "keyed") + typed("model")
        shown += typed("model", "test", code=1)  # it answers without calling the tool
        assert "Bearer sk-private" in dict(server.requests[0].headers).values()
        assert "sk-private" not in shown
    cli("model", "remove", "keyed")
    assert "--url" in typed("model", "add", "qwen3:8b", code=1)


def test_heartbeat():
    changed = cli("heartbeat", "set", "--every", "30m", "--hours", "10pm-6am", "--gate", "date")
    assert changed["description"] == "Every 30 minutes from 10:00 PM to 6:00 AM"
    assert changed["gate"]["command"] == "date"
    changed = cli("heartbeat", "set", "--hours", "Always on", "--no-gate", "--every", "7d")
    assert (changed["source"]["hours"], changed["gate"]) == (None, None)
    assert "7 days" in typed("heartbeat", "set", "--every", "8d", code=1)
    assert cli("heartbeat", "on")["enabled"]
    cli("heartbeat", "off")
    assert not cli("heartbeat")["enabled"]
    cli("heartbeat", "instructions", "Watch the builds.")
    assert typed("heartbeat", "instructions").strip() == "Watch the builds."


def test_presets():
    cli("delete", "Weekly Review")
    assert [preset["key"] for preset in cli("presets")] == ["weekly-review"]
    assert cli("presets", "add", "Weekly Review")["preset"] == "weekly-review"
    for switch in ("check-ins", "morning-briefing"):
        assert cli("presets", switch, "on")["enabled"]
        assert not cli("presets", switch, "off")["enabled"]


@pytest.mark.parametrize(
    ("name", "words", "value"),
    [
        ("notify-completed", "ON", True),
        ("history_days", "30", 30),
        ("day_cost", "1.5", 1.5),
        ("run_seconds", "20m", 1200),
        ("event_mode", "Auto", "auto"),
        ("webhook_hosts", "a.example, b.example", ["a.example", "b.example"]),
    ],
)
def test_settings_are_read_by_their_type(name, words, value):
    assert cli("settings", "set", name, words) == {name.replace("-", "_"): value}


def test_a_setting_can_be_put_back():
    before = cli("settings")
    cli("settings", "set", "run_steps", 7)
    assert cli("settings", "get", "run_steps") == 7
    cli("settings", "reset", "run_steps")
    assert cli("settings") == before


def test_tool_servers_are_added_and_removed(monkeypatch):
    monkeypatch.setenv("NOTES", "private")
    cli("tools", "add", "notes", "notes-server --stdio", "--secret", "TOKEN=NOTES")
    assert [server["target"] for server in cli("tools")] == ["notes-server --stdio"]
    cli("tools", "remove", "notes")
    assert cli("tools") == []


def test_a_setting_of_the_wrong_type_or_name_is_refused():
    assert "integer" in typed("settings", "set", "history_days", "many", code=2)
    assert "duebell settings" in typed("settings", "get", "colour", code=1)


def test_list_imports_nothing_heavy(computer, monkeypatch):
    monkeypatch.setitem(computer.environment, "PYTHONPROFILEIMPORTTIME", "1")
    done = computer.run("list")
    assert "Feed Generator" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"sqlalchemy", "flet", "cronsim", "services.cli.editing"}


def test_the_service_starts_on_demand_stops_and_is_restored(tmp_path):
    own = Computer(tmp_path)
    try:
        stopped = own.run("status", "--json")
        assert (stopped.returncode, json.loads(stopped.stdout)["running"]) == (3, False)
        own.cli("add", "Soon", "in 2 seconds", "--remind", "Now", "--run-if-missed")
        wait_until(lambda: own.cli("runs", "Soon", "--status", "succeeded"))
        assert own.cli("status").keys() >= {"running", "pid", "port", "workspace", "database"}
        backups.take(own.home, "daily")
        assert own.cli("doctor")["backups"]
        own.cli("stop")
        assert own.run("status").returncode == 3

        own.home.database.write_bytes(b"rubbish" * 1000)
        damaged = own.run("doctor")
        assert (damaged.returncode, "--restore" in damaged.stderr) == (1, True)
        own.cli("doctor", "--restore")
        assert own.cli("show", "Soon")["status"] == "done"
    finally:
        own.run("stop")


def test_a_file_that_cannot_be_written_is_named_with_the_cause(computer, tmp_path):
    done = computer.run("export", "runs", "-o", file := tmp_path / "absent" / "runs.csv")
    assert done.returncode == 1
    assert f"{file} cannot be used: No such file or directory." in done.stderr
