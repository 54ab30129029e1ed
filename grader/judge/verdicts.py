"""From observations to a verdict and points for each check."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from grader.i18n import localised
from grader.judge.comparator import Aspect, Mismatch, compare, inputs_after
from grader.model.case import Case
from grader.model.environment import SMALL_ANSWER_BYTES
from grader.model.exercise import CaseCheck, Check, Exercise, FormatRule, Rule, UnchangedRule
from grader.model.observation import TIMEOUTS, Ending, Observation, Outcome
from grader.model.values.comparing import UNCHANGED, difference
from grader.model.values.encoding import decode, encode
from grader.model.values.inputs import author_accepts
from grader.report import CheckResult, Verdict, share

# A check with several faults gets the verdict that comes last here.
_PRECEDENCE: tuple[Verdict, ...] = ("passed", "not_run", "failed", "error", "memory", "timeout")
WRONG = ("failed", "error")
COSTLY = ("timeout", "memory")
_SHORT_REPLY = 4096


class CaseVerdict(NamedTuple):
    """All that grading needs to know of one case's run. It holds none of the child's text."""

    verdict: Verdict
    broken_rules: tuple[Rule, ...] = ()
    completed: bool = True  # the steps ran to their end, so the rules could look at them
    is_bulky: bool = False  # more such answers would only spend the time that other checks need
    fills_disk: bool = False  # which has the verdict `memory`, but words of its own


_PASSED = CaseVerdict("passed")


def verdict_of(mismatch: Mismatch | None, observation: Observation) -> Verdict:
    """The verdict that one case gives its own check."""
    if not mismatch:
        return "passed"
    ending = observation.outcomes[mismatch.step].ending
    if mismatch.aspect is not Aspect.ENDING or ending is Ending.MISSING:
        return "error" if observation.cell_faults else "failed"  # a program's cell has failed
    if ending in TIMEOUTS:
        return "timeout"
    return "memory" if ending in (Ending.MEMORY, Ending.DISK) else "error"


def judge(case: Case, observation: Observation, rules: Iterable[Rule] = ()) -> CaseVerdict:
    """Judges one case, and says which of the given rules it breaks."""
    mismatch = compare(case, observation)
    if not mismatch and observation.inputs_after is None:
        return _PASSED
    completed = not mismatch or not (mismatch.aspect is Aspect.ENDING or observation.cell_faults)
    broken = (rule for rule in rules if completed and _breaks(rule, case, observation, mismatch))
    is_bulky = bool(mismatch) and observation.size > SMALL_ANSWER_BYTES
    verdict, fills_disk = verdict_of(mismatch, observation), observation.last.ending is Ending.DISK
    return CaseVerdict(verdict, tuple(broken), completed, is_bulky, fills_disk)


def right_value(case: Case) -> bytes | None:
    """An encoded value that passes if the case's one step returns it, and does nothing else."""
    expected = case.expected
    if case.comparison.judge or case.comparison.files:
        return None
    if len(expected.outcomes) != 1 or expected.size > _SHORT_REPLY:
        return None
    encoded = encode(expected.last.value)
    as_received = Observation([Outcome(Ending.RETURNED, decode(encoded))])
    return None if encoded.elements or compare(case, as_received) else encoded


def faults(exercise: Exercise, case: Case, judged: CaseVerdict) -> list[tuple[Check, Verdict]]:
    """The checks that a case counts against: its own, and the rules that it breaks."""
    found: list[tuple[Check, Verdict]] = [(rule, "failed") for rule in judged.broken_rules]
    if judged.verdict != "passed":
        found.insert(0, (exercise.check_by_id[case.check], judged.verdict))
    return found


def untouched_inputs(case: Case) -> tuple[object, ...]:
    """The values after a solution that changes nothing. An author's own steps may change them."""
    return case.values if case.steps.function else tuple(inputs_after(case, case.expected))


def _breaks(rule: Rule, case: Case, observation: Observation, mismatch: Mismatch | None) -> bool:
    if isinstance(rule, UnchangedRule):
        if observation.inputs_after is None or case.comparison.arguments:
            return False
        return bool(difference(untouched_inputs(case), observation.inputs_after, UNCHANGED))
    if not (isinstance(rule, FormatRule) and mismatch):
        return False
    outcome = observation.outcomes[case.steps.answer_step]
    wrong = (Aspect.PRINTED,) if case.steps.is_program else (Aspect.VALUE,)
    if mismatch.step != case.steps.answer_step or mismatch.aspect not in (*wrong, Aspect.JUDGED):
        return False
    answer = outcome.printed if case.steps.is_program else outcome.value
    return not author_accepts(lambda each, _: rule.accepts(each, *case.args), answer, case.answer)


