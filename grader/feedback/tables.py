"""Words for a table that is not the expected one, and the rows of it that an example shows."""

import re
from dataclasses import replace
from itertools import islice
from typing import Any

from grader import report
from grader.escaping import one_line
from grader.feedback.examples import compared_values, named_parts
from grader.i18n import _, ngettext
from grader.judge.comparator import Aspect, Mismatch
from grader.model.case import Case
from grader.model.observation import Observation
from grader.model.values.comparing import UNCHANGED, Difference, Equality, difference
from grader.model.values.printing import place, shortest, show
from grader.model.values.standard import Standard
from grader.model.values.table_comparing import Flaw, TableFault, partners, table_fault
from grader.model.values.tables import NUMBERS, Column, Table

_ROWS, _COLUMNS = 10, 8  # shown of a table, besides the labels and the marks of what is left out
_MOST_TABLES = 3  # of a call's arguments
_MOST_NAMED = 8  # columns in a sentence
_CELL_LENGTH, _DTYPE_LENGTH = 60, 200
_LIKE_NO_TEXT = re.compile(r"[-+]?(\d*\.?\d+(e[-+]?\d+)?|inf)|True|False|None|NaN|NaT")


def wrong_table(found: Difference, where: str, equality: Equality) -> str:
    """For two tables: the first fault, and a likely cause if the values show one."""
    expected, actual, fault = found.expected, found.actual, found.table
    equality = equality._replace(ignore_order=equality.ignore_order and not found.path)
    match fault.flaw:
        case Flaw.COLUMNS:
            message = _wrong_columns(expected, actual, where)
        case Flaw.COLUMN_ORDER:
            message = _("The columns of `{place}` must come in this order: {columns}.")
            message = message.format(place=where, columns=_listed(expected.columns))
        case Flaw.HEIGHT:
            message = ngettext(
                "`{place}` has {count} row, but it must have {wanted}.",
                "`{place}` has {count} rows, but it must have {wanted}.",
                actual.height,
            ).format(place=where, count=actual.height, wanted=expected.height)
        case Flaw.DTYPE:
            message = _wrong_dtype(found, where, equality)
            left = table_fault(expected, actual, loose := equality.by_value())
            if left and left.flaw is not Flaw.DTYPE:
                message += f" {_('There is a wrong value too.')} "
                message += wrong_table(found._replace(table=left), where, loose)
        case Flaw.ZONE:
            got, wanted = (", ".join(map(_dtype, t.index[:_COLUMNS])) for t in (actual, expected))
            message = _("`{place}` has the dtype {actual}, but it must be {expected}.")
            message = message.format(place=f"{where}.index", actual=got, expected=wanted)
        case Flaw.NAMES:
            message = _("`{place}` or one of its axes now has another name.").format(place=where)
        case Flaw.LABEL | Flaw.LEVELS:
            row = fault.row or 0
            message = _(
                "Row {number} of `{place}` has the label {actual}, but it must be {expected}."
            )
            got, wanted = (_quoted(_label(each, row)) for each in (actual, expected))
            message = message.format(number=row + 1, place=where, actual=got, expected=wanted)
        case Flaw.CELL:
            message = _wrong_cell(found, where)
        case _:
            message = _("The rows of `{place}` are not the expected ones, in any order.")
            message = message.format(place=where)
    return f"{message} {_likely_cause(expected, actual, fault.flaw, equality)}".strip()


def _wrong_pair(found: Difference) -> tuple[Column, Column]:
    ours, theirs = found.table.columns
    return found.expected.columns[ours], found.actual.columns[theirs]


def _wrong_cell(found: Difference, where: str) -> str:
    row, pair = found.table.row, _wrong_pair(found)
    keys = [_label(found.expected, row)] + [pair[0].label] * (not found.expected.is_series)
    cell = f"`{where}.loc[{', '.join(map(_quoted, keys))}]`"
    wanted, got = (_cell(each, row, quoted=True) for each in pair)
    message = _("{place} is {actual}, but it must be {expected}.")
    return message.format(place=cell, actual=got, expected=wanted)


def _wrong_columns(expected: Table, actual: Table, where: str) -> str:
    places = partners(expected, actual)
    taken = set(places)
    missing = [each for each, at in zip(expected.columns, places, strict=True) if at is None]
    extra = [each for at, each in enumerate(actual.columns) if at not in taken]
    lacks = _("`{place}` lacks the column {columns}.")
    if missing[1:]:
        lacks = _("`{place}` lacks the columns {columns}.")
    adds = _("`{place}` must not have the column {columns}.")
    if extra[1:]:
        adds = _("`{place}` must not have the columns {columns}.")
    sentences = ((lacks, missing), (adds, extra))
    return " ".join(text.format(place=where, columns=_listed(c)) for text, c in sentences if c)


def _wrong_dtype(found: Difference, where: str, equality: Equality) -> str:
    wanted, got = _wrong_pair(found)
    if equality.exact_dtype or equality.exact_class or wanted.kind not in NUMBERS:
        message = _("`{place}` has the dtype {actual}, but it must be {expected}.")
    else:
        message = _("`{place}` has the dtype {actual}, but it must be of the kind of {expected}.")
    names = [_dtype(each, in_full=wanted.kind == got.kind) for each in (got, wanted)]
    column = where if found.expected.is_series else place(where, (wanted.label,))
    message = message.format(place=column, actual=names[0], expected=names[1])
    if (wanted.kind, got.kind) == ("int", "float") and None in got.values():
        message += " " + _("It has a missing value, which turns integers into floats.")
    return message


