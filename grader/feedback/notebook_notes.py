"""Words for what happened in a notebook's cells, where it may explain a failed check."""

from dataclasses import replace

from grader.escaping import one_line, visible
from grader.feedback.errors import failure_message
from grader.feedback.places import line_in
from grader.i18n import _
from grader.model.exercise import Exercise
from grader.model.observation import TIMEOUTS, Ending, Observation, Outcome
from grader.report import CheckResult
from grader.submission.source import source_line

_PYTHONS_OWN = (Ending.EXCEPTION, Ending.EXIT, Ending.SYNTAX, Ending.TOO_DEEP)


def cell_notes(exercise: Exercise, source: str, observation: Observation) -> list[str]:
    """A sentence for each needed statement that failed, and each name that was given anew."""
    notes = [_fault(exercise, source, each.outcome) for each in observation.cell_faults]
    rebound = _("Line {line} gives a new value to `{name}`, which the solution uses: {code}")
    notes += [
        rebound.format(line=line_in(source, line), name=name, code=source_line(source, line))
        for name, line in observation.rebound
    ]
    return [visible(note) for note in notes]


def with_notes(checks: tuple[CheckResult, ...], notes: list[str]) -> tuple[CheckResult, ...]:
    """The checks, with the notes after the message of each that has failed."""
    return tuple(
        replace(check, message="\n".join([check.message or "", *notes]))
        if notes and check.verdict not in ("passed", "not_run")
        else check
        for check in checks
    )


def _fault(exercise: Exercise, source: str, outcome: Outcome) -> str:
    if outcome.ending in TIMEOUTS:
        message = _("Line {line} took too long and was cut short. The solution may depend on it.")
    else:
        message = _("Line {line} failed, and the solution may depend on it. {cause}")
    is_pythons = outcome.ending in _PYTHONS_OWN
    cause = one_line(outcome.text) if is_pythons else failure_message(exercise, outcome)
    return message.format(line=line_in(source, outcome.lines[0]), cause=cause)
