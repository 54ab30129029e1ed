"""Describes one call that went wrong."""

import re
from dataclasses import dataclass
from typing import Any

from grader import wire
from grader.course.exercise import Case, Check, Exercise
from grader.i18n import _, localised, ngettext
from grader.judge.endings import ending
from grader.judge.source import source_line
from grader.judge.verdicts import verdict_of
from grader.report import Example
from grader.sandbox.outcome import Outcome
from grader.text import one_line, visible
from grader.values import Difference, call_source, difference, show

WRONG_VALUE = ("wrong value",)
FORMAT = ("format",)

_VALUE_LENGTH = 200
_ANSWER_LENGTH = 2000


@dataclass(frozen=True, slots=True)
class Finding:
    """Findings with equal causes are one mistake, and are explained once."""

    cause: tuple[object, ...]
    message: str
    example: Example | None = None
    mistake: str | None = None
    printed_answer: bool = False


def describe(
    exercise: Exercise, check: Check, case: Case, outcome: Outcome, source: str
) -> Finding:
    expected = show(case.expected)
    line = outcome.line
    verdict = "failed" if check.rule else verdict_of(exercise, case, outcome)
    cause: tuple[object, ...]
    if outcome.kind != "returned":
        raised = outcome.kind == "exception"
        cause = (verdict, outcome.exception_name, line) if verdict == "error" else (verdict,)
        message = ending(exercise, outcome, check.stretch)
        if line and verdict == "timeout":
            message += " " + _("The call was stopped on line {line}.").format(line=line)
        actual = outcome.text if raised else _("(no answer)")
    else:
        actual = show(outcome.answer, max(_ANSWER_LENGTH, 2 * len(expected)))
        if check.rule == "inputs_unchanged":
            cause, message = ("mutation",), _mutation(exercise, case, outcome.arguments_after)
        else:
            cause, message = _wrong_answer(exercise, check, case, outcome.answer)
    steps = [
        _("line {line}: {code}").format(line=number, code=source_line(source, number))
        for number in outcome.lines
    ]
    example = Example(
        call=call_source(exercise.function, case.args),
        expected=expected,
        actual=one_line(actual),
        printed=visible(outcome.printed),
        traceback=visible("\n".join(steps)),
        line=line,
    )
    printed_answer = outcome.kind == "returned" and _prints_answer(case.expected, outcome)
    return Finding(cause, visible(message), example, printed_answer=printed_answer)


def with_hint(message: str, check: Check) -> str:
    return f"{message} {localised(check.hint)}".strip()


def _prints_answer(expected: Any, outcome: Outcome) -> bool:
    if outcome.answer is not None or expected is None or not outcome.printed:
        return False
    text = expected if type(expected) is str else show(expected)
    return bool(re.search(rf"(?<![\w.-]){re.escape(text)}(?!\w|\.\d).*\s*\Z", outcome.printed))


def _wrong_answer(
    exercise: Exercise, check: Check, case: Case, answer: Any
) -> tuple[tuple[object, ...], str]:
    found = difference(case.expected, answer, exercise.tolerance)
    assert found
    place = _place("answer", found.path)
    if unsendable := _unsendable(exercise, found.actual):
        return ("unsendable",), unsendable
    if _is_wrong_type(exercise, found):
        types = {"actual": _type_name(found.actual), "expected": _type_name(found.expected)}
        if found.path:
            message = _("{place} has the type {actual}, but it must be {expected}.")
        else:
            message = _("The answer has the type {actual}, but it must be {expected}.")
        if found.actual is None:
            message += " " + _("Does every path through the function end in `return`?")
        elif types["actual"].startswith("numpy."):
            message += " " + _("Return plain Python values: .tolist() converts NumPy's.")
        return ("type", types["actual"]), message.format(place=place, **types)
    if check.rule:
        return FORMAT, with_hint(_("The answer is not in the required form."), check)
    return WRONG_VALUE, with_hint(_wrong_value(found, place), check)


def _wrong_value(found: Difference, place: str) -> str:
    sized = type(found.expected) in (list, tuple) and type(found.actual) is type(found.expected)
    if sized:
        count = len(found.actual)
        message = ngettext(
            "{place} has {count} item, but it must have {wanted}.",
            "{place} has {count} items, but it must have {wanted}.",
            count,
        )
        return message.format(place=f"`{place}`", count=count, wanted=len(found.expected))
    if not found.path:
        return _("The answer is wrong.")
    return _("{place} is {actual}, but it must be {expected}.").format(
        place=f"`{place}`",
        actual=show(found.actual, _VALUE_LENGTH),
        expected=show(found.expected, _VALUE_LENGTH),
    )


def _is_wrong_type(exercise: Exercise, found: Difference) -> bool:
    """None for an index is a wrong value, not a wrong type, where both can be right."""
    if type(found.actual) is type(found.expected):
        return False
    if found.path or None not in (found.actual, found.expected):
        return True
    cases = (case for check in exercise.checks for case in check.cases)
    return all(type(case.expected) is not type(found.actual) for case in cases)


def _unsendable(exercise: Exercise, value: Any) -> str | None:
    match value:
        case wire.Foreign(wire.TOO_LARGE):
            return _("The answer is larger than {size} MiB.").format(
                size=exercise.limits.answer_mib
            )
        case wire.Foreign(wire.TOO_DEEP):
            return _("The answer is nested too deeply.")
        case wire.Foreign(wire.CYCLIC):
            return _("The answer contains itself.")
    return None


def _type_name(value: Any) -> str:
    if isinstance(value, wire.Foreign):
        return value.what
    return "None" if value is None else type(value).__name__


def _mutation(exercise: Exercise, case: Case, after: Any) -> str:
    before = case.args
    advice = _("The caller still needs its data: work on a copy, or build new values.")
    if type(after) is not tuple or len(after) != len(before):
        return _("The function changed its arguments.") + f" {advice}"
    index = next(i for i, value in enumerate(before) if difference(value, after[i]))
    path, old, new = _narrowest_change(before[index], after[index])
    message = _("The function changed its arguments: {place} was {old}, is now {new}.").format(
        place=_place(exercise.parameters[min(index, len(exercise.parameters) - 1)], path),
        old=show(old, _VALUE_LENGTH),
        new=show(new, _VALUE_LENGTH),
    )
    return f"{message} {advice}"


def _narrowest_change(old: Any, new: Any) -> Difference:
    """The smallest part that holds the whole change, so that a sort shows as a reordered list."""
    keys: Any = ()
    if type(old) is type(new) and type(old) in (list, tuple) and len(old) == len(new):
        keys = range(len(old))
    elif type(old) is type(new) is dict and old.keys() == new.keys():
        keys = old
    changed = [key for key in keys if difference(old[key], new[key])]
    if len(changed) == 1 or (changed and _is_better_shown_in_part(old, new, changed)):
        inner = _narrowest_change(old[changed[0]], new[changed[0]])
        return inner._replace(path=(changed[0], *inner.path))
    return Difference((), old, new)


def _is_better_shown_in_part(old: Any, new: Any, changed: list[Any]) -> bool:
    if len(show(old, _VALUE_LENGTH)) > _VALUE_LENGTH:
        return True
    moved = any(not difference(old[key], new[changed[0]]) for key in changed)
    return type(old[changed[0]]) in (list, tuple, dict) and not moved


def _place(name: str, path: tuple[Any, ...]) -> str:
    return name + "".join(f"[{show(key, 40)}]" for key in path)
