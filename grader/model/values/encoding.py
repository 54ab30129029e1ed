"""Writes values as JSON and reads them back. Reading builds plain values, and runs no code.

The JSON gives only the dtype and shape of an array. The raw elements of all follow after a newline.
"""

import gc
import json
import math
from collections import Counter, OrderedDict, UserDict, UserList, UserString, defaultdict, deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType
from typing import Any

from grader.model.values import records, standard, tables
from grader.model.values.arrays import (
    DTYPES,
    SCALAR_KINDS,
    Array,
    ArrayReader,
    RealArray,
    Scalar,
    look_at,
    read_scalar,
)
from grader.model.values.records import Member, Named, Record
from grader.model.values.standard import Standard
from grader.model.values.tables import Column, Table

_PLAIN_INT = 2**63
_MOST_EQUAL_HASHES = 256
CONTAINERS = (list, tuple, dict, set, frozenset)
_OF_COLLECTIONS = (Counter, OrderedDict, defaultdict, deque)
MAPPINGS = (dict, Counter, OrderedDict, defaultdict)
_SET_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.items()))


class Encoded(bytes):
    """A value as JSON."""

    elements: tuple[memoryview, ...] = ()  # of each array in it

    def with_elements(self) -> bytes:
        """All that `decode` needs."""
        return b"".join([self, b"\n", *self.elements])


class Drained(list[Any]):
    """The items that were taken out of an iterator."""


@dataclass(frozen=True, slots=True, eq=False)
class Foreign:
    """Stands for a value that cannot cross the channel. By default it equals nothing."""

    what: str  # a type's name, or one of the three reasons below
    plain: Any = None  # the value that Python's `==` takes it for, if it has one

    def __repr__(self) -> str:
        return f"<{self.what}>"


TOO_LARGE, TOO_DEEP, CYCLIC = "too large", "too deep", "cyclic"


class _Unsendable(Exception):
    pass


