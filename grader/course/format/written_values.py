"""Fractions, dates, tables and records as an author writes them: in text, lists and mappings."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from grader.course.format.written_arrays import WrittenArray
from grader.model.values import standard
from grader.model.values.arrays import Array
from grader.model.values.encoding import MAPPINGS, mapping_of
from grader.model.values.printing import show
from grader.model.values.records import Member, Named, Record, by_field
from grader.model.values.standard import Standard, as_standard
from grader.model.values.tables import Column, Table

TAGS = frozenset({*standard.KINDS, "DataFrame", "Series"})
STANDARD_CLASSES = (Fraction, Decimal, complex, range, datetime, date, time, timedelta)

_EXAMPLES = {
    "Fraction": "1/3",
    "Decimal": '"0.10"',
    "complex": "1+2j",
    "range": '"range(0, 6, 2)" or [0, 2, 4]',
    "datetime": "2020-01-31T12:30:00",
    "date": "2020-01-31",
    "time": "12:30:00",
    "timedelta": "90, in seconds, or {days: 1, hours: 2}",
}


def tagged(tag: str, value: Any) -> Standard | Table:
    """What one of `TAGS` makes of a YAML value. Raises ValueError if it does not fit."""
    if tag not in standard.KINDS:
        return _table(value, is_series=tag == "Series")
    with suppress(ValueError, TypeError, ArithmeticError):
        if made := as_standard(_standard(tag, value)):
            return made
    raise ValueError(f"{show(value, 60)} is no {tag}: write one as {_EXAMPLES[tag]}")


def _standard(kind: str, value: Any) -> Any:
    if kind == "range":
        return _range(value)
    if kind == "timedelta":
        return timedelta(**value) if type(value) is dict else timedelta(seconds=float(value))
    made: Any = next(each for each in STANDARD_CLASSES if each.__name__ == kind)
    return made(str(value)) if kind in standard.NUMBERS else made.fromisoformat(value)


def _range(value: Any) -> range | None:
    if type(value) is str:
        call = re.fullmatch(r"range\((.*)\)", value)
        return range(*map(int, call[1].split(","))) if call else None
    if type(value) is not list:
        return None
    first, step = value[0] if value else 0, value[1] - value[0] if value[1:] else 1
    made = range(first, first + step * len(value), step)
    return made if [*made] == value else None


def _table(value: Any, is_series: bool) -> Table:
    """From columns or rows. A column is a list, or a mapping from the rows' labels."""
    if is_series:
        value = {None: value}
    elif type(value) is list and all(type(row) is dict for row in value):
        value = {name: [row.get(name) for row in value] for each in value for name in each}
    if type(value) is not dict:
        raise ValueError("a DataFrame is a mapping of columns, or a list of mappings for its rows")
    labelled = [column for column in value.values() if type(column) is dict]
    labels = [*dict.fromkeys(label for column in labelled for label in column)]
    columns = [
        _column(name, [*map(cells.get, labels)] if type(cells) is dict else cells)
        for name, cells in value.items()
    ]
    if not labelled:
        labels = [*range(len(columns[0]) if columns else 0)]
    if any(len(column) != len(labels) for column in columns):
        raise ValueError("the columns of a table differ in length")
    is_nested = set(map(type, labels)) == {tuple} and len(set(map(len, labels))) == 1
    levels = [*map(list, zip(*labels, strict=True))] if is_nested and labels[0] else [labels]
    index = [_column(None, each or WrittenArray("numpy", [], None, "int64")) for each in levels]
    return Table(index, columns, is_series, has_range_index=not labelled)


def _column(label: Any, cells: Any) -> Column:
    """With the dtype that pandas would infer, or that of a written array."""
    if type(cells) is list:
        kinds = set(map(type, cells))
        if kinds == {bool} or (kinds <= {int, float, type(None)} and kinds - {type(None)}):
            cells = WrittenArray("numpy", [float("nan") if c is None else c for c in cells])
        elif kinds - {type(None)} == {str}:
            return Column(label, "str", "text", list(cells))
        else:
            return _of_objects(label, cells)
    array = cells.build() if type(cells) is WrittenArray else None
    if not (isinstance(array, Array) and len(array.shape) == 1 and array.library == "numpy"):
        raise ValueError(f"{show(cells, 60)} is no column: write a list, or a mapping from labels")
    return Column(label, array.dtype, array.kind.__name__, array)


