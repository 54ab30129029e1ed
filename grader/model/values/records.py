"""Dataclasses, named tuples and the members of enums, as inert data that goes by their names."""

import dataclasses
import enum
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

_LONGEST_NAME = 200
_READERS: tuple[tuple[type, Any], ...] = (
    (str, str.__str__),
    (int, int.__int__),
    (float, float.__float__),
    (bytes, bytes.__bytes__),
    (bytearray, lambda value: bytes(bytearray.copy(value))),
)


@dataclass(unsafe_hash=True)
class Record:
    """An object of a dataclass."""

    type_name: str
    fields: tuple[str, ...]
    values: tuple[Any, ...]


class Named(tuple[Any, ...]):
    """A named tuple. It is a record, and also stands for the plain tuple that it holds."""

    type_name: str
    fields: tuple[str, ...]

    @classmethod
    def of(cls, type_name: str, fields: tuple[str, ...], values: Iterable[Any]) -> Self:
        """Takes what a `Record` does."""
        made = cls(values)
        made.type_name, made.fields = type_name, fields
        return made

    @property
    def values(self) -> tuple[Any, ...]:
        """As a plain tuple."""
        return tuple(self)


@dataclass(unsafe_hash=True)
class Member:
    """A member of an enum, or several of a flag. Its value is for judges, and is never compared."""

    type_name: str
    name: str  # those of a flag are sorted, and joined by `|`
    value: Any = field(default=None, compare=False)
    plain: Any = field(default=None, compare=False)  # what Python takes it for, as an IntEnum's int


class Field(str):
    """In the path to a part of a value, the name of a record's field, as opposed to a key."""


def by_field(record: Record | Named) -> dict[str, Any]:
    return dict(zip(record.fields, record.values, strict=True))


def class_name(kind: type) -> str:
    """Without any dot, so that no class can pass for a library's, such as `pd.Interval`."""
    return kind.__name__.replace(".", "_")[:_LONGEST_NAME]


def tuple_fields(value: tuple[Any, ...]) -> tuple[str, ...] | None:
    """The fields of a named tuple. A library's is only a tuple, since nobody chose its names."""
    fields = _of_class(type(value), "_fields")
    if type(fields) is not tuple or len(fields) != tuple.__len__(value):
        return None
    return fields if _are_fields(fields) and not _is_of_library(type(value)) else None


def _is_of_library(kind: type) -> bool:
    package = str(vars(kind).get("__module__")).partition(".")[0]
    origin = getattr(getattr(sys.modules.get(package), "__spec__", None), "origin", None)
    return package in sys.stdlib_module_names or "-packages" in str(origin)


def plain_scalar(value: Any) -> Any:
    """What an object of a subclass of a number or a text holds, or else None."""
    return next((read(value) for base, read in _READERS if issubclass(type(value), base)), None)


def as_record(value: Any) -> Record | Member | None:
    """For an object of a dataclass, an enum or pandas. The values in it stay real."""
    kind, pd = type(value), sys.modules.get("pandas")
    if issubclass(kind, enum.Enum):
        held = value._value_
        name = _flag_names(kind, held) if issubclass(kind, enum.Flag) else value._name_
        return Member(class_name(kind), str(name), held, plain_scalar(value))
    if _of_class(kind, "__dataclass_fields__") is not None:
        found = {}
        for each in dataclasses.fields(kind):
            with suppress(AttributeError):  # one with `init=False` may never have been set
                found[each.name] = object.__getattribute__(value, each.name)
        return Record(class_name(kind), tuple(found), tuple(found.values()))
    if not pd:
        return None
    if value is pd.NA or value is pd.NaT:
        return Member("pd", "NA" if value is pd.NA else "NaT")
    if kind is pd.Interval:
        ends = [getattr(end, "item", lambda end=end: end)() for end in (value.left, value.right)]
        return Record("pd.Interval", ("left", "right", "closed"), (*ends, value.closed))
    if kind is pd.Period:
        return Record("pd.Period", ("value", "freq"), (str(value), value.freqstr))
    return None


def _flag_names(kind: Any, bits: int) -> str:
    """By single bits, since one class may have a name for a combination that another lacks."""
    singles = [each for each in kind if each._value_ & bits]
    rest = bits - sum(each._value_ for each in singles)
    return "|".join(sorted(each._name_ for each in singles) + [hex(rest)] * bool(rest))


def _of_class(kind: type, name: str) -> Any:
    return next((vars(each)[name] for each in kind.__mro__ if name in vars(each)), None)


def _are_fields(names: Any) -> bool:
    return all(type(each) is str for each in names) and len(set(names)) == len(names)


def read_record(tag: str, name: str, fields: list[Any], values: list[Any]) -> Record | Named:
    """From a child's word. Raises ValueError unless it is a possible one."""
    if len(fields) != len(values) or not _are_fields(fields):
        raise ValueError("the fields do not fit the values")
    make = Named.of if tag == "named" else Record
    return make(name[:_LONGEST_NAME], tuple(fields), tuple(values))
