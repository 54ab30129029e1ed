"""Recognises the misconceptions that an exercise declares. It never guesses."""

from collections import Counter
from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

from grader.judge.comparator import compare
from grader.judge.verdicts import WRONG
from grader.model.case import Case
from grader.model.exercise import CaseCheck, Check, Exercise, Mistake
from grader.model.observation import Observation
from grader.report import Verdict

# Weak, so that a server can forget an exercise that it has replaced.
_failed: WeakKeyDictionary[Exercise, dict[Mistake, frozenset[CaseCheck]]] = WeakKeyDictionary()


def recognise(
    exercise: Exercise,
    suspects: list[Mistake],
    verdicts: Mapping[Check, Verdict],
    seen: Mapping[Case, Observation],
) -> dict[Check, Mistake]:
    """The mistake behind each failed check, from the verdicts and the cases that may be shown.

    A mistake matches if the solution fails every check that it fails, and answers as it does on
    the whole pools of those checks. Matches count only if they explain every wrong answer, and
    each in one way. A check that is not among the verdicts is left out of all this.
    """
    failing = {check for check, verdict in verdicts.items() if verdict in WRONG}
    matches = {}
    exercise.predict(suspects, exercise.cases)  # in one child for them all
    for mistake in suspects:
        if (checks := failed_checks(exercise, mistake).intersection(verdicts)) <= failing:
            pool = [case for check in checks for case in exercise.pool(check)]
            tried = {case: seen[case] for case in pool if case in seen}
            if len(tried) == len(pool) and agreeing(exercise, [mistake], tried):
                matches[mistake] = checks
    widest = {m: own for m, own in matches.items() if not any(own < o for o in matches.values())}
    explained = Counter(check for checks in widest.values() for check in checks)
    wrong = {check for check in exercise.case_checks if verdicts.get(check) == "failed"}
    if not wrong <= explained.keys() or any(count > 1 for count in explained.values()):
        return {}
    return {check: mistake for mistake, checks in widest.items() for check in checks}


def agreeing(
    exercise: Exercise, mistakes: Sequence[Mistake], seen: Mapping[Case, Observation]
) -> list[Mistake]:
    """Those of the mistakes that do just what the solution did, on every one of the cases."""
    predicted = exercise.predict(mistakes, list(seen))
    return [
        mistake
        for mistake in mistakes
        if not any(
            predicted[mistake, case].is_fatal or compare(case, actual, predicted[mistake, case])
            for case, actual in seen.items()
        )
    ]


def failed_checks(exercise: Exercise, mistake: Mistake) -> frozenset[CaseCheck]:
    """The checks that a solution with this mistake, and no other, fails."""
    known = _failed.setdefault(exercise, {})
    if mistake not in known:
        predicted = exercise.predict([mistake], exercise.cases)
        failed = (case for case in exercise.cases if compare(case, predicted[mistake, case]))
        known[mistake] = frozenset(exercise.check_by_id[case.check] for case in failed)
    return known[mistake]
