"""A public case as the statement shows it."""

import ast
from itertools import pairwise
from typing import NamedTuple

from grader.escaping import one_line, visible
from grader.feedback.examples import case_source, expected_text, transcript
from grader.i18n import _
from grader.judge.comparator import tidy_output
from grader.model.case import Case
from grader.values.comparing import difference
from grader.values.printing import show


class Step(NamedTuple):
    """One statement, and what Python's prompt would show for it. That may be nothing."""

    code: str
    shown: str = ""


class Transcript(NamedTuple):
    """What a right solution does on a public case."""

    call: str  # all the code at once
    expected: str  # all that it shows; for a program, its output
    stdin: str | None
    steps: tuple[Step, ...]  # a program has none
    notes: tuple[str, ...]


def transcript_of(case: Case) -> Transcript:
    """Its texts are safe to print in a terminal."""
    call, expected = transcript(case)
    if case.steps.is_program:
        steps: tuple[Step, ...] = ()
    elif case.steps.function:
        *setup, last = _statements(call) if case.steps.setup else [call]
        steps = (*map(Step, setup), Step(last, expected))
    else:
        run = enumerate(case.steps.sources)
        steps = (
            *map(Step, _statements(case_source(case, last_step=-1))),
            *(Step(visible(code), _shown(case, step)) for step, code in run if code),
        )
    return Transcript(call, expected, case.stdin and visible(case.stdin), steps, _notes(case))


def _statements(code: str) -> list[str]:
    """Splits the inputs and the setup, so that each statement gets a prompt."""
    try:
        body = ast.parse(code).body
    except SyntaxError:  # a large input is cut short
        return [code]
    lines = code.split("\n")
    ends = [0, *(node.end_lineno for node in body)]
    return ["\n".join(lines[start:end]) for start, end in pairwise(ends)]


def _shown(case: Case, step: int) -> str:
    outcome = case.expected.outcomes[step]
    printed = visible(tidy_output(outcome.printed)) if case.comparison.printed else ""
    result = expected_text(case, step) if outcome.value is not None or outcome.classes else ""
    return "\n".join(filter(None, [printed, result]))


def _notes(case: Case) -> tuple[str, ...]:
    notes = [_("Other answers may be right too.")] if case.comparison.judge else []
    if case.comparison.arguments and case.expected.inputs_after is not None:
        changes = zip(case.steps.inputs, case.values, case.expected.inputs_after, strict=True)
        notes += [
            _("Afterwards, {name} is {value}").format(name=name, value=one_line(show(after)))
            for name, before, after in changes
            if difference(before, after)
        ]
    return tuple(notes)
