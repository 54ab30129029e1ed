"""Looks for an author's slips: exact floats, nothing compared, open secrets and free points."""

import ast
import math
from collections import deque
from collections.abc import Iterator
from itertools import zip_longest

from grader.authoring.verification import Result, Verification
from grader.course.format.spec import CaseSpec, CheckSpec
from grader.course.handout import starter
from grader.grading.grade import grade_as_attempt, grade_tasks, stubs
from grader.model.case import Case, as_shown
from grader.model.exercise import Assignment, CaseCheck, Exercise, Homework, Rule
from grader.model.values.arrays import SCALAR_KINDS, Array, Scalar
from grader.model.values.comparing import parts
from grader.model.values.records import Record
from grader.model.values.tables import Table
from grader.report import CheckResult, Grade, Problem, figure, total
from grader.sandbox.launchers import Sandbox

_NARROW = ("float16", "bfloat16", "float32", "complex64")
_EXACT_DENOMINATOR = 2**20  # halves, quarters and the like come out the same in any order
_HOW_TO_COMPARE = (
    "To compare a value, make it a step of its own, as in `f(2)`. To compare what is printed, set "
    "`compare: printed`, and for what is written, `compare: files`. If a case only has to run, "
    "assign to `_`, as in `_ = f(2)`."
)
WHY_NO_EXAMPLE = (
    "Either the reference answers it differently when it runs alone, as it depends on chance or on "
    "earlier cases, or the `setup` that it needs gives away a hidden case's data: move that to "
    "`inputs`"
)


def tolerance_is_set(verification: Verification) -> Result:
    """Asks for a tolerance if an answer holds a rounded float that is not one of the arguments."""
    claim, document = "Computed floats have a tolerance", verification.files.document
    if document.data.keys() & {"tolerance", "relative_tolerance"}:
        return Result(claim, [])
    for case in _exact_by_default(verification):
        answers = [outcome.value for outcome in case.expected.outcomes]
        if case.comparison.then:  # it decides on the answer, and the other steps are compared
            del answers[case.steps.answer_step]
        rounded = set(_rounded(answers))
        if rounded and (computed := rounded - set(_rounded(case.values))):
            narrow = any(getattr(part, "dtype", "") in _NARROW for part in parts(answers))
            relative, absolute = ("1e-5", "1e-6") if narrow else ("1e-9", "1e-12")
            advice = (
                f"{case.origin}: a right solution may get other last digits than {min(computed)}. "
                f"Set `relative_tolerance: {relative}` and `tolerance: {absolute}` "
                "in exercise.yaml, or `tolerance: 0` if every digit must match"
            )
            return Result(claim, [advice])
    return Result(claim, [])


def _exact_by_default(verification: Verification) -> Iterator[Case]:
    """The cases for which neither they nor their check set a tolerance, or ask for `==`."""

    def has_own(spec: CheckSpec | CaseSpec | None) -> bool:
        return spec is not None and (spec.tolerance, spec.relative_tolerance) != (None, None)

    for spec in verification.files.spec.checks:
        if not (spec.rule or has_own(spec)):
            cases = verification.exercise.check_by_id[spec.id].cases  # the written ones are first
            for case, written in zip_longest(cases, spec.cases):
                if not (has_own(written) or case.comparison.equality.python):
                    yield case


def _rounded(value: object) -> Iterator[float]:
    """The magnitudes of the finite floats that look rounded, wherever a tolerance applies."""
    if isinstance(value, float) and math.isfinite(value):
        if value.as_integer_ratio()[1] > _EXACT_DENOMINATOR or abs(value) > 2**53:
            yield abs(value)
    elif isinstance(value, Scalar):
        yield from _rounded_elements(value.value, value.dtype)
    elif isinstance(value, Array):
        yield from _rounded_elements(value, value.dtype)
    elif isinstance(value, Record):
        yield from _rounded(value.values)
    elif isinstance(value, Table):
        yield from _rounded([each.cells for each in value.columns])
    elif isinstance(value, list | tuple | dict | deque):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _rounded(item)


def _rounded_elements(elements: object, dtype: str) -> list[float]:
    if SCALAR_KINDS.get(dtype, float) not in (float, complex):
        return []
    import numpy as np

    flat = np.asarray(elements).reshape(-1)
    sizes = abs(np.concatenate([flat.real, flat.imag]) if flat.dtype.kind == "c" else flat)
    sizes = sizes[np.isfinite(sizes)].astype(float)
    # A narrow float has so few digits that even a rounded one is a multiple of 2**-20.
    step = 1 / (2**8 if dtype in _NARROW else _EXACT_DENOMINATOR)
    rounded: list[float] = np.unique(sizes[(sizes % step != 0) | (sizes > 2**53)]).tolist()
    return rounded


