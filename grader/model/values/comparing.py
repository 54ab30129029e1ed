"""Compares values. Types count at every level, unless an option says otherwise."""

import cmath
import math
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from grader.model.values import standard
from grader.model.values.arrays import Array, Scalar
from grader.model.values.encoding import MAPPINGS, Drained, Foreign, encode
from grader.model.values.records import Field, Member, Named, Record, by_field
from grader.model.values.standard import Standard, range_length
from grader.model.values.tables import Column, Table

_NUMBERS = (int, float)
_EXACT = frozenset({int, bool, str, type(None)})
_SEQUENCES = (list, tuple, deque, Drained)
_OF_LIBRARIES = (Array, Scalar)
_RECORDS = (Record, Named)
_ALSO_SEQUENCES = (Named, Standard, Table)  # a range is a Standard, and a Series is a Table
_SPECIAL = frozenset({*_OF_LIBRARIES, *_RECORDS, *_ALSO_SEQUENCES})
_LOOSE = _SPECIAL - {Scalar} | {Counter}  # two can be equal, though their identities are not
_MOST_DIGITS = 1000  # of a Decimal that is compared with another kind of number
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
    python: bool = False  # as `==` has it of plain copies; it needs `ignore_number_types`
    from_expect: bool = False  # the author wrote the value, so it alone scales a relative tolerance
    # No option, but set on the way down: a tolerance covers ints, and a scalar is its value.
    in_array: bool = False
    exact_class: bool = False  # no option either: a Counter or a named tuple is not its base

    def by_value(self) -> "Equality":
        """The same, but for the types of numbers and of sequences."""
        return self._replace(
            exact_dtype=False, ignore_number_types=True, ignore_sequence_types=True
        )


STRICT = Equality()
UNCHANGED = Equality(exact_class=True)  # for an argument before and after a call


class Unequal(NamedTuple):
    """Which elements of two arrays differ."""

    total: int
    place: tuple[int, ...]  # of the first
    expected: Any
    actual: Any


class Difference(NamedTuple):
    """The place where two values differ, and what each has there."""

    path: tuple[Any, ...]  # indexes, keys and fields from the top
    expected: Any
    actual: Any
    elements: Unequal | None = None  # for two arrays that differ only in their values
    table: Any = None  # for two tables, a `TableFault`


def difference(expected: Any, actual: Any, equality: Equality = STRICT) -> Difference | None:
    """The first place where two values differ, in type or in value. NaN equals NaN."""
    if type(expected) in _EXACT and type(actual) in _EXACT and equality == STRICT:  # most answers
        same = type(expected) is type(actual) and expected == actual
        return None if same else Difference((), expected, actual)
    if equality.python:
        expected, actual = _as_python(expected), _as_python(actual)
        if _is_python_number(expected) and _is_python_number(actual):
            same = _are_equal_numbers(expected, actual, equality)
            return None if same else Difference((), expected, actual)
    kind = type(expected)
    if kind in _SPECIAL or type(actual) in _SPECIAL:
        return _special_difference(expected, actual, equality)
    if kind is not type(actual) and not are_alike_types(expected, actual, equality):
        same = False
    elif kind is float or type(actual) is float or (kind is int and equality.in_array):
        same = _are_close(expected, actual, equality)
    elif kind in _SEQUENCES:
        same = len(expected) == len(actual)
        if same and equality.ignore_order:
            same = same_members(expected, actual, equality)
        elif same and not _equal_rows(expected, actual):
            return _first_inside(zip(range(len(actual)), expected, actual, strict=True), equality)
    elif kind in MAPPINGS:
        return _mapping_difference(expected, actual, equality)
    elif kind is set or kind is frozenset:
        same = len(expected) == len(actual) and same_members(expected, actual, equality)
    else:
        same = expected == actual
    return None if same else Difference((), expected, actual)


def are_alike_types(expected: Any, actual: Any, equality: Equality) -> bool:
    """Whether the two values' types are the same, or differ only in a way that is ignored."""
    pair, kinds = (expected, actual), {type(expected), type(actual)}
    if equality.python and (kinds == {set, frozenset} or all(map(_is_python_number, pair))):
        return True
    if kinds == {Table}:
        return bool(expected.is_series == actual.is_series)
    if equality.ignore_sequence_types and not kinds.isdisjoint(_ALSO_SEQUENCES):
        if type(expected) is Table and not expected.is_numbered:
            return False  # its labels are a part of the answer
        if None not in map(_sequence_length, pair):
            return True
    if kinds.issubset(_RECORDS) or kinds == {Member}:
        return bool(expected.type_name == actual.type_name)
    if Standard in kinds:
        if len(kinds) == 1 and expected.kind == actual.kind:
            return True
        return equality.ignore_number_types and all(map(_is_number, pair))
    if not kinds.isdisjoint(_OF_LIBRARIES):
        return _are_alike_with_libraries(expected, actual, equality)
    return (
        len(kinds) == 1
        or (not equality.exact_class and (kinds == {tuple, Named} or kinds.issubset(MAPPINGS)))
        or (equality.ignore_number_types and kinds.issubset(_NUMBERS))
        or (equality.ignore_sequence_types and kinds.issubset(_SEQUENCES))
    )


