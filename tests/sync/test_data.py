from dataclasses import FrozenInstanceError, field, replace

import pytest

from sync.data import Data, dump, load


def test_each_type_is_built_from_its_own_fields_whichever_comes_first():
    class Note(Data):
        text: str
        tags: list[str] = field(default_factory=list)

    note = Note("Tea")

    class Pinned(Note):
        place: int = 1

    with pytest.raises(TypeError, match="text"):
        Pinned()
    assert dump(Pinned("Milk", place=2)) == {"text": "Milk", "tags": [], "place": 2}
    assert load({"text": "Tea"}, Note) == note != Pinned("Tea")
    assert Note("Tea").tags is not note.tags
    assert replace(note, text="Milk") == Note("Milk")
    with pytest.raises(FrozenInstanceError):
        note.text = "Milk"
    with pytest.raises(FrozenInstanceError):
        del note.text


@pytest.mark.parametrize("number", [2**63, -(10**30)])
def test_a_number_that_the_database_cannot_hold_is_not_loaded(number):
    assert load(2**63 - 1, int) == 2**63 - 1
    with pytest.raises(ValueError, match="too large"):
        load(number, int)
