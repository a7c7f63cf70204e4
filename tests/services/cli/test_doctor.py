"""`duebell doctor`, on a computer that lacks things."""

import json
import subprocess
import sys

import pytest

from services.host import launch
from sync.api.computer import NO_DESKTOP, GetComputer
from sync.api.models import AddModel, Login, Provider, SetDefaultModel
from sync.api.runs import RunNow
from sync.api.schedules import Reminder
from tests.fakes.model import ScriptedModel
from tests.fakes.network import free_port
from tests.harness import DEADLINE, Computer, add, eventually


def found(report, state):
    return {one["check"]: one["detail"] for one in report["checks"] if one["state"] == state}


@pytest.mark.skipif(sys.platform != "linux", reason="the pieces are Linux's")
def test_each_missing_piece_is_named_with_its_remedy(tmp_path):
    computer = Computer(tmp_path, PATH=str(tmp_path), DUEBELL_BROWSER="nowhere")
    notes = found(computer.cli("doctor"), "note")
    remedies = {
        "service": "`duebell start`",
        "sandbox": "Install bubblewrap",
        "notices": "`duebell channel add`",
        "keyring": "GNOME Keyring",
        "browser": "DUEBELL_BROWSER is nowhere",
        "autostart": "`duebell service install`",
    }
    for check, remedy in remedies.items():
        assert remedy in notes[check]
    assert not computer.home.root.exists()


def test_a_data_folder_that_cannot_be_made_fails_and_the_rest_is_still_checked(tmp_path):
    (computer := Computer(tmp_path)).home.root.touch()
    report = json.loads((done := computer.run("doctor", "--json")).stdout)
    assert done.returncode == 1
    assert "set DUEBELL_HOME" in found(report, "fail")["folder"]
    assert "autostart" in found(report, "note")


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize("command", ["doctor", "start"])
def test_a_full_disk_is_named_though_no_log_can_be_written(tmp_path, command):
    small = ("bwrap", "--dev-bind", "/", "/", "--size", "4096", "--tmpfs", tmp_path)
    filled = ("sh", "-c", 'head -c 4096 /dev/zero > "$0"; exec "$@"', tmp_path / "filler")
    done = subprocess.run(
        [*small, *filled, *launch.command(command)],
        env=Computer(tmp_path).environment,
        capture_output=True,
        text=True,
        timeout=DEADLINE,
    )
    assert done.returncode == 1 and "No space left on device" in done.stderr


async def test_an_ollama_that_is_absent_or_lacks_the_model_is_named(tmp_path):
    with Computer(tmp_path) as computer, ScriptedModel(offers=["qwen3:latest"]) as ollama:
        assert computer.cli("start")["pid"] == computer.process.pid
        for name, url, state, words in [
            ("qwen3", ollama.url, "ok", "The default is qwen3."),
            ("qwen3:8b", ollama.url, "note", "`ollama pull qwen3:8b`"),
            ("gemma", f"http://127.0.0.1:{free_port()}", "note", "ollama.com"),
        ]:
            async with computer.client() as client:
                await client.call(AddModel(name, Login(Provider.OLLAMA, url)))
                await client.call(SetDefaultModel(name))
            assert words in found(computer.cli("doctor"), state)["model"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have one")
async def test_a_missing_desktop_is_reported_once(computer):
    async def noticed():
        return NO_DESKTOP in (await client.call(GetComputer())).problems

    async with computer.client() as client:
        await client.call(RunNow((await add(client, "Tea", Reminder("Tea"))).id))
        await eventually(noticed)
    checks = computer.cli("doctor")["checks"]
    assert [one["check"] for one in checks if "desktop" in one["detail"].split()] == ["notices"]