def idle_cases(exercise: Exercise) -> Result | None:
    """Advice on each check's first such case. It fails nothing, since the author may mean it."""
    places: dict[str, str] = {}
    has_values = any(case.answer is not None for case in exercise.cases)
    only_writes = bool(exercise.environment.workspace) and not has_values
    for case in (each for each in exercise.cases if _compares_nothing(each, only_writes)):
        places.setdefault(case.check, f"{case.origin}: `{case.check}` compares no result here.")
    advice = "\n".join([*places.values(), _HOW_TO_COMPARE])
    return Result("Advice on cases that may test too little", [], advice) if places else None


def _compares_nothing(case: Case, only_writes: bool) -> bool:
    outcomes, how = case.expected.outcomes, case.comparison
    if how.printed or how.arguments or how.files or how.then:
        return False
    if any(outcome.classes or outcome.value is not None for outcome in outcomes):
        return False
    steps = ast.parse("\n".join(case.steps.sources)).body
    if any(_is_deliberate(node) for step in steps for node in ast.walk(step)):
        return False
    # A None is the intended answer, unless the real one was printed or written.
    has_expression = any(isinstance(step, ast.Expr) for step in steps)
    return only_writes or not has_expression or any(outcome.printed for outcome in outcomes)


def _is_deliberate(node: ast.AST) -> bool:
    match node:
        case ast.Assert() | ast.Raise() | ast.Assign([ast.Name("_")]):
            return True
    return False


def public_hidden_files(exercise: Exercise) -> Result | None:
    """Advice on a hidden case's own file that a pattern in the exercise's `files` takes too."""
    workspace = exercise.environment.workspace
    public = set(workspace.files if workspace else ())
    hidden = (case for case in exercise.cases if not case.public)
    origins = {file.name: case.origin for case in hidden for file in case.files if file in public}
    lines = [
        f"{origin}: `{name}` is among the exercise's `files` too, so every student gets it."
        for name, origin in origins.items()
    ]
    return Result("Advice on hidden files", [], "\n".join(lines)) if lines else None


def missing_examples(exercise: Exercise) -> Result | None:
    """Advice on each such case. It fails nothing, since the case is still graded."""
    public = [case for case in exercise.cases if case.public]
    shown = as_shown(public)
    lines = [
        f"{case.origin}: this public case has no example. {WHY_NO_EXAMPLE}."
        for case in public
        if case not in shown
    ]
    return Result("Advice on public cases", [], "\n".join(lines)) if lines else None


def free_points(assignment: Assignment, sandbox: Sandbox) -> Result:
    """Advice on what no work earns. The untouched starter earns nothing, but any edit counts."""
    empty = _graded_checks(assignment, sandbox, stubs(assignment))
    who = "Bodies that only return None earn"
    if not assignment.function:
        who = "A program that prints nothing earns"
    lines = _earnings(assignment, who, empty)
    if any((each.folder / "starter.py").is_file() for each in (assignment, *assignment.exercises)):
        edited = _graded_checks(assignment, sandbox, starter(assignment))
        lines += _earnings(assignment, "With any idle edit, the starter earns", edited)
        if edited and all(check.verdict == "passed" for check in edited):
            lines.append("The starter passes every check, so it earns that even untouched.")
    most = figure(total(check.points for check in assignment.checks))
    claim = f"A solution that does nothing earns {_points(empty)} of {most}"
    return Result(claim, [], "\n".join(dict.fromkeys(lines)))


def _graded_checks(
    assignment: Assignment, sandbox: Sandbox, source: str
) -> tuple[CheckResult, ...]:
    def grade(exercise: Exercise, text: str | Problem) -> Grade:
        return grade_as_attempt(exercise, sandbox, text)

    if isinstance(assignment, Homework):
        return grade_tasks(assignment, source, grade).checks
    return grade(assignment, source).checks


def _points(results: tuple[CheckResult, ...]) -> str:
    return figure(total(each.score for each in results))


def _earnings(assignment: Assignment, who: str, results: tuple[CheckResult, ...]) -> list[str]:
    if not (earning := ", ".join(f"`{r.id}` ({figure(r.score)})" for r in results if r.score)):
        return []
    lines = [f"{who} {_points(results)}, from {earning}."]
    pairs = [*zip(assignment.checks, results, strict=True)]
    failed = [c for c, result in pairs if isinstance(c, CaseCheck) and result.verdict != "passed"]
    if failed and any(isinstance(check, Rule) and result.score for check, result in pairs):
        name = failed[0].id if isinstance(assignment, Exercise) else "ID"
        lines.append(f"A rule with `depends_on: {name}` earns nothing until that check passes.")
    return lines
