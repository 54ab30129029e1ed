"""Compares values with their types, and writes them as Python source."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

_LONGEST_DECIMAL_BITS = 14000  # Python refuses longer ints as decimal text


class Tolerance(NamedTuple):
    absolute: float = 0.0
    relative: float = 0.0


EXACT = Tolerance()


class Difference(NamedTuple):
    path: tuple[Any, ...]  # indexes and keys from the top
    expected: Any
    actual: Any


def difference(expected: Any, actual: Any, tolerance: Tolerance = EXACT) -> Difference | None:
    """The first place where two values differ, in type or in value. NaN equals NaN."""
    kind = type(expected)
    if kind is not type(actual):
        same = False
    elif kind is float:
        same = (math.isnan(expected) and math.isnan(actual)) or math.isclose(
            expected, actual, abs_tol=tolerance.absolute, rel_tol=tolerance.relative
        )
    elif kind is list or kind is tuple:
        same = len(expected) == len(actual)
        if same and not _equal_rows(expected, actual):
            return _first_inside(zip(range(len(actual)), expected, actual, strict=True), tolerance)
    elif kind is dict:
        theirs = {_typed(key): value for key, value in actual.items()}
        ours = [_typed(key) for key in expected]
        same = len(actual) == len(ours) and theirs.keys() == set(ours)
        if same:
            pairs = zip(expected, expected.values(), map(theirs.get, ours), strict=True)
            return _first_inside(pairs, tolerance)
    elif kind is set or kind is frozenset:
        same = len(expected) == len(actual) and _same_members(expected, actual, tolerance)
    else:
        same = expected == actual
    return None if same else Difference((), expected, actual)


def _equal_rows(expected: Sequence[Any], actual: Sequence[Any]) -> bool:
    """Settles a row of one scalar type at C speed."""
    kinds = {*map(type, expected), *map(type, actual)}
    return len(kinds) == 1 and kinds <= {int, float, str} and expected == actual


def _first_inside(pairs: Iterable[tuple[Any, Any, Any]], tolerance: Tolerance) -> Difference | None:
    for key, expected, actual in pairs:
        if found := difference(expected, actual, tolerance):
            return found._replace(path=(key, *found.path))
    return None


def _typed(key: Any) -> object:
    """A key that, unlike Python's own, tells 1 from 1.0 and True, and finds NaN."""
    if type(key) in (tuple, frozenset):
        return type(key), type(key)(map(_typed, key))
    return type(key), "nan" if key != key else key


def _same_members(expected: Iterable[Any], actual: Iterable[Any], tolerance: Tolerance) -> bool:
    if set(map(_typed, expected)) == set(map(_typed, actual)):
        return True
    if tolerance == EXACT:
        return False
    unmatched = sorted(actual, key=_rough_order)
    for member in sorted(expected, key=_rough_order):
        close = (i for i, each in enumerate(unmatched) if not difference(member, each, tolerance))
        if (index := next(close, None)) is None:
            return False
        del unmatched[index]
    return True


def _rough_order(member: Any) -> tuple[str, Any]:
    if type(member) is tuple:
        return "tuple", [_rough_order(part) for part in member]
    return type(member).__name__, member if type(member) in (int, float, str, bytes) else 0


def show(value: Any, length: int | None = None) -> str:
    """The `repr`, for ints of any size and with sets in a steady order, cut to a length."""
    text = []
    room = math.inf if length is None else length
    for piece in _pieces(value, _scalar_repr if length is None else _brief_repr):
        text.append(piece)
        room -= len(piece)
        if room < 0:
            return "".join(text)[:length] + "…"
    return "".join(text)


def call_source(function: str, arguments: Sequence[Any]) -> str:
    """A call that can be pasted into Python."""
    return f"{function}({', '.join(''.join(_pieces(each, _literal)) for each in arguments)})"


def _is_long(value: Any) -> bool:
    return type(value) is int and value.bit_length() > _LONGEST_DECIMAL_BITS


def _scalar_repr(value: Any) -> str:
    return str(Decimal(value)) if _is_long(value) else repr(value)


def _brief_repr(value: Any) -> str:
    return hex(value) if _is_long(value) else repr(value)


def _literal(value: Any) -> str:
    if type(value) is float and not math.isfinite(value):
        return f"float('{value}')"
    return _brief_repr(value)


def _pieces(value: Any, scalar: Callable[[Any], str]) -> Iterator[str]:
    kind = type(value)
    if kind not in _BRACKETS or not value:
        yield scalar(value)
        return
    opening, closing = _BRACKETS[kind]
    yield opening
    members = sorted(value, key=_rough_order) if kind in (set, frozenset) else value
    for index, member in enumerate(members):
        if index:
            yield ", "
        yield from _pieces(member, scalar)
        if kind is dict:
            yield ": "
            yield from _pieces(value[member], scalar)
    yield ",)" if kind is tuple and len(value) == 1 else closing


_BRACKETS: dict[type, tuple[str, str]] = {
    list: ("[", "]"),
    tuple: ("(", ")"),
    set: ("{", "}"),
    dict: ("{", "}"),
    frozenset: ("frozenset({", "})"),
}
