"""What crosses the channel between the grader and a child.

Requests go in as a header and a pickle, since the child trusts the grader. Replies come back as
lines of JSON, since the grader trusts nothing: decoding one builds plain values and runs no code.
"""

import json
import struct
from collections import Counter
from dataclasses import dataclass
from typing import Any

REQUEST = struct.Struct("<BQ")  # flags, length of the pickle
WITH_TEXT = 1  # send back what was printed and raised
RELOAD = 2  # run the module afresh first, to drop any state

_PLAIN_INT = 2**63
_MOST_EQUAL_HASHES = 256


def request(flags: int, pickled: bytes) -> bytes:
    return REQUEST.pack(flags, len(pickled)) + pickled


@dataclass(frozen=True, slots=True, eq=False)
class Foreign:
    """Stands for a value that cannot cross the channel. It equals nothing."""

    what: str  # a type's name, or one of the three reasons below

    def __repr__(self) -> str:
        return f"<{self.what}>"


TOO_LARGE, TOO_DEEP, CYCLIC = "too large", "too deep", "cyclic"


class _Unsendable(Exception):
    pass


class _Packer:
    """Turns a value into JSON's types by exact type, so that none of its own methods runs."""

    def __init__(self, room: int, depth: int) -> None:
        self.room = room  # a lower bound on the bytes is spent as we go, to give up early
        self.depth = depth
        self.path: list[int] = []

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
        if kind is dict:
            return {"dict": self.pack_items(value, [x for pair in value.items() for x in pair])}
        self.spend(16)
        return {"foreign": type_name(kind)}

    def pack_items(self, container: object, items: Any) -> list[Any]:
        if id(container) in self.path:
            raise _Unsendable(CYCLIC)
        if len(self.path) >= self.depth:
            raise _Unsendable(TOO_DEEP)
        self.spend(2 * len(items) + 1)
        if _is_flat(items):
            return list(items)
        self.path.append(id(container))
        packed = [self.pack(item) for item in items]
        self.path.pop()
        return packed


def _is_flat(items: Any) -> bool:
    """Rows of numbers are most of any large answer, and need no walk in Python."""
    if len(items) < 8:
        return False
    kinds = set(map(type, items))
    if len(kinds) > 1:
        return False
    kind = kinds.pop()
    return kind is float or (kind is int and -_PLAIN_INT < min(items) <= max(items) < _PLAIN_INT)


def type_name(kind: type) -> str:
    package = str(getattr(kind, "__module__", "")).partition(".")[0]
    prefix = "" if package in ("", "builtins", "solution") else f"{package}."
    return f"{prefix}{kind.__name__}"[:100]


_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def dump(plain: object) -> bytes:
    return _to_json(plain).encode("utf-8", "surrogatepass")


def encode(value: object, size: int, depth: int) -> bytes:
    """A value as JSON, or the reason why it does not fit in `size` bytes and `depth` levels."""
    try:
        encoded = dump(_Packer(size, depth).pack(value))
    except _Unsendable as reason:
        return dump({"foreign": str(reason)})
    except RecursionError:
        return dump({"foreign": TOO_DEEP})
    except MemoryError:
        return dump({"foreign": TOO_LARGE})
    return encoded if len(encoded) <= size else dump({"foreign": TOO_LARGE})


def _unpack(tagged: dict[str, Any]) -> object:
    match tagged.popitem():
        case "tuple", list(items):
            return tuple(items)
        case "dict", list(items):
            return dict(zip(_well_spread(items[::2]), items[1::2], strict=True))
        case "set", list(items):
            return set(_well_spread(items))
        case "frozenset", list(items):
            return frozenset(_well_spread(items))
        case "int", str(digits):
            return int(digits, 16)
        case "bytes", str(digits):
            return bytes.fromhex(digits)
        case "foreign", str(what):
            return Foreign(what[:100])
    raise ValueError("unknown tag")


def _well_spread(keys: list[Any]) -> list[Any]:
    """Refuses keys chosen to collide, which would take quadratic time to put in a set."""
    limit = _MOST_EQUAL_HASHES
    if len(keys) > limit and max(Counter(map(hash, keys)).values()) > limit:
        raise ValueError("colliding keys")
    return keys


_from_json = json.JSONDecoder(object_hook=_unpack).raw_decode


def decode(line: bytes | bytearray) -> Any:
    """The value on a line, or None if the line is not one of ours."""
    try:
        return _from_json(line.decode("utf-8", "surrogatepass"))[0]
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
