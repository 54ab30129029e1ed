"""Compares values. Types count at every level, unless an option says otherwise."""

import cmath
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from grader.model.values.arrays import Array, Scalar
from grader.model.values.encoding import Drained

_NUMBERS = (int, float)
_SEQUENCES = (list, tuple, Drained)
_OF_LIBRARIES = (Array, Scalar)
_SORTED_ELEMENTS = 64
_BLOCK = 2**16  # elements at a time, so that the wide copies stay small


class Equality(NamedTuple):
    """When two values count as equal.

    `difference` must heed each option, and so must `identity` if it is to apply to keys.
    """

    tolerance: float = 0.0
    relative_tolerance: float = 0.0
    ignore_order: bool = False  # of the outermost sequence
    ignore_number_types: bool = False
    ignore_sequence_types: bool = False
    exact_dtype: bool = False
    # No option, but set on the way down: a tolerance covers ints, and a scalar is its value.
    in_array: bool = False

    def options_in_use(self) -> dict[str, Any]:
        """What a practice course stores, so that an option changes only the exports that use it."""
        return {name: value for name, value in self._asdict().items() if value}


STRICT = Equality()


class Unequal(NamedTuple):
    """Which elements of two arrays differ."""

    total: int
    place: tuple[int, ...]  # of the first
    expected: Any
    actual: Any


class Difference(NamedTuple):
    """The place where two values differ, and what each has there."""

    path: tuple[Any, ...]  # indexes and keys from the top
    expected: Any
    actual: Any
    elements: Unequal | None = None  # for two arrays that differ only in their values


def difference(expected: Any, actual: Any, equality: Equality = STRICT) -> Difference | None:
    """The first place where two values differ, in type or in value. NaN equals NaN."""
    kind = type(expected)
    if kind in _OF_LIBRARIES or type(actual) in _OF_LIBRARIES:
        return _library_difference(expected, actual, equality)
    if kind is not type(actual) and not are_alike_types(expected, actual, equality):
        same = False
    elif kind is float or type(actual) is float or (kind is int and equality.in_array):
        same = _are_close(expected, actual, equality)
    elif kind in _SEQUENCES:
        same = len(expected) == len(actual)
        if same and equality.ignore_order:
            same = _same_members(expected, actual, equality)
        elif same and not _equal_rows(expected, actual):
            return _first_inside(zip(range(len(actual)), expected, actual, strict=True), equality)
    elif kind is dict:
        theirs = {identity(key, equality): value for key, value in actual.items()}
        ours = [identity(key, equality) for key in expected]
        same = len(actual) == len(ours) and theirs.keys() == set(ours)
        if same:
            pairs = zip(expected, expected.values(), map(theirs.get, ours), strict=True)
            return _first_inside(pairs, equality._replace(ignore_order=False))
    elif kind is set or kind is frozenset:
        same = len(expected) == len(actual) and _same_members(expected, actual, equality)
    else:
        same = expected == actual
    return None if same else Difference((), expected, actual)


def are_alike_types(expected: Any, actual: Any, equality: Equality) -> bool:
    """Whether the two values' types are the same, or differ only in a way that is ignored."""
    kinds = {type(expected), type(actual)}
    if not kinds.isdisjoint(_OF_LIBRARIES):
        return _are_alike_with_libraries(expected, actual, equality)
    return (
        len(kinds) == 1
        or (equality.ignore_number_types and kinds.issubset(_NUMBERS))
        or (equality.ignore_sequence_types and kinds.issubset(_SEQUENCES))
    )


def identity(value: Any, equality: Equality = STRICT) -> Any:
    """A key that is equal for equal values. Unlike Python's own, it tells 1 from 1.0 and True."""
    kind = type(value)
    if kind in _SEQUENCES:
        label = list if equality.ignore_sequence_types else kind
        return label, tuple(identity(item, equality) for item in value)
    if kind is set or kind is frozenset:
        return kind, frozenset(identity(member, equality) for member in value)
    if kind is dict:
        return kind, frozenset(identity(pair, equality) for pair in value.items())
    if kind is Array:
        return kind, repr(value)  # a key outlives its value, and should not hold a whole image
    if kind is Scalar:
        bare = identity(value.value, equality)
        if equality.ignore_number_types or equality.in_array:
            return bare
        return kind, value.dtype if equality.exact_dtype else "", bare
    label = float if kind is int and equality.ignore_number_types else kind
    return label, "nan" if value != value else value