def _dtype(column: Column, in_full: bool = False) -> str:
    if in_full and column.categories is not None:
        names = one_line(show(column.categories.shown(0, _DTYPE_LENGTH), _DTYPE_LENGTH))
        return f"CategoricalDtype({names}, ordered={column.ordered})"
    return "str" if column.kind == "text" else one_line(column.dtype)


def _label(table: Table, row: int) -> Any:
    levels = tuple(level.shown(row, row + 1)[0] for level in table.index)
    return levels if levels[1:] else levels[0]


def _likely_cause(expected: Table, actual: Table, flaw: Flaw, equality: Equality) -> str:
    """Names a remedy only if it gives the right table."""

    def is_right(candidate: Table, rule: Equality = equality) -> bool:
        return not table_fault(expected, candidate, rule)

    is_plain_to_see = flaw in (Flaw.COLUMN_ORDER, Flaw.DTYPE, Flaw.ZONE)
    if is_plain_to_see or equality.exact_class or expected.height != actual.height:
        return ""
    if flaw is Flaw.COLUMNS:
        if expected.is_numbered and is_right(Table(expected.index, actual.index + actual.columns)):
            return _("The rest is right: .reset_index() turns the index into columns.")
        index, rest = actual.columns[: len(expected.index)], actual.columns[len(expected.index) :]
        if rest and is_right(Table(index, rest)):
            return _("The rest is right: .set_index() turns a column into the index.")
        return ""
    if expected.is_numbered and is_right(replace(actual, index=expected.index)):
        return _("Only the labels differ: .reset_index(drop=True) numbers the rows from 0.")
    if not equality.ignore_order and is_right(actual, equality._replace(ignore_order=True)):
        return _("The rows are right, but they are in another order.")
    if is_right(replace(actual, index=expected.index)):
        return _("The values are right, and only the labels differ.")
    return ""


def _listed(columns: list[Column]) -> str:
    names = [_quoted(each.label) for each in columns[:_MOST_NAMED]]
    return ", ".join(names + ["…"] * (len(columns) > _MOST_NAMED))


def _quoted(value: Any) -> str:
    return one_line(show(value, _CELL_LENGTH))


def _cell(column: Column, row: int, quoted: bool = False) -> str:
    (value,) = column.shown(row, row + 1)
    if value is None:
        return "NaT" if column.unit else "None" if column.dtype == "object" else "NaN"
    if column.dtype == "float32" and type(value) is float:
        value = shortest(value, "float32")
    return _quoted(value) if quoted else _plain(value)


def _plain(value: Any) -> str:
    """As in a printed table, but with quotes where a text could pass for another value."""
    if type(value) is Standard and value.kind in ("datetime", "date", "time", "timedelta"):
        return str(value.value)
    is_clear = type(value) is str and 0 < len(value) <= _CELL_LENGTH and value == value.strip()
    return one_line(value) if is_clear and not _LIKE_NO_TEXT.fullmatch(value) else _quoted(value)


def tables_of(
    case: Case, observation: Observation, mismatch: Mismatch | None
) -> tuple[report.Table, ...]:
    """The tables that a case starts from, and the two that differ.

    With no mismatch, the fault is that the arguments were changed.
    """
    given = islice(named_parts(case.steps.inputs, case.values, Table), _MOST_TABLES)
    shown = [_window("input", name, table) for name, table in given]
    names, wanted, got = compared_values(case, observation, mismatch)
    if mismatch and mismatch.aspect is not Aspect.ARGUMENTS:
        found = mismatch.difference if mismatch.aspect is Aspect.VALUE else None
        found = found or Difference((), wanted[0], got[0])
        name = place("", found.path)
    else:
        found = mismatch.difference if mismatch else difference(wanted, got, UNCHANGED)
        if not (found and found.path):
            return tuple(shown)
        name = place(names[found.path[0]], found.path[1:])
    fault = found.table or TableFault(Flaw.ROWS)
    sides: dict[report.Role, Any] = {"expected": found.expected, "actual": found.actual}
    for side, (role, table) in enumerate(sides.items()):
        if type(table) is Table:
            column = fault.columns[side] if fault.columns else None
            shown.append(_window(role, name, table, fault.row, column))
    return tuple(shown)


def _window(
    role: report.Role, name: str, table: Table, row: int | None = None, column: int | None = None
) -> report.Table:
    """The part of a table around a cell. A row with no column marks its label."""
    rows = _around(row, table.height, _ROWS)
    columns = _around(column, len(table.columns), _COLUMNS)

    def label(at: int) -> str:
        return ", ".join(_cell(level, at) for level in table.index[:_COLUMNS])

    def cell(at: int | None, across: int | None) -> str:
        return "…" if at is None or across is None else _cell(table.columns[across], at)

    def heading(of: Column) -> str:
        return "" if of.label is None else _plain(of.label)

    corner = ", ".join(filter(None, map(heading, table.index[:_COLUMNS])))
    header = corner, *("…" if at is None else heading(table.columns[at]) for at in columns)
    lines = [("…" if at is None else label(at), *(cell(at, c) for c in columns)) for at in rows]
    marked = None
    if row is not None:
        marked = rows.index(row), 0 if column is None else columns.index(column) + 1
    return report.Table(role, one_line(name), header, tuple(lines), marked)


def _around(middle: int | None, count: int, most: int) -> list[int | None]:
    """Up to `most` places near one, with None for each run that is left out."""
    start = 0 if middle is None or middle < most else min(middle - most // 2, count - most)
    stop = min(start + most, count)
    return [*[None] * (start > 0), *range(start, stop), *[None] * (stop < count)]
