"""Recognises the misconceptions that an exercise declares. It never guesses."""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from grader.course.exercise import Case, Check, Exercise, Mistake
from grader.judge.verdicts import WRONG
from grader.report import Verdict
from grader.sandbox.outcome import Outcome
from grader.values import difference


def agrees(exercise: Exercise, mistake: Mistake, case: Case, outcome: Outcome | None) -> bool:
    if outcome is None:
        return False
    answer = mistake.answer(case)
    if isinstance(answer, Exception):
        return outcome.kind == "exception" and outcome.exception_name == type(answer).__name__
    return outcome.kind == "returned" and not difference(answer, outcome.answer, exercise.tolerance)


@lru_cache(maxsize=1024)
def failed_checks(exercise: Exercise, mistake: Mistake) -> frozenset[Check]:
    return frozenset(
        check
        for check in exercise.checks
        for case in check.cases
        if difference(case.expected, mistake.answer(case), exercise.tolerance)
    )


def recognise(
    exercise: Exercise,
    suspects: list[Mistake],
    verdicts: Mapping[Check, Verdict],
    seen: Mapping[Case, Outcome],
) -> dict[Check, Mistake]:
    """The mistake behind each failed check, from the verdicts and the inputs that may be shown.

    A mistake matches if the solution fails every check that it fails, and answers as it does on
    the whole pools of those checks. Matches count only if they explain every wrong answer, and
    each in one way.
    """
    failing = {check for check, verdict in verdicts.items() if verdict in WRONG}
    matches = {
        mistake: checks
        for mistake in suspects
        if (checks := failed_checks(exercise, mistake)) <= failing
        and all(
            agrees(exercise, mistake, case, seen.get(case))
            for check in checks
            for case in exercise.pool(check)
        )
    }
    widest = {m: own for m, own in matches.items() if not any(own < o for o in matches.values())}
    explained = Counter(check for checks in widest.values() for check in checks)
    wrong = {check for check in failing if verdicts[check] == "failed" and not check.rule}
    if not wrong <= explained.keys() or any(count > 1 for count in explained.values()):
        return {}
    return {check: mistake for mistake, checks in widest.items() for check in checks}
