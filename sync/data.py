"""Plain immutable types, and their JSON form."""

from copy import copy
from dataclasses import FrozenInstanceError, dataclass, field, fields, make_dataclass
from datetime import datetime, time
from typing import Any, ClassVar, Generic, dataclass_transform

from cattrs.preconf.json import make_converter


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Data:
    """Subclasses are frozen dataclasses, with no `__post_init__`.

    Members of a union differ by a literal `kind` field.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # Generating a docstring and methods for each of some hundred types would be most of the
        # time that their import takes. So they share those below, and get an `__init__` on use.
        cls.__doc__ = cls.__doc__ or cls.__name__
        dataclass(init=False, eq=False, repr=False)(cls)
        cls.__init__ = _first_init  # type: ignore[assignment,method-assign]

    def __setattr__(self, name: str, _: object) -> None:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    def __delattr__(self, name: str) -> None:
        raise FrozenInstanceError(f"cannot delete field {name!r}")

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        shown = (f"{f.name}={getattr(self, f.name)!r}" for f in fields(self) if f.repr)  # type: ignore[arg-type]
        return f"{type(self).__name__}({', '.join(shown)})"


def _first_init(self: Any, /, *arguments: object, **named: object) -> None:
    _give_init(type(self))
    self.__init__(*arguments, **named)


def _give_init(cls: Any) -> None:
    own = [(one.name, one.type, copy(one)) for one in fields(cls)]
    made: Any = make_dataclass(cls.__name__, own, frozen=True, eq=False, repr=False)
    cls.__init__ = made.__init__


class Record(Data):
    """Something that devices mirror. No two records share an id, whatever their types."""

    types: ClassVar[dict[str, type["Record"]]] = {}
    id: str

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        Record.types[cls.__name__] = cls


def dump(value: object, shape: Any = None) -> Any:
    """The JSON-ready form of `value`."""
    return _converter.unstructure(value, shape)


def load(plain: object, shape: Any) -> Any:
    """The inverse of `dump`. Raises if `plain` does not fit the type `shape`."""
    return _converter.structure(plain, shape)


def generate_code(family: type[Data] = Data) -> None:
    """Gives each imported type the code that it would otherwise get at its first use."""
    for cls in family.__subclasses__():
        if Generic not in cls.__bases__:  # the operations, of which a start calls very few
            _give_init(cls)
            _converter.get_structure_hook(cls)
            _converter.get_unstructure_hook(cls)
            generate_code(cls)


def _exactly(value: Any, shape: type) -> Any:
    # Left alone, cattrs would read "false" as True and None as "None".
    if type(value) is not shape:
        raise TypeError(f"expected {shape.__name__}")
    return value


def _whole(value: Any, _: type) -> int:
    number: int = _exactly(value, int)
    if number.bit_length() > 63:
        raise ValueError("too large for SQLite")
    return number


def _string(value: Any, _: type) -> str:
    # JSON can carry a lone surrogate, which neither UTF-8 nor SQLite can.
    text: str = _exactly(value, str)
    return text if text.isascii() else text.encode(errors="replace").decode()


def _moment(value: str, _: type) -> datetime:
    moment = datetime.fromisoformat(value)
    if moment.tzinfo is None:
        raise ValueError("a time needs its offset")
    return moment


_converter = make_converter()
_converter.register_structure_hook(str, lambda v, t: _string(v, t) if t is str else t(v))
_converter.register_structure_hook(bool, _exactly)
_converter.register_structure_hook(int, _whole)
_converter.register_structure_hook(datetime, _moment)
_converter.register_structure_hook(time, lambda value, _: time.fromisoformat(value))
_converter.register_unstructure_hook(time, time.isoformat)
_converter.register_structure_hook_func(
    lambda shape: shape is Record, lambda plain, _: load(plain, Record.types[plain["type"]])
)
_converter.register_unstructure_hook_func(
    lambda shape: shape is Record, lambda record: {"type": type(record).__name__, **dump(record)}
)
