import subprocess
import sys

import pytest

from services.host.folders import CODE
from services.server.link import checking
from tests.fakes.carriers import Inbound

APP = (200, b'{"name": "Duebell"}', {})


@pytest.mark.parametrize("reply", [(404, b"No", {}), (302, b"", {"Location": "/moved"})])
def test_the_phone_app_must_be_at_the_very_address(reply):
    with Inbound(APP) as host:
        host.replies.append(reply)
        assert checking.app_warning(host.url)
        assert not checking.app_warning(host.url)
    assert checking.app_warning(host.url)


def test_looking_for_the_phone_app_leaves_no_web_client_in_the_service():
    with Inbound(APP) as host:
        code = f"import sys, {checking.__name__} as c; c.app_warning({host.url!r})"
        command = [sys.executable, "-c", f"{code}; print(*sys.modules)"]
        loaded = subprocess.check_output(command, cwd=CODE, text=True).split()
    assert host.posts and "httpx2" not in loaded
