"""Words for code that breaks a source rule."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from grader.escaping import one_line, visible
from grader.feedback import answers
from grader.feedback.answers import ANSWER_LENGTH, subtle_difference, wrong_answer, wrong_comparison
from grader.feedback.answers import Cause as Cause
from grader.feedback.errors import failure_message
from grader.feedback.examples import (
    case_source,
    expected_text,
    gives_no_value,
    line_diff,
    result_text,
    shown_input,
)
from grader.feedback.notebook_notes import cell_notes
from grader.feedback.pictures import pictures_of
from grader.feedback.places import line_in
from grader.i18n import _
from grader.judge.comparator import Aspect, Mismatch, compare, is_accident
from grader.judge.verdicts import verdict_of
from grader.model.case import Case
from grader.model.exercise import Check, Exercise, FormatRule, UnchangedRule
from grader.model.limits import PRINTED_BYTES
from grader.model.observation import RAISED, Ending, Observation, Outcome
from grader.model.values.printing import show
from grader.report import Example
from grader.submission.notebook import locate
from grader.submission.source import source_line

# MERGED: Describes one case that went wrong.

COSTLY_CAUSES = {"timeout": Cause.TIMEOUT, "memory": Cause.MEMORY}


@dataclass(frozen=True, slots=True)
class Finding:
    """Why a check failed. Findings with the same cause and detail are explained once."""

    cause: Cause
    message: str
    example: Example | None = None
    detail: str = ""  # for a declared mistake, its id
    returned_none: bool = False
    printed_answer: bool = False  # in place of returning it


def last_shown_step(
    check: Check, case: Case, observation: Observation
) -> tuple[int, Mismatch | None]:
    """Where an example ends, and what is wrong there. One of a changed input is shown whole."""
    mismatch = None if isinstance(check, UnchangedRule) else compare(case, observation)
    return mismatch.step if mismatch else len(observation.outcomes) - 1, mismatch


def describe(
    exercise: Exercise, check: Check, case: Case, observation: Observation, source: str
) -> Finding:
    """The finding for a case that counts against a check."""
    step, mismatch = last_shown_step(check, case, observation)
    outcome, detail, diff = observation.outcomes[step], "", None
    expected = expected_text(case, step)
    actual = result_text(case, outcome, max(ANSWER_LENGTH, 2 * len(expected)))
    if gives_no_value(case, step, case.expected.outcomes[step]):
        expected = _("(no exception)")
    if gives_no_value(case, step, outcome):
        actual = _("(no exception)")
    if not mismatch:
        cause = Cause.CHANGED_INPUT
        message, expected, actual = answers.unwanted_change(case, observation.inputs_after)
    elif mismatch.aspect is Aspect.ARGUMENTS and mismatch.difference:
        cause = Cause.WRONG_VALUE
        message, expected, actual = answers.wrong_change(case, observation, mismatch.difference)
    elif mismatch.compared:
        cause, is_claim = Cause.WRONG_VALUE, mismatch.aspect is Aspect.CLAIM
        message, expected, actual = wrong_comparison(case, mismatch.compared, is_claim)
        message = f"{message}\n{outcome.exception_message}".strip()
    else:
        cause, detail, message = _explain(exercise, case, observation, mismatch)
        if mismatch.aspect is Aspect.PRINTED and (texts := mismatch.difference):
            diff = line_diff(texts.expected, texts.actual)
            expected, actual = show(texts.expected), show(texts.actual, 2 * ANSWER_LENGTH)
        if isinstance(check, FormatRule) and cause in (Cause.WRONG_VALUE, Cause.LOOKS_THE_SAME):
            cause, message = Cause.FORMAT, _("The answer is not in the required form.")
    printed = "".join(each.printed for each in observation.outcomes[: step + 1])
    cell, line = locate(source, outcome.line) if outcome.line else (None, None)
    if outcome.line and cause is Cause.TIMEOUT:
        stopped = _("The call was stopped on line {line}.")
        message += " " + stopped.format(line=line_in(source, outcome.line))
    message = "\n".join([message, *cell_notes(exercise, source, observation)])
    example = Example(
        call=case_source(case, step),
        expected=expected,
        actual=one_line(actual),
        printed=visible(printed[:PRINTED_BYTES]),
        traceback=traceback_text(source, outcome),
        line=line,
        cell=cell,
        stdin=shown_input(case),
        diff=diff,
        pictures=pictures_of(case, observation, mismatch),
    )
    is_none = bool(mismatch and mismatch.aspect is Aspect.VALUE and outcome.value is None)
    printed_answer = is_none and _prints(case.expected.outcomes[step].value, outcome)
    return Finding(cause, visible(message), example, detail, is_none, printed_answer)


def traceback_text(source: str, outcome: Outcome) -> str:
    """The solution's own lines that led to a failure."""
    text = _("line {line}: {code}")
    lines = (
        text.format(line=line_in(source, n), code=source_line(source, n)) for n in outcome.lines
    )
    return visible("\n".join(lines))


