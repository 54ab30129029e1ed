"""From how calls ended to a verdict for each check."""

from collections import Counter
from collections.abc import Container, Iterator
from typing import Any

from grader.course.exercise import Case, Check, Exercise
from grader.report import Verdict
from grader.sandbox.outcome import TIMEOUTS, Outcome
from grader.values import difference

# A check with several faults gets the verdict that comes last here.
PRECEDENCE: tuple[Verdict, ...] = ("passed", "not_run", "failed", "error", "memory", "timeout")
WRONG = ("failed", "error")
COSTLY = ("timeout", "memory")


def verdict_of(exercise: Exercise, case: Case, outcome: Outcome) -> Verdict:
    if outcome.kind == "returned":
        wrong = difference(case.expected, outcome.answer, exercise.tolerance)
        return "failed" if wrong else "passed"
    if outcome.kind in TIMEOUTS:
        return "timeout"
    return "memory" if outcome.kind == "memory" else "error"


def faults(
    exercise: Exercise, check: Check, case: Case, outcome: Outcome, settled: Container[Check] = ()
) -> Iterator[tuple[Check, Verdict]]:
    """The checks that one call counts against: its own, and the unsettled rules it breaks."""
    verdict = verdict_of(exercise, case, outcome)
    if verdict != "passed":
        yield check, verdict
    changed = outcome.arguments_after is not None
    if outcome.kind != "returned" or (verdict == "passed" and not changed):
        return
    for rule in exercise.checks:
        if rule in settled:
            continue
        if rule.rule == "inputs_unchanged":
            if changed and difference(case.args, outcome.arguments_after):
                yield rule, "failed"
        elif rule.rule and verdict != "passed" and not in_format(rule, outcome.answer, case):
            yield rule, "failed"


def in_format(rule: Check, answer: Any, case: Case) -> bool:
    assert rule.property
    try:
        return bool(rule.property(answer, *case.args))
    except Exception:
        return False  # an answer so odd that the rule trips over it


class Scorecard:
    """Keeps verdicts, and no text or value of the submission's."""

    def __init__(self, exercise: Exercise) -> None:
        self._exercise = exercise
        self._worst: dict[Check, Verdict] = {}
        self._calls: Counter[Check] = Counter()
        self._any_returned = False
        self.worst_case: dict[Check, Case] = {}

    def record(self, check: Check, case: Case, outcome: Outcome) -> list[Check]:
        """Counts a call, and returns the checks whose verdict it has made worse."""
        self._calls[check] += 1
        self._any_returned |= outcome.kind == "returned"
        worsened = []
        for broken, verdict in faults(self._exercise, check, case, outcome, self._worst):
            if PRECEDENCE.index(verdict) > PRECEDENCE.index(self._worst.get(broken, "passed")):
                self._worst[broken], self.worst_case[broken] = verdict, case
                worsened.append(broken)
        return worsened

    def verdict(self, check: Check) -> Verdict:
        ran = self._any_returned if check.rule else self._calls[check] == len(check.cases)
        return self._worst.get(check, "passed" if ran else "not_run")

    def verdicts(self) -> dict[Check, Verdict]:
        return {check: self.verdict(check) for check in self._exercise.checks}
