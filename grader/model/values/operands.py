"""Makes the comparisons in a case's steps, and notes where an object of the solution decides one.

`assert f(2) == 4` would hold if `f` returned an object that claims to equal anything. So a step
calls `compare` in place of each operator. That gives Python's own result. If a side holds an object
that compares in its own way, it also compares plain copies, and notes whether they disagree. The
next step sends the notes with `take`, and the judge weighs them against the reference's.

This code travels with the steps, so it imports only what every exercise allows.
"""

import gc
import inspect
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stderr, redirect_stdout, suppress
from itertools import chain, filterfalse, islice
from types import FrameType, FunctionType, ModuleType
from typing import Any
from weakref import ProxyTypes

TEXT_LENGTH = 400

# What a side holds, at any depth.
STANDARD = 0
OWN = 1  # an object of a class that is no library's
DECIDING = 2  # one that compares in its own way
UNIVERSAL = 3  # one that equals anything, in a comparison that has found a match

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": lambda left, right: left == right,
    "!=": lambda left, right: left != right,
    "<": lambda left, right: left < right,
    "<=": lambda left, right: left <= right,
    ">": lambda left, right: left > right,
    ">=": lambda left, right: left >= right,
    "in": lambda left, right: left in right,
    "not in": lambda left, right: left not in right,
    "is": lambda left, right: left is right,
    "is not": lambda left, right: left is not right,
}
_MATCHING_RESULT = {"==": True, "in": True, "!=": False, "not in": False}
_METHODS = {"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__contains__"}
_SCALARS = {id(each) for each in (type(None), bool, int, float, complex, str, bytes)}
_CONTAINERS = (dict, list, tuple, set, frozenset, deque)
_UNWRAP: dict[type, Callable[[Any], object]] = {
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
    bytes: bytes.__bytes__,
}
_IMMUTABLE_TYPE = 1 << 8
_MOST_ITEMS = 1000  # to look at in a side, and then in a step, since the student pays for the time

watching = [True]  # while it is empty, the steps compare as they are written
held: dict[int, Any] = {}  # the middle of a chain such as `a < b < c`, which is evaluated once
_notes: dict[tuple[Any, ...], tuple["_Side", "_Side"]] = {}
_looked_at = 0


def compare(site: int, symbol: str, left: Any, right: Any) -> Any:
    """What Python's own operator gives. Only the last comparison of each sort is kept."""
    global _looked_at
    operator, one, other = _OPERATORS[symbol], _Side(left), _Side(right)
    _looked_at += one.size + other.size
    if _looked_at >= _MOST_ITEMS:
        watching.clear()
    if symbol.endswith("in") and not hasattr(type(right), "__contains__"):
        # An iterator's items can be seen only as they pass.
        passed: deque[Any] = deque(maxlen=100)
        result, kind = operator(left, filterfalse(passed.append, right)), other.kind
        other = _Side([*passed])
        other.kind = max(kind, other.kind)
    else:
        result = operator(left, right)
    is_truth = _is_truth(result)
    if symbol in _MATCHING_RESULT and (not is_truth or result == _MATCHING_RESULT[symbol]):
        for side in (one, other):
            if any(_equals_anything(each, result) for each in side.deciders):
                side.kind = UNIVERSAL
    is_claim = _is_claim(result, operator, one, other)
    if is_claim or is_truth:
        sort = site, not is_truth or bool(result), is_claim, one.kind, other.kind
        _notes.pop(sort, None)
        _notes[sort] = one, other
    return result


def _is_claim(result: Any, operator: Callable[..., Any], one: "_Side", other: "_Side") -> bool:
    """Whether the result rests only on the word of an object that compares in its own way."""
    # With one class on both sides, as in `f(1) < f(2)`, no value of the author's is claimed.
    is_mutual = not one.deciding.isdisjoint(other.deciding)
    is_universal = UNIVERSAL in (one.kind, other.kind)
    if not (one.deciding or other.deciding) or (is_mutual and not is_universal):
        return False
    with suppress(Exception):
        plain = operator(one.plain(), other.plain())
        return not (_is_truth(result) and result == plain)
    return True


def hold(site: int, value: Any) -> Any:
    """The value, which the next link of its chain will find in `held`."""
    held[site] = value
    return value


def take() -> list[tuple[Any, ...]]:
    """The notes of the step that has just ended. `judge/comparator.py` reads them."""
    global _looked_at
    taken = [(*sort, one.text(), other.text()) for sort, (one, other) in _notes.items()]
    _notes.clear()
    held.clear()
    _looked_at, watching[:] = 0, [True]
    return taken


