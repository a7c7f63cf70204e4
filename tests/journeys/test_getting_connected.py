"""From nothing to a paired device through a real TLS tunnel."""

import asyncio
import json
import os
import socket

import pytest
import trustme

from services.server.link import checking
from sync import native
from sync.api.devices import FindRoads, GetRemote, SetRemote, UseTailscale
from sync.client import Client
from sync.platform import Unreachable
from sync.text import Refused
from tests.fakes import tailscale
from tests.fakes.network import first_free, paired, tunnel
from tests.harness import Computer
from tests.views.headless import opened


@pytest.mark.posix
async def test_from_nothing_to_a_paired_device_and_back(tmp_path, monkeypatch):
    authority, outer = trustme.CA(), first_free(range(10_000, 11_000))
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    state = tailscale.install(tmp_path, theirs := tailscale.busy_below(outer))
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    with Computer(tmp_path, PATH=path) as computer:
        async with computer.client() as owner:
            port = (await owner.call(FindRoads())).port
            with pytest.raises(Refused, match="could not be reached"):
                await owner.call(UseTailscale())
            assert json.loads(state.read_text()) == theirs
            for way, fault in (
                (tunnel(trustme.CA(), port), "certificate of localhost is not valid"),
                (tunnel(authority, computer.port), "not a Duebell relay"),
                (
                    tunnel(authority, port, 0, lambda data: data.replace(b"Upgrade:", b"X:")),
                    "drops websockets",
                ),
            ):
                async with way as url:
                    with pytest.raises(Refused, match=fault):
                        await owner.call(SetRemote(url, embedded=True))
            async with tunnel(authority, port, outer) as url:
                async with opened(owner, "/settings/devices") as window:
                    await window.tap("Pair a device")
                    await window.see("Another tunnel")
                remote = await owner.call(UseTailscale())
                assert (remote.app, remote.connected, remote.warning) == (url, True, None)
                assert await asyncio.to_thread(checking.app_warning, f"{url}/elsewhere")
                with pytest.raises(Refused, match="is private"):
                    await owner.call(SetRemote(url))
                device = await paired(owner, tmp_path / "phone")
                await asyncio.to_thread(lambda: (computer.stop(), computer.start()))
                async with Client(*device) as phone:
                    assert (await phone.call(GetRemote())).embedded
                await owner.call(SetRemote(None))
            assert not (await owner.call(GetRemote())).embedded
            assert json.loads(state.read_text()) == theirs
            with pytest.raises(Unreachable):
                await native.connect(f"ws://127.0.0.1:{port}")


def test_a_name_that_does_not_resolve_is_named():
    error = Unreachable("")
    error.__cause__ = socket.gaierror()
    assert "a.example was not found" in str(checking.fault_of(error, "wss://a.example"))
