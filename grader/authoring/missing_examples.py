"""Finds public cases that students will not see."""

from grader.authoring.verification import Result
from grader.model.case import as_shown
from grader.model.exercise import Exercise

WHY_NO_EXAMPLE = (
    "Either the reference answers it differently when it runs alone, as it depends on chance or on "
    "earlier cases, or the `setup` that it needs gives away a hidden case's data: move that to "
    "`inputs`"
)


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
