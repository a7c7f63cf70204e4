import pytest

from sync.naming import exact_duration


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (0, "0 s"),
        (119, "1 min 59 s"),
        (4 * 3600, "4 h"),
        (71 * 3600, "2 days 23 h"),
        (86400 + 61, "1 day 1 min 1 s"),
    ],
)
def test_a_setting_reads_as_it_was_given(seconds, words):
    assert str(exact_duration(seconds)) == words