class VerdictTally:
    """Adds up one submission's cases, as they are judged, to a verdict for each check."""

    def __init__(self, exercise: Exercise) -> None:
        self._exercise = exercise
        self._worst: dict[Check, Verdict] = {}
        self._has_passed: dict[Case, bool] = {}  # for the cases that have run
        self.any_completed = False
        self._unbroken_rules = exercise.rules
        self.worst_case: dict[Check, Case] = {}
        self.filled_disk: set[Check] = set()  # those whose verdict `memory` has this cause

    def judge(self, case: Case, observation: Observation) -> CaseVerdict:
        """Judges a case against the rules that still stand."""
        return judge(case, observation, self._unbroken_rules)

    def record(self, case: Case, judged: CaseVerdict) -> list[Check]:
        """Counts a case, and returns the checks whose verdict it has made worse."""
        self.count(case, judged)
        self.any_completed |= judged.completed
        if judged is _PASSED:
            return []
        worsened = []
        for check, verdict in faults(self._exercise, case, judged):
            if _PRECEDENCE.index(verdict) > _PRECEDENCE.index(self._worst.get(check, "passed")):
                self._worst[check], self.worst_case[check] = verdict, case
                worsened.append(check)
                if judged.fills_disk:
                    self.filled_disk.add(check)
        self._unbroken_rules = tuple(r for r in self._unbroken_rules if r not in self._worst)
        return worsened

    def count(self, case: Case, judged: CaseVerdict) -> None:
        """Counts a case for its share of a partial check's points, and for no verdict."""
        self._has_passed[case] = judged.verdict == "passed"

    def owed_cases(self) -> list[Case]:
        """Those that were skipped after a failure in their check, but could still earn points."""
        checks = (c for c in self._exercise.case_checks if c.partial and c in self._worst)
        cases = [case for check in checks for case in check.cases if case not in self._has_passed]
        blocked = {check.id for check in self.blocked()}
        return [case for case in cases if case.check not in blocked]

    def record_right(self, cases: Sequence[Case]) -> None:
        """Counts cases that returned their `right_value`."""
        self._has_passed |= dict.fromkeys(cases, True)
        self.any_completed |= bool(cases)

    def fail(self, rule: Rule) -> None:
        """Counts a rule that is broken by the source, and not by any case."""
        self._worst[rule] = "failed"

    def blocked(self, so_far: bool = False) -> dict[Check, list[Check]]:
        """The checks that do not count, each with those in its `depends_on` that did not pass.

        `so_far`, a rule that is unbroken blocks nothing: it may need those very cases to look at.
        """
        checks = self._exercise.checks
        dependent = [check for check in checks if check.depends_on]
        allowed = self._exercise.rules if so_far else ()
        unpassed = {
            check.id: check
            for check in (checks if dependent else ())
            if self._own_verdict(check) != "passed"
            and (check in self._worst or check not in allowed)
        }
        blocked: list[Check] = []
        while more := [c for c in dependent if unpassed.keys() & c.depends_on]:
            blocked += more
            unpassed |= {check.id: check for check in more}
            dependent = [check for check in dependent if check not in more]
        return {c: [unpassed[id] for id in c.depends_on if id in unpassed] for c in blocked}

    def verdicts(self) -> dict[Check, Verdict]:
        """The verdict of each check, in the exercise's order."""
        own = {check: self._own_verdict(check) for check in self._exercise.checks}
        return own | dict.fromkeys(self.blocked(), "not_run")

    def results(self) -> dict[Check, CheckResult]:
        """Each check's verdict and points, with no explanation."""
        results, blocked = {}, self.blocked()
        for check, verdict in self.verdicts().items():
            score, passed, count = check.points if verdict == "passed" else 0, None, None
            if isinstance(check, CaseCheck) and check.partial and check not in blocked:
                passed = sum(self._has_passed.get(case, False) for case in check.cases)
                count = len(check.cases)
                score = score or share(check.points, passed, count)
            title = localised(check.title)
            results[check] = CheckResult(
                check.id, title, verdict, score, check.points, cases_passed=passed, case_count=count
            )
        return results

    def _own_verdict(self, check: Check) -> Verdict:
        ran = (
            all(map(self._has_passed.__contains__, check.cases))
            if isinstance(check, CaseCheck)
            else self.any_completed
        )
        return self._worst.get(check, "passed" if ran else "not_run")
