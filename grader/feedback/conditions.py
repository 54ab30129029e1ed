"""Words for an answer that a case's `then` has refused.

Only the statements know why. So they are quoted, and a difference is told without blaming it.
"""

from typing import Any

from grader.escaping import one_line
from grader.feedback.arrays import element_place
from grader.i18n import _
from grader.model.case import Case
from grader.model.observation import Outcome
from grader.model.values.arrays import Array
from grader.model.values.comparing import Difference, Equality, difference
from grader.model.values.printing import place, shortest, show
from grader.model.values.table_comparing import Flaw

_QUOTED_LENGTH = 300
_VALUE_LENGTH = 200
# The statements may allow for rounding and for other types, so a plainer difference goes first.
_EQUALITIES = (
    Equality(1e-8, 1e-4, ignore_number_types=True, ignore_sequence_types=True, python=True),
    Equality(exact_dtype=True),
)


def unmet_condition(case: Case, outcome: Outcome) -> str:
    """The condition if it is short, and where the answer differs from the reference's."""
    text = case.comparison.then
    if len(text) <= _QUOTED_LENGTH:
        lines = [_("The answer fails this test:"), text]
    else:
        lines = [_("The answer is not one of the right ones. One that is right is shown.")]
    answer = case.comparison.copy_of(outcome.value)
    found = next(filter(None, (difference(case.answer, answer, e) for e in _EQUALITIES)), None)
    if found and (sides := _sides(found)):
        where, expected, actual = sides
        message = _("`{place}` is {actual}, where the right answer that is shown has {expected}.")
        expected, actual = (one_line(show(each, _VALUE_LENGTH)) for each in (expected, actual))
        lines.append(message.format(place=where, actual=actual, expected=expected))
    return "\n".join(lines)


def _sides(found: Difference) -> tuple[str, Any, Any] | None:
    """An expression, and its value in each answer. None if the example says as much."""
    where, ours, theirs = place("answer", found.path), found.expected, found.actual
    if found.table:
        return _table_sides(found, where)
    if unequal := found.elements:
        pair = shortest(unequal.expected, ours.dtype), shortest(unequal.actual, theirs.dtype)
        return element_place(where, unequal.place), *pair
    if type(ours) is type(theirs) is Array:
        for name in ("shape", "dtype"):
            if getattr(ours, name) != getattr(theirs, name):
                return f"{where}.{name}", getattr(ours, name), getattr(theirs, name)
    if type(ours) is type(theirs) and type(ours) in (list, tuple) and len(ours) != len(theirs):
        return f"len({where})", len(ours), len(theirs)
    if found.path:
        return where, ours, theirs
    wanted, got = (getattr(each, "type_name", type(each).__name__) for each in (ours, theirs))
    return ("type(answer)", wanted, got) if wanted != got and hasattr(ours, "type_name") else None


def _table_sides(found: Difference, where: str) -> tuple[str, Any, Any] | None:
    flaw, row, places = found.table
    ours, theirs = found.expected, found.actual
    if flaw in (Flaw.COLUMNS, Flaw.COLUMN_ORDER):
        wanted, got = ([each.label for each in table.columns] for table in (ours, theirs))
        return f"{where}.columns", wanted, got
    if flaw is Flaw.HEIGHT:
        return f"len({where})", ours.height, theirs.height
    if flaw is Flaw.LABEL and len(ours.index) == 1:
        where, columns = f"{where}.index", (ours.index[0], theirs.index[0])
    elif places:
        columns = ours.columns[places[0]], theirs.columns[places[1]]
        where = where if ours.is_series else place(where, (columns[0].label,))
        if flaw is Flaw.DTYPE:
            return f"{where}.dtype", columns[0].dtype, columns[1].dtype
        where += ".iloc"
    else:
        return None
    wanted, got = (each.shown(row, row + 1)[0] for each in columns)
    return f"{where}[{row}]", wanted, got
