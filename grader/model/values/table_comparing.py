"""Compares two tables: their columns, their labels, their dtypes, and then their cells."""

from collections import defaultdict
from enum import Enum, auto
from typing import Any, NamedTuple

from grader.model.values.arrays import Array, inert
from grader.model.values.comparing import Equality, are_close, difference, identity, same_members
from grader.model.values.tables import NUMBERS, TICKS, Column, Table

_LABELS = Equality(ignore_number_types=True)

_Pair = tuple[Column, Column, Equality]  # the expected one, the other, and how they are compared


class Flaw(Enum):
    """The ways in which a table can be wrong, in the order in which they are looked for."""

    COLUMNS = auto()  # some are missing or extra
    COLUMN_ORDER = auto()
    HEIGHT = auto()
    LEVELS = auto()  # of the index
    DTYPE = auto()
    ZONE = auto()  # of the index
    NAMES = auto()  # they count only in an argument that must stay unchanged
    LABEL = auto()
    CELL = auto()
    ROWS = auto()  # they may come in any order, and no order fits


class TableFault(NamedTuple):
    """The first thing that is wrong with a table."""

    flaw: Flaw
    row: int | None = None
    columns: tuple[int, int] | None = None  # its place in the expected table, and in the other


def table_fault(expected: Table, actual: Table, equality: Equality) -> TableFault | None:
    """For two DataFrames, or two Series."""
    places = partners(expected, actual)
    if None in places or len(places) != len(actual.columns):
        return TableFault(Flaw.COLUMNS)
    order = [*enumerate(at for at in places if at is not None)]
    if not equality.ignore_order and places != [*range(len(places))]:
        return TableFault(Flaw.COLUMN_ORDER)
    if expected.height != actual.height:
        return TableFault(Flaw.HEIGHT)
    if expected.height and len(expected.index) != len(actual.index):
        return TableFault(Flaw.LEVELS)
    cells = [(expected.columns[ours], actual.columns[theirs]) for ours, theirs in order]
    for place, pair in zip(order, cells, strict=True):
        if not _are_alike_dtypes(*pair, equality):
            return TableFault(Flaw.DTYPE, columns=place)
    is_exact = equality.exact_dtype or equality.exact_class
    if is_exact and _zones(expected) != _zones(actual):
        return TableFault(Flaw.ZONE)
    if equality.exact_class and difference(_names(expected), _names(actual)):
        return TableFault(Flaw.NAMES)
    if not expected.height:
        return None
    labels = [*zip(expected.index, actual.index, strict=True)]
    # The dtypes have been compared, and an object's type in a column is mostly chance.
    inside = equality._replace(ignore_number_types=True, in_array=True)
    inside = inside._replace(ignore_order=False, exact_dtype=False, exact_class=False)
    if equality.ignore_order:
        # A Series may be a mapping, such as of counts, whose keys are 0, 1, 2… by chance.
        is_plain = expected.has_range_index and not expected.is_series
        if is_plain and expected.is_numbered and actual.index[0].kind == "int":
            labels = []  # they only count the rows, and so change with the order
        return None if _have_same_rows(labels, cells, inside) else TableFault(Flaw.ROWS)
    rows = [_first_unequal(*pair, _for_labels(pair[0], inside)) for pair in labels]
    if wrong_labels := [row for row in rows if row is not None]:
        return TableFault(Flaw.LABEL, min(wrong_labels))
    rows = [_first_unequal(*pair, _for_cells(*pair, inside)) for pair in cells]
    wrong = [(row, place) for row, place in zip(rows, order, strict=True) if row is not None]
    return TableFault(Flaw.CELL, *min(wrong)) if wrong else None


def partners(expected: Table, actual: Table) -> list[int | None]:
    """For each expected column, the place of the one with its label in the other table."""
    if expected.is_series:
        return [0]
    free = defaultdict(list)
    for at, column in reversed([*enumerate(actual.columns)]):
        free[identity(column.label, _LABELS)].append(at)
    found = (free[identity(column.label, _LABELS)] for column in expected.columns)
    return [places.pop() if places else None for places in found]


def _zones(table: Table) -> dict[int, str | int]:
    return {at: level.zone for at, level in enumerate(table.index) if level.zone}


def _names(table: Table) -> list[Any]:
    return [*(each.label for each in table.index + table.columns), *table.column_names]


def _are_alike_dtypes(expected: Column, actual: Column, equality: Equality) -> bool:
    """The dtype of a column with no value is chance, so it counts only if it must be exact."""
    kinds = {expected.kind, actual.kind}
    if not (equality.exact_dtype or (equality.exact_class and len(expected))):
        if len(kinds) == 1 or (equality.ignore_number_types and kinds.issubset(NUMBERS)):
            return True
        return all(each is None for each in expected.values())
    if expected.categories is not None and actual.categories is not None:
        is_free = not (expected.ordered or equality.exact_class)  # as in pandas
        names = expected.categories.values(), actual.categories.values()
        differ = difference(*names, _LABELS._replace(ignore_order=is_free))
        return expected.ordered == actual.ordered and not differ
    if expected.kind in ("bool", *NUMBERS):
        return expected.dtype == actual.dtype
    # In an answer, the unit of times depends on the version of pandas.
    is_same_unit = expected.unit == actual.unit or not equality.exact_class
    return len(kinds) == 1 and expected.zone == actual.zone and is_same_unit


def _for_labels(level: Column, equality: Equality) -> Equality:
    """Only a float can be nearly the right label."""
    return equality if level.kind == "float" else _LABELS


def _for_cells(expected: Column, actual: Column, equality: Equality) -> Equality:
    """A tolerance for a table's measurements must not cover its years and ids."""
    return _LABELS if expected.kind == actual.kind == "int" else equality


