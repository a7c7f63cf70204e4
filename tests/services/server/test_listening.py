import socket

import pytest

from services.host.folders import Home
from services.server.listening import bind, sole_use
from sync.text import Refused


def test_an_answer_is_not_held_back_for_an_acknowledgement(tmp_path):
    (home := Home(tmp_path / "home")).create()
    with (
        bind(home, 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_an_unusable_data_folder_is_refused_in_the_usual_words(tmp_path):
    (home := Home(tmp_path / "home")).root.touch()
    with pytest.raises(Refused) as refusal, sole_use(home):
        pass
    assert refusal.value.text.code == home.fault().code
