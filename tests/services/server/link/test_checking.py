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