def _first_unequal(
    expected: Column, actual: Column, equality: Equality, orders: Any = None
) -> int | None:
    """The first row in which two columns differ. `orders` rearranges the rows of each."""
    if _is_raw(expected) and _is_raw(actual) and _are_comparable(expected, actual):
        if orders is None and expected.held()[1:] == actual.held()[1:]:
            return None
        wrong = _unequal_cells(expected, actual, equality, orders or (..., ...))
        return int(wrong.argmax()) if wrong.any() else None
    ours, theirs = expected.values(), actual.values()
    if orders:
        ours = [ours[at] for at in orders[0].tolist()]
        theirs = [theirs[at] for at in orders[1].tolist()]
    if _holds_texts(expected) and ours == theirs:
        return None
    found = difference(ours, theirs, equality)
    return found.path[0] if found else None


def _holds_texts(column: Column) -> bool:
    return (column if column.categories is None else column.categories).kind == "text"


def _is_raw(column: Column) -> bool:
    return isinstance(column.cells, Array) and column.categories is None


def _are_comparable(expected: Column, actual: Column) -> bool:
    return expected.kind == actual.kind or {expected.kind, actual.kind}.issubset(NUMBERS)


def _unequal_cells(expected: Column, actual: Column, equality: Equality, orders: Any) -> Any:
    import numpy as np

    pair = expected, actual
    ours, theirs = (np.asarray(each.cells)[order] for each, order in zip(pair, orders, strict=True))
    gaps = [_gaps(each)[order] for each, order in zip(pair, orders, strict=True)]
    if expected.unit:
        coarsest = min(TICKS[each.unit] for each in pair)
        ours, our_rest = np.divmod(ours, TICKS[expected.unit] // coarsest)
        theirs, their_rest = np.divmod(theirs, TICKS[actual.unit] // coarsest)
        close = (ours == theirs) & (our_rest == their_rest)
    else:
        with np.errstate(all="ignore"):
            close = are_close(ours, theirs, equality)
    return np.where(gaps[0] | gaps[1], gaps[0] != gaps[1], ~close)


def _gaps(column: Column) -> Any:
    import numpy as np

    cells = np.asarray(column.cells)
    return (cells != cells) | np.asarray(column.missing or False)


def _have_same_rows(
    labels: list[tuple[Column, Column]], cells: list[tuple[Column, Column]], equality: Equality
) -> bool:
    """Sorting both tables settles it, unless close floats or objects have sorted differently."""
    import numpy as np

    pairs = [(*pair, _for_labels(pair[0], equality)) for pair in labels]
    pairs += [(*pair, _for_cells(*pair, equality)) for pair in cells]
    if not pairs:
        return True
    has_tolerance = equality.tolerance or equality.relative_tolerance
    if has_tolerance:
        pairs = [each for pair in pairs for each in _in_runs(pair)]
    pairs.sort(key=lambda pair: not _has_floats(pair))  # the last key sorts first

    def agree_when_sorted(chosen: list[_Pair]) -> bool:
        each_side = [pair[0] for pair in chosen], [pair[1] for pair in chosen]
        orders = [np.lexsort([k for c in side for k in _sort_keys(c)]) for side in each_side]
        return all(_first_unequal(*pair, orders) is None for pair in chosen)

    if agree_when_sorted(pairs):
        return True
    # Looking for each row's partner is slow, so most wrong tables are refused before that.
    sortable = [pair for pair in pairs if _sorts_well(pair[0]) and _sorts_well(pair[1])]
    exact = [pair for pair in sortable if not (has_tolerance and _has_floats(pair))]
    groups = [exact, *([pair] for pair in sortable if pair not in exact)]
    if len(exact) == len(pairs) or not all(map(agree_when_sorted, filter(None, groups))):
        return False
    sides = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    ours, theirs = ([*zip(*(each.values() for each in side), strict=True)] for side in sides)
    return same_members(ours, theirs, equality._replace(in_array=False))


def _has_floats(pair: _Pair) -> bool:
    return "float" in (pair[0].kind, pair[1].kind)


def _in_runs(pair: _Pair) -> list[_Pair]:
    """Numbers each run of close floats, so that rounding cannot change how the rows are sorted.

    The floats are still needed only if some run is longer than the tolerance.
    """
    import numpy as np

    *columns, equality = pair
    if not all(_is_raw(each) and each.kind == "float" for each in columns):
        return [pair]
    cells = [np.where(_gaps(each), np.nan, np.asarray(each.cells)) for each in columns]
    values, places = np.unique(np.concatenate(cells), return_inverse=True)
    with np.errstate(all="ignore"):
        breaks = ~are_close(values[:-1], values[1:], equality)
        starts, ends = np.r_[True, breaks], np.r_[breaks, True]
        are_short = are_close(values[starts], values[ends], equality).all()
    numbers = np.cumsum(starts)[places].reshape(2, -1)
    ours, theirs = (Column(None, "int64", "int", inert(each)) for each in numbers)
    return [(ours, theirs, _LABELS), *([] if are_short else [pair])]


def _sorts_well(column: Column) -> bool:
    """Whether `_sort_keys` tells all of its values apart."""
    return _holds_texts(column) or (_is_raw(column) and column.kind != "complex")


def _sort_keys(column: Column) -> list[Any]:
    import numpy as np

    if _is_raw(column):
        gaps = _gaps(column)
        return [np.where(gaps, 0, np.asarray(column.cells).real), gaps]
    texts = [each if type(each) is str else None for each in column.values()]
    ranks = {text: rank for rank, text in enumerate([None, *sorted(set(texts) - {None}, key=str)])}
    return [np.array([ranks[text] for text in texts])]