def parts(value: Any) -> Iterator[Any]:
    """The value and everything in it, except the items of a row that has only numbers."""
    yield value
    if type(value) in (*_SEQUENCES, set, frozenset, dict):
        items = [*value, *value.values()] if type(value) is dict else value
        if not set(map(type, items)).issubset(_NUMBERS):
            for item in items:
                yield from parts(item)


def rough_order(member: Any) -> tuple[str, Any]:
    """A sort key for values of any types, which brings close numbers together."""
    if type(member) is Array:
        return rough_order(member.flat(0, _SORTED_ELEMENTS))
    if type(member) is Scalar:
        return rough_order(member.value)
    if type(member) in _SEQUENCES:
        return "sequence", [rough_order(part) for part in member]
    if type(member) in _NUMBERS:
        return "number", member
    return type(member).__name__, member if type(member) in (str, bytes) else 0


def _are_close(
    expected: Any, actual: Any, equality: Equality, is_close: Callable[..., bool] = math.isclose
) -> bool:
    if expected == actual or (expected != expected and actual != actual):
        return True
    absolute, relative = equality.tolerance, equality.relative_tolerance
    try:
        if type(expected) is type(actual) is int:
            larger = max(abs(expected), abs(actual))
            return abs(expected - actual) <= max(absolute, relative * larger)
        return bool(absolute or relative) and is_close(
            expected, actual, abs_tol=absolute, rel_tol=relative
        )
    except OverflowError:  # an int beyond every float
        return False


def _equal_rows(expected: Sequence[Any], actual: Sequence[Any]) -> bool:
    """Settles a row of one scalar type at C speed."""
    kinds = {*map(type, expected), *map(type, actual)}
    return len(kinds) == 1 and kinds <= {int, float, str} and expected == actual


def _first_inside(pairs: Iterable[tuple[Any, Any, Any]], equality: Equality) -> Difference | None:
    for key, expected, actual in pairs:
        if found := difference(expected, actual, equality):
            return found._replace(path=(key, *found.path))
    return None


def _same_members(expected: Iterable[Any], actual: Iterable[Any], equality: Equality) -> bool:
    """Whether each member has a partner of its own on the other side."""
    equality = equality._replace(ignore_order=False)
    ours, theirs = (Counter(identity(m, equality) for m in side) for side in (expected, actual))
    if ours == theirs:
        return True
    # Arrays of different dtypes can be equal, though their identities are not.
    has_arrays = any(type(part) is Array for part in parts([*expected, *actual]))
    if not (equality.tolerance or equality.relative_tolerance or has_arrays):
        return False
    unmatched = sorted(actual, key=rough_order)
    for member in sorted(expected, key=rough_order):
        close = (i for i, each in enumerate(unmatched) if not difference(member, each, equality))
        if (index := next(close, None)) is None:
            return False
        del unmatched[index]
    return True


def _library_difference(expected: Any, actual: Any, equality: Equality) -> Difference | None:
    """For two values of which at least one is an array or a NumPy scalar."""
    whole, pair = Difference((), expected, actual), (expected, actual)
    if not _are_alike_with_libraries(expected, actual, equality):
        return whole
    if type(expected) is type(actual) is Array:
        if expected.shape != actual.shape or not are_alike_dtypes(expected, actual, equality):
            return whole
        unequal = _unequal_elements(expected, actual, equality)
        if unequal and equality.ignore_order and expected.shape:
            inside = equality._replace(in_array=True)
            return None if _same_members(expected.rows(), actual.rows(), inside) else whole
        return unequal and whole._replace(elements=unequal)
    if any(map(_has_axes, pair)):
        if len({each.shape[0] if type(each) is Array else len(each) for each in pair}) > 1:
            return whole
        ours, theirs = (each.rows() if type(each) is Array else each for each in pair)
        found = difference(ours, theirs, equality._replace(in_array=True))
        return found if not found or found.path else whole
    ours, theirs = map(_bare, pair)
    if complex in (type(ours), type(theirs)):
        return None if _are_close(ours, theirs, equality, cmath.isclose) else whole
    return difference(ours, theirs, equality) and whole


