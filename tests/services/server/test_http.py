import http.client
import json
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from starlette.exceptions import HTTPException
from starlette.requests import Request
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from services.host.folders import Home
from services.host.token import api_token
from services.server.http import _admit, _holder
from services.sources.webhook import BODY_LIMIT, PER_MINUTE
from tests.harness import wait_until


def send(computer, path, body=b"", method="POST", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", computer.port)
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request(method, urlsplit(path)._replace(scheme="", netloc="").geturl(), body, named)
    response = connection.getresponse()
    answer = response.status, response.read().decode()
    connection.close()
    return answer


@pytest.mark.posix
def test_a_webhooks_body_reaches_the_command_as_data_once(computer):
    url = computer.cli("add", "echo", "webhook", "--command", "cat")["url"]
    body = "$(touch pwned); é".encode()
    answers = [send(computer, url, body, Idempotency_Key="k") for _ in range(2)]
    assert answers == [(202, '{"accepted":true}')] * 2
    (run,) = wait_until(lambda: computer.cli("runs", "echo", "--status", "succeeded"))
    assert run["output"].strip() == body.decode()
    assert len(computer.cli("runs", "echo")) == 1
    assert not (computer.workspace / "pwned").exists()
    assert url.rsplit("/", 1)[1] not in computer.output.read_text()


def test_only_the_current_secret_opens_a_webhook(computer):
    old = computer.cli("add", "secret", "webhook", "--remind", "Hi")["url"]
    computer.cli("webhook", "regenerate", "secret")
    new = computer.cli("show", "secret")["url"]
    assert [send(computer, url)[0] for url in (old, new + "x", new)] == [404, 404, 202]
    assert send(computer, new + "/")[0] == 202
    assert send(computer, new, method="GET")[0] == 405
    computer.cli("delete", "secret", "--yes")
    assert send(computer, new)[0] == 404


def test_a_tunnel_must_forward_as_a_named_host(computer):
    url = computer.cli("add", "tunnel", "webhook", "--remind", "Hi")["url"]
    assert send(computer, url, Host="hooks.example.com")[0] == 403
    assert send(computer, url, Origin="https://example.com")[0] == 403
    computer.cli("settings", "set", "webhook_hosts", "https://Hooks.example.com/")
    assert send(computer, url, Host="hooks.example.com:443")[0] == 202


def test_a_large_body_and_a_flood_are_refused(computer):
    url = computer.cli("add", "flood", "webhook", "--command", "true")["url"]
    assert send(computer, url, Content_Length=str(BODY_LIMIT + 1))[0] == 413
    assert send(computer, url, iter([b"x" * BODY_LIMIT, b"x"]))[0] == 413
    assert send(computer, url, b"x" * BODY_LIMIT)[0] == 202
    computer.cli("disable", "flood")
    statuses = [send(computer, url)[0] for _ in range(PER_MINUTE + 5)]
    assert statuses == [202] * (PER_MINUTE - 1) + [429] * 6


def test_the_heartbeats_gate_is_armed_only_with_the_token(computer):
    def patch(body, **headers):
        return send(computer, "/api/heartbeat/config", body, "PATCH", **headers)

    watch = {"watch": {"command": "ls", "mode": "nonempty", "timeout": 5}}
    bearer = {"Authorization": f"Bearer {computer.run('token').stdout.strip()}"}
    file = computer.workspace / "HEARTBEAT.md"
    assert patch(json.dumps(watch))[0] == 401
    assert patch(json.dumps(watch), Authorization="Bearer wrong")[0] == 401
    assert patch(json.dumps(watch), Host="evil.example", **bearer)[0] == 403
    for bad in ("{}", "[" * 10**5, '{"watch": {"command": "ls", "mode": "often"}}'):
        assert patch(bad, **bearer)[0] == 400
    assert "watch" not in file.read_text()
    assert json.loads(patch(json.dumps(watch), **bearer)[1]) == watch
    assert "command: ls" in file.read_text()
    assert patch('{"watch": null}', **bearer) == (200, '{"watch":null}')
    assert "watch" not in file.read_text()


def test_an_agents_token_opens_only_its_own_space(computer):
    def listing(token, query=""):
        return send(computer, f"/api/agent/cron_list{query}", Authorization=f"Bearer {token}")

    computer.cli("spaces", "add", "Work")
    computer.cli("add", "Quagga", "daily", "--remind", "Hi", "--space", "Work")
    home, work = (computer.cli("token", "--agent", *s)["token"] for s in ([], ["--space", "Work"]))
    assert "Quagga" in listing(work)[1] and "Quagga" not in listing(home)[1]
    assert "Quagga" in listing(computer.cli("token")["token"], "?space=work")[1]
    absent = listing(home, "?space=absent")
    assert listing(home, "?space=work") == listing(work, "?space=personal") == absent
    assert absent[0] == 404


def test_a_web_page_cannot_open_the_link(computer):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{computer.port}/link", origin="https://example.com", proxy=None)


async def test_the_scheme_and_the_owners_token_are_checked_with_no_read(tmp_path):
    (home := Home(tmp_path)).create()
    storeless, token = SimpleNamespace(home=home), api_token(home, None)
    assert not (await _holder(token, storeless, agents_too=True)).limited
    headers = [(b"host", b"localhost"), (b"authorization", f"Basic {token}".encode())]
    with pytest.raises(HTTPException, match="401"):
        await _admit(Request({"type": "http", "headers": headers}), storeless, agents_too=True)
