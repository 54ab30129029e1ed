"""Words for a value that is not the expected one."""

from enum import Enum, auto
from typing import Any

from grader.feedback.arrays import are_arrays, type_advice, wrong_array
from grader.feedback.likeness import subtle_difference
from grader.i18n import _, ngettext
from grader.model.case import Case
from grader.model.exercise import Exercise
from grader.values import encoding
from grader.values.arrays import Array, Scalar
from grader.values.comparing import Difference, are_alike_types
from grader.values.printing import show

VALUE_LENGTH = 200
ANSWER_LENGTH = 2000


class Cause(Enum):
    """The kinds of thing that make a check fail."""

    WRONG_VALUE = auto()  # and nothing more is known
    WRONG_TYPE = auto()
    LOOKS_THE_SAME = auto()
    UNSENDABLE = auto()
    FORMAT = auto()
    CHANGED_INPUT = auto()
    NO_RETURN = auto()
    STATE = auto()
    MISTAKE = auto()  # one that the exercise declares
    SOURCE = auto()
    MISSING_NAME = auto()
    ERROR = auto()
    TIMEOUT = auto()
    MEMORY = auto()
    NOT_RUN = auto()


def wrong_answer(exercise: Exercise, case: Case, found: Difference) -> tuple[Cause, str, str]:
    """The cause, a detail that tells such causes apart, and the message."""
    where = place("answer", found.path)
    if unsendable := _unsendable(found.actual):
        return Cause.UNSENDABLE, "", unsendable
    if _is_wrong_type(exercise, case, found):
        types = {"actual": _type_name(found.actual), "expected": _type_name(found.expected)}
        if found.path:
            message = _("{place} has the type {actual}, but it must be {expected}.")
        else:
            message = _("The answer has the type {actual}, but it must be {expected}.")
        if found.actual is None and not found.path:
            message += " " + _("Does every path through the function end in `return`?")
        elif found.expected is None and not found.path:
            message += " " + _("Here nothing is to be returned.")
        elif advice := type_advice(found.expected, found.actual, types["actual"]):
            message += " " + advice
        return Cause.WRONG_TYPE, types["actual"], message.format(place=where, **types)
    if are_arrays(found):
        return Cause.WRONG_VALUE, "", wrong_array(found, where, case.comparison.equality)
    if subtlety := subtle_difference(found.expected, found.actual):
        return Cause.LOOKS_THE_SAME, "", f"{_wrong_value(found, where)} {subtlety}"
    return Cause.WRONG_VALUE, "", _wrong_value(found, where)


def place(name: str, path: tuple[Any, ...]) -> str:
    """A part of a value, as in `answer[0]['size']`."""
    return name + "".join(f"[{show(key, 40)}]" for key in path)


def _wrong_value(found: Difference, where: str) -> str:
    wanted, count = _length(found.expected), _length(found.actual)
    if wanted is not None and count is not None and wanted != count:
        message = ngettext(
            "{place} has {count} item, but it must have {wanted}.",
            "{place} has {count} items, but it must have {wanted}.",
            count,
        )
        return message.format(place=f"`{where}`", count=count, wanted=wanted)
    if not found.path:
        return _("The answer is wrong.")
    return _("{place} is {actual}, but it must be {expected}.").format(
        place=f"`{where}`",
        actual=show(found.actual, VALUE_LENGTH),
        expected=show(found.expected, VALUE_LENGTH),
    )


def _length(value: Any) -> int | None:
    if isinstance(value, Array):
        return value.shape[0] if value.shape else None
    return len(value) if isinstance(value, list | tuple) else None


def _is_wrong_type(exercise: Exercise, case: Case, found: Difference) -> bool:
    """None for an index is a wrong value, not a wrong type, where both can be right."""
    if are_alike_types(found.expected, found.actual, case.comparison.equality):
        return False
    if found.path or None not in (found.actual, found.expected):
        return True
    alike = (each for each in exercise.cases if each.steps.function == case.steps.function)
    return not case.steps.function or all(type(c.answer) is not type(found.actual) for c in alike)


def _unsendable(value: Any) -> str | None:
    match value:
        case encoding.Foreign(encoding.TOO_LARGE):
            return _("The answer is far larger than the expected one.")
        case encoding.Foreign(encoding.TOO_DEEP):
            return _("The answer is nested too deeply.")
        case encoding.Foreign(encoding.CYCLIC):
            return _("The answer contains itself.")
    return None


def _type_name(value: Any) -> str:
    if isinstance(value, encoding.Foreign):
        return value.what
    if isinstance(value, Array | Scalar):
        return value.type_name
    if isinstance(value, encoding.Drained):
        return "iterator"
    return "None" if value is None else type(value).__name__