def identity(value: Any, equality: Equality = STRICT) -> Any:
    """A key that is equal for equal values. Unlike Python's own, it tells 1 from 1.0 and True."""
    if equality.python and _is_python_number(value := _as_python(value)):
        return _number_identity(value)
    kind = type(value)
    if kind in _SEQUENCES or kind is Named:
        label = list if equality.ignore_sequence_types else tuple if kind is Named else kind
        return label, tuple(identity(item, equality) for item in value)
    if kind is set or kind is frozenset:
        label = set if equality.python else kind
        return label, frozenset(identity(member, equality) for member in value)
    if kind in MAPPINGS:
        return dict, frozenset(identity(pair, equality) for pair in value.items())
    if kind in _SPECIAL:
        return _special_identity(value, equality)
    label = float if kind is int and equality.ignore_number_types else kind
    return label, "nan" if value != value else value


def _as_python(value: Any) -> Any:
    """Without the classes that Python's `==` sees through. What it holds stays as it is."""
    while type(value) in (Foreign, Member) and value.plain is not None:
        value = value.plain
    if type(value) in _OF_LIBRARIES and not _has_axes(value):
        bare = _bare(value)
        return Standard("complex", bare) if type(bare) is complex else bare
    return tuple(value) if type(value) is Named else value


def _is_python_number(value: Any) -> bool:
    return type(value) is bool or _is_number(value)


def _are_equal_numbers(expected: Any, actual: Any, equality: Equality) -> bool:
    """As with `pytest.approx`, a tolerance covers every kind of number but a bool."""
    if bool in (type(expected), type(actual)):
        return bool(_number_identity(expected) == _number_identity(actual))
    ours, theirs = _number(expected), _number(actual)
    if ours is None or theirs is None:
        return _are_equal_standards(expected, actual, equality)
    return _are_close(ours, theirs, equality, cmath.isclose)


def _number_identity(value: Any) -> Any:
    """Text, since numbers can be chosen to have one hash."""
    number = value if type(value) is bool else _number(value)
    if number is None or (type(number) is complex and number.imag):
        return value
    real = number.real if type(number) is complex else number
    if type(real) is float and not math.isfinite(real):
        return str(real)
    return "{:x}/{:x}".format(*real.as_integer_ratio())


def _special_identity(value: Any, equality: Equality) -> Any:
    kind = type(value)
    if kind is Array:
        return kind, repr(value)  # a key outlives its value, and should not hold a whole image
    if kind is Scalar:
        bare = identity(value.value, equality)
        if equality.ignore_number_types or equality.in_array:
            return bare
        return kind, value.dtype if equality.exact_dtype else "", bare
    if kind is Record:
        return kind, value.type_name, identity(by_field(value), equality)
    if kind is Standard:
        if value.value != value.value:
            return value.kind, "nan"
        if equality.ignore_number_types and (number := _number(value)) is not None:
            return float, number
        return value.kind, value.value, _offset(value, equality)
    import hashlib

    return kind, hashlib.sha256(encode(value).with_elements()).digest()


def _offset(value: Standard, equality: Equality) -> Any:
    """A moment is an instant, and its zone counts only as a dtype would."""
    is_compared = equality.exact_dtype and value.kind in ("datetime", "time")
    return value.value.utcoffset() if is_compared else None


def parts(value: Any) -> Iterator[Any]:
    """The value and everything in it, except the items of a row that has only numbers."""
    yield value
    kind = type(value)
    if kind in MAPPINGS:
        items = [*value, *value.values()]
    elif kind in _RECORDS:
        items = value.values
    elif kind is Table:
        items = [*value.index, *value.columns, *value.column_names]
    elif kind is Column:
        items = [value.label, value.cells, value.categories]
    else:
        items = value if kind in (*_SEQUENCES, set, frozenset) else []
    if not set(map(type, items)).issubset(_NUMBERS):
        for item in items:
            yield from parts(item)


