"""Makes the comparisons in a case's steps, and keeps plain copies of their sides for the judge.

Its code travels with the steps, so it imports only what every exercise allows.
"""

import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from typing import Any

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda left, right: left in right,
    "not in": lambda left, right: left not in right,
    "is": operator.is_,
    "is not": operator.is_not,
}

# A side is sent as one of these kinds, with a plain copy or else the name of its type.
PLAIN = "plain"
OWN = "own"  # it has a copy, but holds a class of the solution, which may compare in its own way
INERT = "inert"  # it has no copy, and equals only itself
OPAQUE = "opaque"

_SCALARS = frozenset({type(None), bool, int, float, str, bytes})
_MOST_ITEMS = 100_000
_ITEMS_FOR_REPEATS = 2000

held: dict[int, Any] = {}  # the middle of a chain such as `a < b < c`, which is evaluated once
_records: list[tuple[Any, ...]] = []
_seen: set[tuple[object, ...]] = set()
_copied = 0


def compare(site: int, symbol: str, left: Any, right: Any) -> Any:
    """What Python's own operator gives. A long loop is recorded only where it does a new thing."""
    searched = right
    if symbol.endswith("in") and not hasattr(right, "__contains__") and hasattr(right, "__iter__"):
        searched = _noting(right, right := [])
    result = OPERATORS[symbol](left, searched)
    if type(result) is bool or getattr(result, "shape", None) == ():  # not an array of answers
        kind = site, type(left), type(right), bool(result)
        if _copied < _ITEMS_FOR_REPEATS or kind not in _seen:
            _seen.add(kind)
            _records.append((site, bool(result), _side(left), _side(right)))
    return result


def hold(site: int, value: Any) -> Any:
    """The value, which the next link of its chain will find in `held`."""
    held[site] = value
    return value


def take() -> list[tuple[Any, ...]]:
    """The records since the last call."""
    taken, _records[:] = _records[:], []
    return taken


def _noting(items: Iterable[Any], noted: list[Any]) -> Iterator[Any]:
    for item in items:
        noted.append(item)
        yield item


def _side(value: Any) -> tuple[str, Any]:
    global _copied
    copier = _Copier()
    kind: Any = type(value)
    try:
        copy = copier.copy(value)
    except Exception:
        is_inert = kind.__eq__ is object.__eq__ and kind.__ne__ is object.__ne__
        return INERT if is_inert else OPAQUE, kind.__name__
    finally:
        _copied += copier.items + 1
    return OWN if copier.met_own_class else PLAIN, copy


class _Copier:
    """Reads what a value holds, without running the solution's methods: they may change it."""

    def __init__(self) -> None:
        self.items, self.met_own_class = 0, False

    def copy(self, value: Any) -> Any:
        kind: Any = type(value)
        if kind in _SCALARS:
            self.items += len(value) // 8 if kind is str or kind is bytes else 0
            return value
        if kind.__module__ == "solution":
            self.met_own_class = True
            kind = next(base for base in kind.__mro__ if base.__module__ == "builtins")
        if issubclass(kind, str):
            return str.__str__(value)
        if issubclass(kind, bytes | bytearray):
            return bytes(memoryview(value))
        if hasattr(kind, "as_integer_ratio"):
            above, below = kind.as_integer_ratio(value)
            return above if below == 1 else above / below
        if getattr(kind, "shape", None) and value.shape == ():
            return self.copy(value.item())
        if not issubclass(kind, Collection):
            raise TypeError
        self.items += kind.__len__(value)
        if self.items > _MOST_ITEMS:
            raise OverflowError
        if issubclass(kind, Mapping):
            return {self.copy(key): self.copy(item) for key, item in kind.items(value)}
        items = list(kind.__iter__(value))
        if not _SCALARS.issuperset(map(type, items)):
            items = [*map(self.copy, items)]
        if issubclass(kind, Set):
            return frozenset(items) if issubclass(kind, frozenset) else set(items)
        return tuple(items) if issubclass(kind, tuple) else items
