import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from services.server.link import checking
from tests.fakes.carriers import Inbound

APP = (200, b'{"name": "Duebell"}', {})


@pytest.mark.parametrize("reply", [(404, APP[1], {}), (302, b"", {"Location": "/moved"})])
def test_the_phone_app_must_be_at_the_very_address(reply):
    with Inbound(APP) as host:
        host.replies.append(reply)
        assert checking.app_warning(host.url)
        assert not checking.app_warning(host.url)
    assert checking.app_warning(host.url)


def test_an_answer_that_comes_drop_by_drop_is_given_up(monkeypatch):
    monkeypatch.setattr(checking, "_SECONDS", 0.3)
    body = APP[1].rjust(200)

    def drip(server):
        with server.accept()[0] as client, suppress(OSError):
            client.recv(10_000)
            client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 200\r\n\r\n")
            for byte in body:
                client.sendall(bytes([byte]))
                time.sleep(0.02)

    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as threads:
        threads.submit(drip, server)
        assert checking.app_warning(f"http://127.0.0.1:{server.getsockname()[1]}")