def rough_order(member: Any) -> tuple[str, Any]:
    """A sort key for values of any types, which brings close numbers together."""
    kind = type(member)
    if kind is Array:
        return rough_order(member.flat(0, _SORTED_ELEMENTS))
    if kind is Scalar:
        return rough_order(member.value)
    if kind in _SEQUENCES or kind is Named:
        return "sequence", [rough_order(part) for part in member]
    if kind is Record:
        return rough_order([value for _, value in sorted(by_field(member).items())])
    if kind in MAPPINGS:
        return "mapping", sorted(map(rough_order, member.items()))
    if kind is Member:
        return "member", member.name
    if kind is Standard:
        number = _number(member)
        if number is None or member.kind == "complex":
            return member.kind, str(member.value)
        return "number", float(number) if abs(number) < 2**1000 else 0
    if kind in _NUMBERS:
        return "number", member
    return kind.__name__, member if kind in (str, bytes) else 0


def _mapping_difference(expected: Any, actual: Any, equality: Equality) -> Difference | None:
    """As in Python, two Counters ignore counts of zero, and two OrderedDicts heed their order."""
    pair, shared = (expected, actual), type(expected) if type(expected) is type(actual) else dict
    if shared is Counter and not equality.exact_class:
        expected, actual = ({key: n for key, n in each.items() if n != 0} for each in pair)
    theirs = {identity(key, equality): value for key, value in actual.items()}
    ours = [identity(key, equality) for key in expected]
    same_keys = len(actual) == len(ours) and theirs.keys() == set(ours)
    if not (same_keys and _have_same_classes(expected, actual, equality)):
        return Difference((), *pair)
    pairs = zip(expected, expected.values(), map(theirs.get, ours), strict=True)
    if found := _first_inside(pairs, equality._replace(ignore_order=False)):
        return found
    is_ordered = shared is OrderedDict and not equality.ignore_order
    return Difference((), *pair) if is_ordered and [*theirs] != ours else None


def _have_same_classes(expected: Iterable[Any], actual: Iterable[Any], equality: Equality) -> bool:
    """For keys or members with equal identities, which leave out a named tuple's names."""
    if Named not in map(type, expected):
        return True
    ours = {identity(each, equality): each for each in expected if type(each) is Named}
    theirs = (each for each in actual if type(each) is Named)
    return not any(difference(ours.get(identity(e, equality), e), e, equality) for e in theirs)


def _special_difference(expected: Any, actual: Any, equality: Equality) -> Difference | None:
    """For two values of which at least one is an inert object."""
    whole, pair = Difference((), expected, actual), (expected, actual)
    kinds = {type(expected), type(actual)}
    if not are_alike_types(expected, actual, equality):
        return whole
    if kinds == {Table}:
        from grader.model.values.table_comparing import table_fault

        fault = table_fault(expected, actual, equality)
        return fault and whole._replace(table=fault)
    if kinds.issubset(_RECORDS) and (Record in kinds or not equality.ignore_sequence_types):
        return _record_difference(expected, actual, equality)
    if kinds == {Standard} and expected.kind == actual.kind == "range":
        ours, theirs = (each.value for each in pair)
        is_reversed = equality.ignore_order and ours == theirs[::-1]
        return None if ours == theirs or is_reversed else whole
    if kinds.isdisjoint(_ALSO_SEQUENCES):
        return _library_difference(expected, actual, equality)
    if (length := _sequence_length(expected)) is None:
        return None if _are_equal_standards(expected, actual, equality) else whole
    if length != _sequence_length(actual):  # before a range is unfolded
        return whole
    inside = equality._replace(in_array=True) if Table in kinds else equality
    if type(expected) is Table:
        inside = inside._replace(ignore_order=False)  # an item's place stands for its label
    found = difference(_items(expected), _items(actual), inside)
    return found if not found or found.path else whole


def _record_difference(expected: Any, actual: Any, equality: Equality) -> Difference | None:
    """Fields go by their names. Only those of two named tuples have an order too."""
    whole, theirs = Difference((), expected, actual), by_field(actual)
    if type(expected) is type(actual) is Named:
        if expected.fields != actual.fields:
            return whole
        if equality.ignore_order:
            return None if same_members(expected, actual, equality) else whole
    if theirs.keys() != set(expected.fields):
        return whole
    pairs = ((Field(name), value, theirs[name]) for name, value in by_field(expected).items())
    return _first_inside(pairs, equality._replace(ignore_order=False))


def _sequence_length(value: Any) -> int | None:
    """None for what `ignore: sequence_types` does not take for a sequence."""
    kind = type(value)
    if kind is Standard:
        return range_length(value.value) if value.kind == "range" else None
    if kind is Table:
        return value.height if value.is_series else None
    if kind is Array:
        return value.shape[0] if value.shape else None
    return len(value) if kind in (*_SEQUENCES, Named) else None


def _items(value: Any) -> Any:
    """One of `_ALSO_SEQUENCES` as a plain sequence."""
    kind = type(value)
    if kind is Table:
        column = value.columns[0]
        gap = math.nan if column.kind == "float" else None
        return [gap if cell is None else cell for cell in column.values()]
    return [*value.value] if kind is Standard else tuple(value) if kind is Named else value


