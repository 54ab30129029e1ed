"""Records a solution's way through a failing example, line by line."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from grader.assistance import Trace, TraceStep
from grader.escaping import one_line
from grader.feedback.examples import case_source, shown_input
from grader.feedback.files import files_id
from grader.model.case import Case, Experiment, as_shown
from grader.model.exercise import Exercise
from grader.model.observation import FATAL
from grader.report import Example
from grader.sandbox.launchers import Sandbox
from grader.sandbox.session import Session
from grader.submission.layout import locate
from grader.submission.source import source_line

MOST_STEPS = 300
_FUEL = 20_000  # the lines of comprehensions count too, though they are not recorded


def trace(
    exercise: Exercise,
    sandbox: Sandbox,
    source: str,
    example: Example,
) -> Trace | None:
    """The example is looked up among the cases that may be shown, so no hidden one is traced."""
    if not (found := next(_find(exercise, example.call, example.stdin, example.files_id), None)):
        return None
    case, last_step = found
    traced = replace(case, experiment=Experiment(fuel=_FUEL, recorded_lines=MOST_STEPS + 1))
    # An example that fails only after another call must be traced after it too.
    after = _find(exercise, example.after, None, None) if example.after else ()
    earlier = (each for each, _step in after if case_source(each) == example.after)
    limits = exercise.limits.loosened()
    with Session(sandbox, exercise.environment, source, limits=limits) as session:
        observed = dict(session.run_public([*islice(earlier, 1), traced]))
    outcomes = observed[traced].outcomes[: last_step + 1] if traced in observed else []
    steps = [step for each in outcomes for line in each.visited if (step := _step(source, line))]
    stopped = any(each.exception_name == "OutOfFuel" or each.ending in FATAL for each in outcomes)
    return Trace(tuple(steps[:MOST_STEPS]), stopped or len(steps) > MOST_STEPS) if steps else None


def _find(
    exercise: Exercise, call: str, stdin: str | None, files: str | None
) -> Iterator[tuple[Case, int]]:
    """The open cases that are shown like this, each with the step at which it then ends."""
    pools = (case for check in exercise.case_checks for case in exercise.pool(check))
    for case in pools:
        if shown_input(case) == stdin and _may_be(case, call) and files_id(case) == files:
            for shown in as_shown([case]).values():
                steps = reversed(range(len(shown.steps.sources)))
                yield from ((shown, at) for at in steps if case_source(shown, at) == call)


def _may_be(case: Case, call: str) -> bool:
    """Spares the other cases a replay. Whatever its setup, an example has its values."""
    bare = replace(case, steps=case.steps._replace(setup="", overridden=()))
    return case_source(bare, last_step=-1) in call


def _step(source: str, record: Any) -> TraceStep | None:
    """A record is the child's own word, so its form is checked."""
    match record:
        case [int(line), str(function), list(pairs), str() | None as returned, int(depth)] if (
            0 < line < 2**24 and 0 <= depth <= MOST_STEPS
        ):
            named = (
                each for each in pairs if type(each) is list and [*map(type, each)] == [str, str]
            )
            variables = {one_line(name): one_line(value) for name, value in named}
            number, cell, file = locate(source, line)
            code = one_line(source_line(source, line))
            value = returned and one_line(returned)
            return TraceStep(number, cell, code, one_line(function), variables, value, depth, file)
    return None