def are_alike_dtypes(expected: Array, actual: Array, equality: Equality) -> bool:
    """Whether two arrays' elements may be compared."""
    if equality.exact_dtype:
        return expected.dtype == actual.dtype
    return _are_alike_kinds(expected.kind, actual.kind, equality)


def _are_alike_kinds(one: type, other: type, equality: Equality) -> bool:
    numbers = {one, other} <= {int, float, complex}
    return one is other or (numbers and equality.ignore_number_types)


def _are_alike_with_libraries(expected: Any, actual: Any, equality: Equality) -> bool:
    pair = expected, actual
    if type(expected) is type(actual) is Array:
        return expected.library == actual.library or equality.ignore_sequence_types
    if any(map(_has_axes, pair)):
        sequences = all(type(each) in (*_SEQUENCES, Array) for each in pair)
        return sequences and equality.ignore_sequence_types
    if type(expected) is type(actual):
        if equality.exact_dtype and expected.dtype != actual.dtype:
            return False
    elif not (equality.ignore_number_types or equality.in_array):
        return False
    return _are_alike_kinds(type(_bare(expected)), type(_bare(actual)), equality)


def _has_axes(value: Any) -> bool:
    return type(value) is Array and bool(value.shape)


def _bare(value: Any) -> Any:
    """The Python value of a scalar, or of an array with no axes."""
    if type(value) is Array:
        return value.tolist()
    return value.value if type(value) is Scalar else value


def _unequal_elements(expected: Array, actual: Array, equality: Equality) -> Unequal | None:
    """Goes by the rule of `math.isclose`, for integers too. NaN equals NaN."""
    if expected.dtype == actual.dtype and expected.data == actual.data:
        return None
    import numpy as np

    ours, theirs = np.asarray(expected).reshape(-1), np.asarray(actual).reshape(-1)
    total, first = 0, 0
    with np.errstate(all="ignore"):
        for start in range(0, len(ours), _BLOCK):
            block = slice(start, start + _BLOCK)
            wrong = ~are_close(ours[block], theirs[block], equality)
            if not total:
                first = start + int(wrong.argmax())
            total += int(np.count_nonzero(wrong))
    if not total:
        return None
    index = tuple(map(int, np.unravel_index(first, expected.shape)))
    return Unequal(total, index, ours[first].item(), theirs[first].item())


def are_close(ours: Any, theirs: Any, equality: Equality) -> Any:
    """`_are_close` for each pair of elements of two real arrays, with no overflow or lost digit."""
    import numpy as np

    absolute, relative = equality.tolerance, equality.relative_tolerance
    kinds = ours.dtype.kind + theirs.dtype.kind
    if "b" in kinds:
        return ours == theirs
    wide = complex if "c" in kinds else float
    a, b = ours.astype(wide), theirs.astype(wide)
    close, larger = (a == b) | ((a != a) & (b != b)), np.maximum(abs(a), abs(b))
    if absolute or relative:
        close |= np.isfinite(larger) & (abs(a - b) <= np.maximum(absolute, relative * larger))
    if "i" in kinds or "u" in kinds:
        # A float cannot hold these integers, but Python's own numbers can.
        huge = np.isfinite(larger) & (larger >= 2**53)
        if huge.any() and wide is float:
            exact = np.frompyfunc(int, 1, 1)
            gap = abs(exact(ours[huge]) - exact(theirs[huge]))
            close[huge] = gap <= np.maximum(absolute, relative * larger[huge])
    return close