def _is_number(value: Any) -> bool:
    if type(value) is Standard:
        return value.kind in standard.NUMBERS
    return not _has_axes(value) and type(_bare(value)) in (int, float, complex)


def _number(value: Any) -> Any:
    """A number that is cheap to compare with any other, or None. A Decimal becomes a Fraction."""
    if not _is_number(value):
        return None
    if type(value) is not Standard:
        return _bare(value)
    if value.kind != "Decimal":
        return value.value
    if not value.value.is_finite():
        return float(value.value)
    from fractions import Fraction

    digits = len(str(value.value)) + abs(value.value.adjusted())
    return Fraction(value.value) if digits < _MOST_DIGITS else None


def _are_equal_standards(expected: Any, actual: Any, equality: Equality) -> bool:
    """A tolerance covers what is rounded: a Decimal or a complex number, but not a Fraction."""
    if type(expected) is type(actual) and _offset(expected, equality) != _offset(actual, equality):
        return False
    if type(expected) is type(actual) and expected.kind == actual.kind == "Decimal":
        return _are_close_decimals(expected.value, actual.value, equality)
    ours, theirs = _number(expected), _number(actual)
    if ours is None or theirs is None:
        return bool(expected == actual)
    kinds = {getattr(each, "kind", "") for each in (expected, actual)}
    is_rounded = "Decimal" in kinds or {type(ours), type(theirs)} & {float, complex}
    return _are_close(ours, theirs, equality, cmath.isclose) if is_rounded else ours == theirs


def _are_close_decimals(expected: Any, actual: Any, equality: Equality) -> bool:
    import decimal

    if not (expected.is_finite() and actual.is_finite()):
        return str(expected) == str(actual)
    # Rounding each result keeps it cheap, however far apart the two exponents are.
    with decimal.localcontext(decimal.Context(30, Emin=-(10**8), Emax=10**8, traps=[])):
        scale = abs(expected) if equality.from_expect else max(abs(expected), abs(actual))
        relative = decimal.Decimal(equality.relative_tolerance) * scale
        gap = abs(expected - actual)
        if not (gap.is_finite() and relative.is_finite() and gap):
            return bool(expected == actual)
        return bool(gap <= max(decimal.Decimal(str(equality.tolerance)), relative))


def _are_close(
    expected: Any, actual: Any, equality: Equality, is_close: Callable[..., bool] = math.isclose
) -> bool:
    if expected == actual or (expected != expected and actual != actual):
        return True
    absolute, relative = equality.tolerance, equality.relative_tolerance
    try:
        if equality.from_expect:
            absolute, relative = max(absolute, relative * abs(expected)), 0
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


def same_members(expected: Iterable[Any], actual: Iterable[Any], equality: Equality) -> bool:
    """Whether each member has a partner of its own on the other side."""
    equality = equality._replace(ignore_order=False)
    ours, theirs = (Counter(identity(m, equality) for m in side) for side in (expected, actual))
    if ours == theirs and _have_same_classes(expected, actual, equality):
        return True
    is_loose = not _LOOSE.isdisjoint(map(type, parts([*expected, *actual])))
    if not (equality.tolerance or equality.relative_tolerance or is_loose):
        return False
    unmatched = deque(sorted(actual, key=rough_order))
    for member in sorted(expected, key=rough_order):
        close = (i for i, each in enumerate(unmatched) if not difference(member, each, equality))
        if (index := next(close, None)) is None:
            return False
        del unmatched[index]
    return True


def _library_difference(expected: Any, actual: Any, equality: Equality) -> Difference | None:
    """For two values of alike types, of which at least one is an array or a NumPy scalar."""
    whole, pair = Difference((), expected, actual), (expected, actual)
    if type(expected) is type(actual) is Array:
        if expected.shape != actual.shape or not are_alike_dtypes(expected, actual, equality):
            return whole
        unequal = _unequal_elements(expected, actual, equality)
        if unequal and equality.ignore_order and expected.shape:
            inside = equality._replace(in_array=True)
            return None if same_members(expected.rows(), actual.rows(), inside) else whole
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
    return equality.python or _are_alike_kinds(expected.kind, actual.kind, equality)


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
    scale = abs(a) if equality.from_expect else larger
    if absolute or relative:
        close |= np.isfinite(larger) & (abs(a - b) <= np.maximum(absolute, relative * scale))
    if "i" in kinds or "u" in kinds:
        # A float cannot hold these integers, but Python's own numbers can.
        huge = np.isfinite(larger) & (larger >= 2**53)
        if huge.any() and wide is float:
            exact = np.frompyfunc(int, 1, 1)
            gap = abs(exact(ours[huge]) - exact(theirs[huge]))
            close[huge] = gap <= np.maximum(absolute, relative * scale[huge])
    return close
