"""Finds cases whose result is never compared, such as `total = f(2)` or `print(f(2))`."""

import ast

from grader.authoring.verification import Result
from grader.model.case import Case
from grader.model.exercise import Exercise

_REMEDY = (
    "To compare a value, make it a step of its own, as in `f(2)`. To compare what is printed, set "
    "`compare: printed`. If a case only has to run, assign to `_`, as in `_ = f(2)`."
)


def idle_cases(exercise: Exercise) -> Result | None:
    """Advice on each check's first such case. It fails nothing, since the author may mean it."""
    places: dict[str, str] = {}
    for case in filter(_compares_nothing, exercise.cases):
        places.setdefault(case.check, f"{case.origin}: `{case.check}` compares no result here.")
    advice = "\n".join([*places.values(), _REMEDY])
    return Result("Advice on cases that may test too little", [], advice) if places else None


def _compares_nothing(case: Case) -> bool:
    outcomes = case.expected.outcomes
    if case.comparison.printed or case.comparison.arguments:
        return False
    if any(outcome.classes or outcome.value is not None for outcome in outcomes):
        return False
    steps = ast.parse("\n".join(case.steps.sources)).body
    if any(_is_deliberate(node) for step in steps for node in ast.walk(step)):
        return False
    # A None is the intended answer, unless the real one was printed.
    has_expression = any(isinstance(step, ast.Expr) for step in steps)
    return not has_expression or any(outcome.printed for outcome in outcomes)


def _is_deliberate(node: ast.AST) -> bool:
    match node:
        case ast.Assert() | ast.Raise() | ast.Assign([ast.Name("_")]):
            return True
    return False