class _Side:
    """Reads what a value holds, without running the solution's methods: they may change it."""

    def __init__(self, value: Any) -> None:
        self._value, self.kind = value, STANDARD
        self.deciding: set[int] = set()  # the ids of such classes
        self.deciders: list[Any] = []  # and their objects
        self._classes: dict[int, int] = {}  # the kind of each class that was met, by its id
        holders: dict[int, list[int]] = {}  # of each object that was met, by its id
        queue, found = [(value, 0)], []
        for item, holder in queue:
            if id(type(item)) in _SCALARS:
                continue
            is_new = id(item) not in holders
            holders.setdefault(id(item), []).append(holder)
            if is_new:
                if self._decides(item):
                    found.append(id(item))
                room = _MOST_ITEMS - len(queue)
                queue += [(each, id(item)) for each in islice(_parts(item), room)]
        self.size = len(queue)
        self._suspects: set[int] = set()  # the deciding objects, and all that hold them
        for each in found:
            if each not in self._suspects:
                self._suspects.add(each)
                found += holders.get(each, ())

    def _decides(self, item: Any) -> bool:
        kind = type(item)
        if id(kind) not in self._classes:
            self._classes[id(kind)] = DECIDING if _is_rigged(item) else _kind_of(kind)
        found = self._classes[id(kind)]
        self.kind = max(self.kind, found)
        if found == DECIDING:
            self.deciding.add(id(kind))
            self.deciders.append(item)
        return found == DECIDING

    def plain(self) -> Any:
        """With each deciding object as its built-in base, or else as one that equals nothing."""
        return self._plain(self._value)

    def _plain(self, item: Any) -> Any:
        if id(item) not in self._suspects:
            return item
        base = _base(item)
        if base not in _CONTAINERS:
            return _UNWRAP[base](item) if base else object()
        # Only the first items were looked at, so the rest go in as they are.
        if base is dict:
            pairs = iter(dict.items(item))
            first = (tuple(map(self._plain, pair)) for pair in islice(pairs, _MOST_ITEMS))
            return dict(chain(first, pairs))
        items = base.__iter__(item)
        return base(chain(map(self._plain, islice(items, _MOST_ITEMS)), items))

    def text(self) -> str:
        """For the student to read."""
        text = ""
        with suppress(Exception):
            for piece in self._pieces(self._value):
                if len(text := text + piece) > TEXT_LENGTH:
                    break
        return text[: TEXT_LENGTH + 1] or "…"

    def _pieces(self, item: Any) -> Iterator[str]:
        base = _base(item)
        if base in (str, bytes):
            yield repr(base.__getitem__(item, slice(TEXT_LENGTH)))
        elif id(type(item)) in _SCALARS:
            yield repr(item)
        elif (  # a library's object shows itself, if nothing of the solution's is in it
            type(item) is not base
            and self.kind == STANDARD
            and self.size < _MOST_ITEMS
            and " at 0x" not in (text := repr(item))
        ):
            yield text
        elif base in _CONTAINERS and base.__len__(item):
            start, end = "()" if base is tuple else "[]" if base in (list, deque) else "{}"
            for at, part in enumerate(_parts(item)):
                yield (": " if base is dict and at % 2 else ", ") if at else start
                yield from self._pieces(part)
            yield ",)" if base is tuple and not at else end
        elif base:
            yield repr(base() if base in _CONTAINERS else _UNWRAP[base](item))
        else:
            yield f"<{type(item).__name__}>"


def _is_truth(result: Any) -> bool:
    """As opposed to an array of answers."""
    kind = type(result)
    return kind is bool or (_kind_of(kind) == STANDARD and getattr(result, "shape", None) == ())


def _base(item: Any) -> Any:
    """The built-in class that it is an instance of, if it is one that we can read."""
    return next((each for each in (*_CONTAINERS, *_UNWRAP) if issubclass(type(item), each)), None)


def _parts(item: Any) -> Iterable[Any]:
    """What it holds directly. For a dict, keys and values take turns."""
    kind, base = type(item), _base(item)
    if base is dict:
        return chain.from_iterable(dict.items(item))
    if base in _CONTAINERS:
        return chain(base.__iter__(item))
    if issubclass(kind, type | ModuleType | FunctionType | FrameType):
        return ()
    for each in _slot(kind, "__mro__"):  # the collector does not see into an array of objects
        if _slot(each, "__flags__") & _IMMUTABLE_TYPE and "flat" in vars(each):
            return iter(each.flat.__get__(item)) if each.dtype.__get__(item).hasobject else ()
    return gc.get_referents(item)


def _kind_of(kind: type) -> int:
    own = [each for each in _slot(kind, "__mro__") if not _is_of_library(each)]
    if issubclass(kind, ProxyTypes) or any(_METHODS & _slot(c, "__dict__").keys() for c in own):
        return DECIDING
    return OWN if own else STANDARD


def _is_rigged(item: Any) -> bool:
    """Even an object of a library's class can be made to equal anything."""
    kind = type(item)
    if _slot(kind, "__flags__") & _IMMUTABLE_TYPE or _kind_of(kind) == DECIDING:
        return False
    with suppress(Exception):
        return (item == object()) is True
    return False


def _equals_anything(item: Any, result: Any) -> bool:
    """This alone runs a method of the solution that the step has not asked for.

    An honest one may complain in any way, even with a true value, but not with that of a match.
    """
    with suppress(Exception, SystemExit), redirect_stdout(None), redirect_stderr(None):
        claim = item == object()
        return (claim is True or claim is result) and bool(claim)
    return False


def _is_of_library(kind: type) -> bool:
    """A class can name any module as its own, so the module must have it."""
    if _slot(kind, "__flags__") & _IMMUTABLE_TYPE:
        return True
    with suppress(Exception):
        module: Any = inspect.getmodule(kind)
        return module.__spec__ is not None and vars(module)[kind.__name__] is kind
    return False


def _slot(kind: type, name: str) -> Any:
    """An attribute of a class, whatever its metaclass says."""
    return vars(type)[name].__get__(kind)
