"""Writes a case, what came of it, and places in the code, as a student sees them."""

import ast
import difflib
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from grader.escaping import one_line, visible
from grader.i18n import _
from grader.judge.comparator import Aspect, Mismatch, inputs_after, tidy_output
from grader.model.case import Case
from grader.model.exercise import Exercise
from grader.model.observation import Ending, Observation, Outcome
from grader.model.values.printing import literal, place, show
from grader.report import line_name, quoted_line
from grader.submission.layout import locate
from grader.submission.source import source_line

T = TypeVar("T")

_FIRST_ITEMS = 8  # looked at in each list, tuple or dict
_DEEPEST = 2  # levels of them
_DIFF_LINES = 40
_CONDITION_LENGTH = 600
_COMPARED_LINES = 400  # finding what two texts share takes quadratic time


def case_source(case: Case, last_step: int | None = None) -> str:
    """Python that does what the case does, up to a step. For a program, its command line."""
    steps = case.steps
    if steps.is_program:
        return "python solution.py"
    if steps.function:
        call = f"{steps.function}({', '.join(map(literal, case.values))})"
        return f"{visible(steps.setup)}\n{call}" if steps.setup else call
    inputs = {n: f"{n} = {literal(v)}" for n, v in zip(steps.inputs, case.values, strict=True)}
    restored = [inputs[name] for name in steps.overridden]
    shown = steps.sources if last_step is None else steps.sources[: last_step + 1]
    return visible("\n".join(filter(None, [*inputs.values(), steps.setup, *restored, *shown])))


def step_notes(case: Case, last_step: int | None = None) -> list[str]:
    """What the grader's own functions in the shown steps do."""
    code = "\n".join(case.steps.sources[: None if last_step is None else last_step + 1])
    notes = {
        "raised": _("`raised()` gives the exception of the last step that raised one."),
        "printed": _(
            "`printed()` gives the text that was printed since the start or its last call."
        ),
    }
    return [notes[name] for name in notes if name in case.steps.recalls and f"{name}(" in code]


def shown_input(case: Case) -> str | None:
    return None if case.stdin is None else visible(case.stdin)


def result_text(case: Case, outcome: Outcome, length: int | None = None) -> str:
    """A step's value or exception, on one line."""
    if outcome.ending is Ending.RETURNED:
        value = tidy_output(outcome.printed) if case.steps.is_program else outcome.value
        return one_line(show(case.comparison.copy_of(value), length))
    return one_line(outcome.text) if outcome.ending is Ending.EXCEPTION else _("(no answer)")


def gives_no_value(case: Case, step: int, outcome: Outcome) -> bool:
    """Whether a step such as an assignment ran to its end. Its None is nobody's answer."""
    if outcome.ending is not Ending.RETURNED:
        return False
    statements = ast.parse(case.steps.sources[step]).body
    return not any(isinstance(each, ast.Expr) for each in statements)


def expected_text(case: Case, step: int) -> str:
    """What the reference gave at a step. An exception's message shows only if it counts."""
    outcome = case.expected.outcomes[step]
    if outcome.ending is Ending.RETURNED:
        return result_text(case, outcome)
    message = outcome.exception_message if case.comparison.message else ""
    return one_line(f"{outcome.classes[0]}: {message}" if message else outcome.classes[0])


def condition_text(case: Case) -> str:
    """Its `then`, or the start of a long one."""
    text = case.comparison.then
    return visible(text if len(text) <= _CONDITION_LENGTH else text[:_CONDITION_LENGTH] + "…")


def compared_values(
    case: Case, observation: Observation, mismatch: Mismatch | None
) -> tuple[tuple[str, ...], Any, Any]:
    """The names, and the expected and the actual values, of the arguments or else of the answer.

    With no mismatch, the fault is that the arguments were changed.
    """
    if mismatch and mismatch.aspect is not Aspect.ARGUMENTS:
        wanted, got = (each.outcomes[mismatch.step] for each in (case.expected, observation))
        return ("",), (wanted.value,), (got.value,)
    arguments = inputs_after(case, case.expected) if mismatch else case.values
    return case.steps.inputs, arguments, inputs_after(case, observation)


def named_parts(names: Iterable[str], values: Any, kind: type[T]) -> Iterator[tuple[str, T]]:
    """The values of one class, and those that lie near the top of the others, by their places."""

    def search(name: str, value: Any, path: tuple[Any, ...]) -> Iterator[tuple[str, T]]:
        if type(value) is kind:
            yield place(name, path), value
        elif len(path) < _DEEPEST and isinstance(value, list | tuple | dict):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            for key, item in islice(items, _FIRST_ITEMS):
                if type(item) not in (int, float, str):
                    yield from search(name, item, (*path, key))

    for name, value in zip(names, values if type(values) is tuple else (), strict=False):
        yield from search(name, value, ())


def line_diff(expected: str, actual: str) -> str:
    """The lines around the first difference. `-` marks a missing one, `+` an extra one."""
    wanted, got = (text.split("\n") if text else [] for text in (expected, actual))
    pairs = enumerate(zip(wanted, got, strict=False))
    first = next((index for index, (a, b) in pairs if a != b), min(len(wanted), len(got)))
    near = slice(max(first - 2, 0), first + _COMPARED_LINES)
    lines = [*difflib.unified_diff(wanted[near], got[near], lineterm="", n=2)][3:]
    lines = ["…" if line.startswith("@@") else f"{line[0]} {line[1:300]}" for line in lines]
    return visible("\n".join(lines[:_DIFF_LINES] + ["…"] * (len(lines) > _DIFF_LINES)))


def argument_names(exercise: Exercise, call: ast.Call) -> Iterator[str]:
    """An argument goes by its variable, or else its parameter, or else its place."""
    is_required = getattr(call.func, "id", "") == exercise.function
    parameters = dict(enumerate(exercise.parameters if is_required else ()))
    for index, each in enumerate([*call.args, *call.keywords]):
        value = each.value if isinstance(each, ast.Starred | ast.keyword) else each
        parameter = each.arg if isinstance(each, ast.keyword) else parameters.get(index)
        numbered = _("argument {number}").format(number=index + 1)
        yield value.id if isinstance(value, ast.Name) else parameter or numbered


def line_in(source: str, line: int) -> str:
    """What follows the word "line", for a line of the whole source."""
    return line_name(*locate(source, line))


def traceback_text(source: str, outcome: Outcome) -> str:
    """The solution's own lines that led to a failure."""
    lines = (quoted_line(*locate(source, n), source_line(source, n)) for n in outcome.lines)
    return visible("\n".join(lines))