def of_missing_names(exercise: Exercise, missing: Any) -> dict[Check, Finding]:
    """For the checks that need a name which the file does not define. Loading lists those."""
    findings: dict[Check, Finding] = {}
    for check in exercise.case_checks if type(missing) is list and missing else ():
        needed = {name for case in check.cases for name in case.steps.needs}
        outcomes = (outcome for case in check.cases for outcome in case.expected.outcomes)
        needed |= {outcome.classes[0] for outcome in outcomes if outcome.classes}
        if names := ", ".join(
            n for n in exercise.environment.names if n in needed and n in missing
        ):
            findings[check] = Finding(Cause.MISSING_NAME, _undefined(names), detail=names)
    return findings


def _undefined(names: str) -> str:
    return _("The file does not define {names}, which this check needs.").format(names=names)


def _explain(
    exercise: Exercise, case: Case, observation: Observation, mismatch: Mismatch
) -> tuple[Cause, str, str]:
    """The cause, its detail and the message."""
    found, wanted = mismatch.difference, case.expected.outcomes[mismatch.step]
    match mismatch.aspect:
        case Aspect.VALUE if found:
            return wrong_answer(exercise, case, found)
        case Aspect.JUDGED:
            message = _("The answer is not one of the right ones. One that is right is shown.")
        case Aspect.ASSERTION:
            message = _("An assertion fails.")
        case Aspect.NO_EXCEPTION:
            message = _("Here the code must raise {name}, but it raises nothing.")
            message = message.format(name=wanted.classes[0])
        case Aspect.MESSAGE if found:
            message = _("The exception is right, but its message is not.")
            message = f"{message} {subtle_difference(found.expected, found.actual)}".strip()
        case Aspect.PRINTED if found:
            message = _("The printed text is wrong.") if found.actual else _("Nothing is printed.")
            message = f"{message} {subtle_difference(found.expected, found.actual)}".strip()
        case _:
            return _explain_failure(exercise, case, observation, mismatch)
    return Cause.WRONG_VALUE, "", message


def _explain_failure(
    exercise: Exercise, case: Case, observation: Observation, mismatch: Mismatch
) -> tuple[Cause, str, str]:
    outcome, wanted = observation.outcomes[mismatch.step], case.expected.outcomes[mismatch.step]
    if outcome.ending is Ending.MISSING:
        return Cause.MISSING_NAME, outcome.text, _undefined(outcome.text)
    message = failure_message(exercise, outcome, case.time_factor)
    if cause := COSTLY_CAUSES.get(verdict_of(mismatch, observation)):
        return cause, "", message
    if wanted.classes and outcome.ending in RAISED:
        if is_accident(wanted, outcome):
            advice = _(
                "Here the code must raise {name} on purpose, with `raise`. This error is an "
                "accident, and does not count."
            )
        elif outcome.exception_name == wanted.classes[0]:
            advice = _("Here the code must raise {name}, but it raises another class of that name.")
        else:
            advice = _("Here the code must raise {name}, or a subclass of it.")
        message = f"{advice.format(name=wanted.classes[0])}\n{message}"
    return Cause.ERROR, f"{outcome.exception_name} {outcome.line}", message


def _prints(answer: Any, outcome: Outcome) -> bool:
    text = answer if type(answer) is str else show(answer)
    pattern = rf"(?<![\w.-]){re.escape(text)}(?!\w|\.\d)"
    printed = outcome.printed[-PRINTED_BYTES:]
    last_line = printed.rstrip().rfind("\n") + 1
    return bool(printed) and any(each.end() >= last_line for each in re.finditer(pattern, printed))


def of_source_faults(faults: Sequence[tuple[str, int]], source: str) -> Finding:
    """Each fault is a feature and the line that uses it, or 0 if it is required and absent."""
    message = visible("\n".join(_words(feature, line, source) for feature, line in faults))
    return Finding(Cause.SOURCE, message, detail=message)


def _words(feature: str, line: int, source: str) -> str:
    if line:
        text = {
            "loops": _(
                "Loops and comprehensions are not allowed here, but line {line} has one: {code}"
            ),
            "recursion": _("Recursion is not allowed here, but line {line} uses it: {code}"),
        }.get(feature, _("`{name}` is not allowed here, but line {line} uses it: {code}"))
    else:
        text = {
            "loops": _("The solution must use a loop."),
            "recursion": _("The solution must use recursion."),
        }.get(feature, _("The solution must use `{name}`."))
    return text.format(name=feature, line=line_in(source, line), code=source_line(source, line))