class _Packer:
    """Turns a value into JSON's types by its real type, so that none of its own methods runs."""

    def __init__(self, room: int, depth: int, exact: bool, with_names: bool) -> None:
        self.room = room  # a lower bound on the bytes is spent as we go, to give up early
        self.depth = depth
        self.exact = exact
        self.with_names = with_names  # of named tuples
        self.path: list[int] = []
        self.elements: list[memoryview] = []

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise _Unsendable(TOO_LARGE)

    def pack(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind is bool or kind is float:
            return value
        if kind is int:
            if -_PLAIN_INT < value < _PLAIN_INT:
                return value
            self.spend(value.bit_length() // 4)
            return {"int": hex(value)}  # decimal text takes quadratic time to read
        if kind is str or kind is bytes:
            self.spend(len(value))
            return value if kind is str else {"bytes": value.hex()}
        if kind is list:
            return self.pack_items(value, value)
        if kind is tuple or kind is set or kind is frozenset:
            return {kind.__name__: self.pack_items(value, value)}
        if kind is Drained:
            return {"iterator": self.pack_items(value, value)}
        if kind is Foreign:
            raise _Unsendable(TOO_LARGE)  # only an iterator without an end is replaced by one
        if kind is dict:
            self.spend(len(value))  # before the copy below is made
            return {"dict": self.pack_items(value, [x for pair in value.items() for x in pair])}
        if issubclass(kind, (*CONTAINERS, deque)):
            return self.pack_as_base(value)
        if kind is Array:
            self.spend(len(value.data))
            self.elements.append(memoryview(value.data))
            return {"array": [value.library, value.dtype, value.shape]}
        found = look_at(value)
        if isinstance(found, Scalar):
            self.spend(8)
            item = found.value
            return {found.dtype: [item.real, item.imag] if type(item) is complex else item}
        self.spend(16)
        if isinstance(found, RealArray):
            self.spend(math.prod(found.shape) * DTYPES[found.dtype].size)
            self.elements.append(found.raw())
            return {"array": [found.library, found.dtype, found.shape]}
        return {"foreign": found} if found else self.pack_object(value)

    def pack_object(self, value: Any) -> Any:
        """A record, a table or one of the standard library's values, be it real or inert."""
        found = value if type(value) in (Record, Member, Table, Column) else self.read_off(value)
        match found:
            case Record(name, fields, values):
                self.spend(sum(map(len, fields)))
                return {"record": [name, fields, self.pack_items(value, values)]}
            case Member(kind, name, held, plain):
                return {"member": [kind, name, *self.pack_items(value, [held, plain])]}
            case Table():
                return {"table": self.pack_items(value, found.held())}
            case Column():
                return {"column": [*map(self.pack, found.held())]}
            case list(words):
                return {"standard": [*map(self.pack, words)]}
            case Foreign(name, plain) if not self.exact:
                return {"foreign": [name, *self.pack_items(value, [plain])]}
        return {"foreign": type_name(type(value))}

    def read_off(self, value: Any) -> Any:
        """None for an object of another class, or for one that is too broken to read."""
        try:
            real = value.value if type(value) is Standard else value
            found = records.as_record(real) or standard.written(real)
            return found or tables.as_table(real, self.spend) or self.with_plain(real)
        except (_Unsendable, RecursionError, MemoryError):
            raise
        except Exception:
            return None

    def with_plain(self, value: Any) -> Foreign | None:
        """For an object that Python's `==` takes for a built-in value."""
        kind = type(value)
        if issubclass(kind, _SET_VIEWS):
            self.spend(len(value))  # before the copy below is made
            plain = set(value)
        elif kind is MappingProxyType:
            (plain,) = gc.get_referents(value)
        elif {UserDict, UserList, UserString}.intersection(kind.__mro__):
            plain = value.data
        else:
            plain = records.plain_scalar(value)
        return None if plain is None else Foreign(type_name(kind), plain)

    def pack_as_base(self, value: Any) -> Any:
        """A subclass of a container, by what the container itself holds."""
        kind = type(value)
        base: Any = next(each for each in (*_OF_COLLECTIONS, *CONTAINERS) if each in kind.__mro__)
        if self.exact and kind is not base:
            return {"foreign": type_name(kind)}
        stored = dict if base in MAPPINGS else base
        self.spend(stored.__len__(value))  # before the copy below is made
        items = _keys_and_values(value) if stored is dict else [*base.__iter__(value)]
        packed = self.pack_items(value, items)
        if kind is Named:
            return {"named": [value.type_name, value.fields, packed]}
        if base is tuple and self.with_names and (fields := records.tuple_fields(value)):
            return {"named": [records.class_name(kind), fields, packed]}
        return packed if base is list else {base.__name__: packed}

    def pack_items(self, container: object, items: Any) -> list[Any]:
        if id(container) in self.path:
            raise _Unsendable(CYCLIC)
        if len(self.path) >= self.depth:
            raise _Unsendable(TOO_DEEP)
        self.spend(len(items) + 1)
        if _is_flat(items):
            self.spend(sum(map(len, items)) if type(next(iter(items))) is str else 0)
            return list(items)
        self.path.append(id(container))
        packed = [self.pack(item) for item in items]
        self.path.pop()
        return packed


def _keys_and_values(value: dict[Any, Any]) -> list[Any]:
    pairs = [*dict.items(value)]
    if issubclass(type(value), OrderedDict):
        # Its own iterator would call each key's `__hash__`. The collector lists the keys in order.
        order = dict.fromkeys(map(id, gc.get_referents(value)))
        places = {key: place for place, key in enumerate(order)}
        pairs.sort(key=lambda pair: places.get(id(pair[0]), 0))
    return [part for pair in pairs for part in pair]


def _is_flat(items: Any) -> bool:
    """Rows of numbers or texts are most of any large answer, and need no walk in Python."""
    if len(items) < 8:
        return False
    kinds = set(map(type, items))
    if len(kinds) > 1:
        return False
    kind = kinds.pop()
    if kind is int:
        return bool(-_PLAIN_INT < min(items) <= max(items) < _PLAIN_INT)
    return kind is float or kind is str


def type_name(kind: type) -> str:
    """A class's name, after that of its package unless it is Python's or the solution's."""
    package = str(getattr(kind, "__module__", "")).partition(".")[0]
    prefix = "" if package in ("", "builtins", "solution", "__main__") else f"{package}."
    return f"{prefix}{kind.__name__}"[:100]


_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def encode(value: object, size: int = 2**30, depth: int = 100, exact: bool = False) -> Encoded:
    """A value as JSON, or the reason why it does not fit in `size` bytes and `depth` levels.

    A subclass of a container is written as the nearest standard one, or with `exact` as `Foreign`.
    """
    if value is None or (type(value) is int and -_PLAIN_INT < value < _PLAIN_INT):
        return Encoded(b"null" if value is None else b"%d" % value)
    if type(value) is list and not value and depth > 0:  # a child's first replies hold only these
        return Encoded(b"[]")
    return _encode(value, size, depth, exact, with_names=True)


def _encode(value: object, size: int, depth: int, exact: bool, with_names: bool) -> Encoded:
    packer, room = _Packer(size, depth, exact, with_names), size
    try:
        encoded = _dump(packer.pack(value))
    except _Unsendable as reason:
        return _dump({"foreign": str(reason)})
    except RecursionError:
        return _dump({"foreign": TOO_DEEP})
    except MemoryError:
        return _dump({"foreign": TOO_LARGE})
    if packer.elements:
        encoded.elements = tuple(packer.elements)
        room -= sum(map(len, packer.elements))
    if len(encoded) <= room:
        return encoded
    if with_names and encoded.count(b'{"named":'):  # the room may be meant for plain tuples
        return _encode(value, size, depth, exact, with_names=False)
    return _dump({"foreign": TOO_LARGE})


def _dump(plain: object) -> Encoded:
    return Encoded(_to_json(plain).encode("utf-8", "surrogatepass"))


def _unpack(tagged: dict[str, Any], arrays: ArrayReader | None = None) -> object:
    match tagged.popitem():
        case "tuple", list(items):
            return tuple(items)
        case "iterator", list(items):
            return Drained(items)
        case "dict", list(items):
            return _hashed(dict, items[::2], zip(items[::2], items[1::2], strict=True))
        case "set", list(items):
            return _hashed(set, items, items)
        case "frozenset", list(items):
            return _hashed(frozenset, items, items)
        case "int", str(digits):
            return int(digits, 16)
        case "bytes", str(digits):
            return bytes.fromhex(digits)
        case "foreign", str(what):
            return Foreign(what[:100])
        case "foreign", [str(what), plain]:
            return Foreign(what[:100], plain)
        case "Counter" | "OrderedDict" | "defaultdict" as name, list(items):
            made = _hashed(dict, items[::2], zip(items[::2], items[1::2], strict=True))
            return mapping_of(name, made) if type(made) is dict else made
        case "deque", list(items):
            return deque(items)
        case "record" | "named" as tag, [str(name), list(fields), list(values)]:
            return records.read_record(tag, name, fields, values)
        case "member", [str(kind), str(name), held, plain]:
            return Member(kind[:200], name, held, plain)
        case "standard", list(words):
            return standard.read(words)
        case "column", list(held):
            return tables.read_column(held)
        case "table", list(held):
            return tables.read_table(held)
        case "array", [library, str(dtype), list(shape)] if arrays:
            return arrays.take(library, dtype, shape)
        case dtype, written if dtype in SCALAR_KINDS:
            return read_scalar(dtype, written)
    raise ValueError("unknown tag")


def mapping_of(name: str, pairs: dict[Any, Any]) -> dict[Any, Any]:
    """The one of `MAPPINGS` that has this name."""
    kind: Any = next(each for each in MAPPINGS if each.__name__ == name)
    return defaultdict(None, pairs) if kind is defaultdict else kind(pairs)


def _hashed(kind: type, keys: list[Any], items: Iterable[Any]) -> object:
    """A dict or a set. Keys that are chosen to collide would take quadratic time."""
    limit = _MOST_EQUAL_HASHES
    with suppress(TypeError):
        if len(keys) > limit and max(Counter(map(hash, keys)).values()) > limit:
            raise ValueError("colliding keys")
        if len(made := kind(items)) == len(keys):
            return made
    # Only a subclass's own `__hash__` or `__eq__` could hold these keys.
    return Foreign(f"{kind.__name__} with mutable or repeated keys")


_from_json = json.JSONDecoder(object_hook=_unpack).raw_decode


def decode(line: bytes | bytearray) -> Any:
    """The value on a line, with any elements after it. None if the line is not one of ours."""
    read = _from_json
    if (end := line.find(b"\n")) >= 0:
        unpack = partial(_unpack, arrays=ArrayReader(memoryview(line)[end + 1 :]))
        line, read = line[:end], json.JSONDecoder(object_hook=unpack).raw_decode
    try:
        return read(line.decode("utf-8", "surrogatepass"))[0]
    except (ValueError, TypeError, KeyError, ArithmeticError, RecursionError):
        return None