def _of_objects(label: Any, cells: list[Any]) -> Column:
    present = [cell for cell in cells if cell is not None]
    kinds = {cell.kind if type(cell) is Standard else "" for cell in present}
    if kinds != {"timedelta"} and (kinds != {"datetime"} or any(c.value.tzinfo for c in present)):
        return Column(label, "object", "object" if present else "text", list(cells))
    kind, tick = kinds.pop(), timedelta(microseconds=1)
    start: Any = datetime(1970, 1, 1) if kind == "datetime" else timedelta()
    ticks = [0 if cell is None else (cell.value - start) // tick for cell in cells]
    gaps = WrittenArray("numpy", [cell is None for cell in cells]).build()
    array, missing = WrittenArray("numpy", ticks).build(), gaps if None in cells else None
    return Column(label, f"{kind}64[us]", kind, array, missing, "us")


def member_name(text: str, class_name: str) -> str:
    """For `RED`, `Colour.RED` or `READ | WRITE`."""
    names = (each.strip().removeprefix(f"{class_name}.") for each in text.split("|"))
    return "|".join(sorted(names))


def read_like(written: Any, answer: Any) -> Any:
    """An `expect` in the types of the answer, where YAML has no plain form for them."""
    with suppress(ValueError):
        return _read_like(written, answer)
    return written


def with_floats_of(written: Any, answer: Any) -> Any:
    """An `expect` with a float for each whole number that stands where the answer has a float."""
    form = type(written)
    if form is int and type(answer) is float and abs(written) < 1e300:
        return float(written)
    if form is type(answer) is dict:
        return {key: with_floats_of(each, answer.get(key)) for key, each in written.items()}
    if form in (list, tuple) and form is type(answer) and len(written) == len(answer):
        return form(map(with_floats_of, written, answer))
    return written


def _read_like(written: Any, answer: Any) -> Any:
    kind, form = type(answer), type(written)
    if kind is Standard and form is not Standard:
        return tagged(answer.kind, written)
    if kind is Member:
        if form is str and member_name(written, answer.type_name) == answer.name:
            return answer
        return answer if form is type(answer.value) and written == answer.value else written
    if kind is Table:
        return _table_like(written if form is Table else _table(written, answer.is_series), answer)
    if {kind, form} <= {Record, Named} and written.type_name == answer.type_name:
        written, form = by_field(written), dict
    if kind in (Record, Named) and form in (list, tuple, dict):
        given = written if form is dict else dict(zip(answer.fields, written, strict=True))
        values = map(read_like, given.values(), map(by_field(answer).get, given))
        return Record(answer.type_name, tuple(given), tuple(values))
    if kind in MAPPINGS and form in MAPPINGS and answer:
        keys = {key: _like_one_of(key, answer) for key in written}
        pairs = {keys[key]: read_like(item, answer.get(keys[key])) for key, item in written.items()}
        return mapping_of(form.__name__, pairs)
    if kind in (set, frozenset) and form in (list, set, frozenset) and answer:
        members = [_like_one_of(each, answer) for each in written]
        with suppress(TypeError):
            return form(members)
    elif form in (list, tuple) and hasattr(answer, "__iter__") and kind not in (str, bytes):
        items = [*map(read_like, written, answer), *written[len(answer) :]]
        return kind(items) if kind.__name__ == "deque" else form(items)
    return written


def _like_one_of(written: Any, members: Any) -> Any:
    """For a key or a member, which has no place to say which one it is."""
    first = next(iter(members))
    for each in members if type(first) is Member else [first]:
        if (found := read_like(written, each)) is not written:
            return found
    return written


def _table_like(written: Table, answer: Table) -> Table:
    """Written cells have only their values to agree on."""

    def fitted(column: Column, model: Column | None) -> Column:
        if model is None:
            return column
        known = [cell for cell in model.values() if cell is not None]
        cells = [c if c is None or not known else _like_one_of(c, known) for c in column.values()]
        return replace(model, label=column.label, cells=cells, missing=None, unit="")

    models = {column.label: column for column in answer.columns}
    columns = [
        fitted(each, answer.columns[0] if answer.is_series else models.get(each.label))
        for each in written.columns
    ]
    index = written.index
    if len(index) == len(answer.index):
        index = [*map(fitted, index, answer.index)]
    return replace(written, index=index, columns=columns)
