"""Explains failed checks by a second run, in a fresh child, on cases that may be shown."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import NamedTuple
from weakref import WeakKeyDictionary

from grader.feedback.examples import case_source, shown_input
from grader.feedback.findings import COSTLY_CAUSES, Cause, Finding, describe, last_shown_step
from grader.feedback.pictures import tiny_images
from grader.i18n import _, localised
from grader.judge.comparator import compare
from grader.judge.verdicts import COSTLY, WRONG, Judgement, Scorecard, faults, judge
from grader.model.case import Case, as_shown
from grader.model.exercise import CaseCheck, Check, Exercise, FormatRule, Mistake, Rule
from grader.model.observation import TIMEOUTS, Observation
from grader.model.values.comparing import identity
from grader.report import Verdict
from grader.sandbox.session import Session

# MERGED: Recognises the misconceptions that an exercise declares. It never guesses.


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


# Weak, so that a server can forget an exercise that it has replaced.
_failed: WeakKeyDictionary[Exercise, dict[Mistake, frozenset[CaseCheck]]] = WeakKeyDictionary()


def failed_checks(exercise: Exercise, mistake: Mistake) -> frozenset[CaseCheck]:
    """The checks that a solution with this mistake, and no other, fails."""
    known = _failed.setdefault(exercise, {})
    if mistake not in known:
        predicted = exercise.predict([mistake], exercise.cases)
        failed = (case for case in exercise.cases if compare(case, predicted[mistake, case]))
        known[mistake] = frozenset(exercise.check_by_id[case.check] for case in failed)
    return known[mistake]


def recognise(
    exercise: Exercise,
    suspects: list[Mistake],
    verdicts: Mapping[Check, Verdict],
    seen: Mapping[Case, Observation],
) -> dict[Check, Mistake]:
    """The mistake behind each failed check, from the verdicts and the cases that may be shown.

    A mistake matches if the solution fails every check that it fails, and answers as it does on
    the whole pools of those checks. Matches count only if they explain every wrong answer, and
    each in one way.
    """
    failing = {check for check, verdict in verdicts.items() if verdict in WRONG}
    matches = {}
    exercise.predict(suspects, exercise.cases)  # in one child for them all
    for mistake in suspects:
        if (checks := failed_checks(exercise, mistake)) <= failing:
            pool = [case for check in checks for case in exercise.pool(check)]
            tried = {case: seen[case] for case in pool if case in seen}
            if len(tried) == len(pool) and agreeing(exercise, [mistake], tried):
                matches[mistake] = checks
    widest = {m: own for m, own in matches.items() if not any(own < o for o in matches.values())}
    explained = Counter(check for checks in widest.values() for check in checks)
    wrong = {check for check in exercise.case_checks if verdicts[check] == "failed"}
    if not wrong <= explained.keys() or any(count > 1 for count in explained.values()):
        return {}
    return {check: mistake for mistake, checks in widest.items() for check in checks}


_FIRST_FEW = 6  # most mistakes show on the first few cases, and then the rest need not run


class _Failure(NamedTuple):
    rank: tuple[bool, int, int]  # best is one that fails as the check did, then by `_order`
    case: Case
    observation: Observation


_orders: WeakKeyDictionary[Case, tuple[int, int]] = WeakKeyDictionary()


def _order(case: Case) -> tuple[int, int]:
    """The best example is the smallest of those whose pictures can be seen."""
    if case not in _orders:
        _orders[case] = tiny_images(case), case.size
    return _orders[case]


class Explainer:
    """Knows the graded run's verdicts and what its public cases showed, and nothing else of it."""

    def __init__(
        self,
        exercise: Exercise,
        source: str,
        session: Session,
        card: Scorecard,
        public: Mapping[Check, Finding],
    ) -> None:
        self._exercise, self._source, self._session = exercise, source, session
        self._verdicts, self._worst_case = card.verdicts(), card.worst_case
        self._public = public
        self._failures: dict[Check, _Failure] = {}
        self._seen: dict[Case, Observation] = {}
        self._has_seen_enough = False
        self._seconds_left = exercise.limits.total_seconds / 4  # the rest is to run examples alone
        self._runs = count()
        self._loading_seconds = session.start().seconds

    def explain(self) -> dict[Check, Finding]:
        """A finding for each failed check that can be explained."""
        wrong = [check for check in self._worst_case if self._verdicts[check] in WRONG]
        wrong.sort(key=self._exercise.checks.index)
        self._search_pools(wrong)
        findings = self._confirmed(self._failures, [*self._seen])
        if all(finding.cause is not Cause.STATE for finding in findings.values()):
            findings = self._with_causes_named(findings)
        findings |= self._of_public_cases([c for c in self._public if c not in findings])
        findings |= self._one_costly()
        findings |= self._state_on_hidden([c for c in wrong if c not in findings])
        return {c: _not_repeated() for c in wrong if self._worst_case[c].public} | findings

    def _pool(self, check: CaseCheck) -> list[Case]:
        return sorted(self._exercise.pool(check), key=_order)

    def _search_pools(self, wrong: list[Check]) -> None:
        pool = self._pool
        rules = [check for check in wrong if isinstance(check, Rule)]
        cheap = [c for c in self._exercise.case_checks if self._verdicts[c] in ("passed", *WRONG)]
        self._search(case for c in cheap if rules or c in wrong for case in pool(c)[:_FIRST_FEW])
        everywhere = any(rule not in self._failures for rule in rules)
        suspects = self._suspects(self._failures)
        unsettled = [c for c in wrong if c not in self._failures or suspects[c]]
        rest = [check for check in cheap if everywhere or check in unsettled]
        self._search(case for check in rest for case in pool(check)[_FIRST_FEW:])

    def _search(self, cases: Iterable[Case]) -> None:
        if self._has_seen_enough:
            return
        for case, observation in self._session.run_public(cases):
            self._seen[case] = observation
            judgement = self._note(case, observation)
            self._seconds_left -= observation.seconds
            # One answer that costs much time or memory is enough to hold.
            is_late = self._failures and self._seconds_left < 0
            if is_late or judgement.is_bulky or observation.last.ending in TIMEOUTS:
                self._has_seen_enough = True
                return

    def _note(self, case: Case, observation: Observation) -> Judgement:
        order, known = _order(case), self._failures
        rules = (r for r in self._exercise.rules if r not in known or known[r].rank[1:] > order)
        judgement = judge(case, observation, rules)
        for check, verdict in faults(self._exercise, case, judgement):
            cuts = case.hidden_cuts
            if cuts and last_shown_step(check, case, observation)[0] in cuts:
                continue
            graded = self._verdicts[check]
            rank = (verdict != graded, *order)
            relevant = verdict == graded or (verdict in WRONG and graded in WRONG)
            if relevant and (check not in known or rank < known[check].rank):
                known[check] = _Failure(rank, case, observation)
        return judgement

    def _afresh(self, cases: Sequence[Case], every: int) -> list[Observation]:
        """Runs cases, with the module loaded anew for every few, until one ends the child."""
        # A session skips the rest of a check that has ended a child, and these are in none.
        apart = [replace(case, check=f"{case.check} {next(self._runs)}") for case in cases]
        observations = []
        for observation in self._in_new_loads(apart, every):
            observations.append(observation)
            if observation.is_fatal:
                break
        return observations

    def _in_new_loads(self, cases: Sequence[Case], every: int) -> Iterator[Observation]:
        """Loading again in one child is quicker, but it takes the time of the next call."""
        if self._loading_seconds < self._exercise.limits.call_seconds / 4:
            yield from (seen for _case, seen in self._session.run_public(cases, every))
            return
        for start in range(0, len(cases), every):
            self._session.stop()
            yield from (seen for _case, seen in self._session.run_public(cases[start:][:every]))

    def _breaks(self, check: Check, case: Case, observation: Observation) -> bool:
        judgement = judge(case, observation, self._exercise.rules)
        return any(broken is check for broken, _v in faults(self._exercise, case, judgement))

    def _describe(self, check: Check, case: Case, observation: Observation) -> Finding:
        return describe(self._exercise, check, case, observation, self._source)

    def _confirmed(
        self, failures: Mapping[Check, _Failure], order: list[Case]
    ) -> dict[Check, Finding]:
        """An example must go wrong when it is pasted and run, so each is tried as it is shown."""
        shown = as_shown(failure.case for failure in failures.values())
        failures = {check: each for check, each in failures.items() if each.case in shown}
        # The first case ran alone. To end a child again is slow, and seldom shows anything new.
        first = next(iter(self._seen.values()), None)
        alone = {
            case: seen
            for _rank, case, seen in failures.values()
            if (seen.is_fatal or seen is first) and shown[case] is case
        }
        again = [case for case in shown if case not in alone]
        alone |= zip(again, self._afresh([shown[case] for case in again], 1), strict=False)
        findings, spoilt = {}, {}
        for check, (_rank, case, _seen) in failures.items():
            if case in alone and self._breaks(check, shown[case], alone[case]):
                findings[check] = self._describe(check, shown[case], alone[case])
            elif case in alone:
                spoilt[check] = case
        return findings | self._state(spoilt, order)

    def _state(self, spoilt: Mapping[Check, Case], order: list[Case]) -> dict[Check, Finding]:
        """For cases that pass alone, looks for one earlier case that is enough to spoil each."""
        values = {case: {*enumerate(map(identity, case.values))} for case in order if spoilt}

        def suspect(case: Case) -> Case:
            """The last case to share an argument, as a cache would, or else the last of all."""
            earlier = order[: order.index(case)][::-1] or [case]
            return next((each for each in earlier if values[each] & values[case]), earlier[0])

        pairs = [
            (c, first, case) for c, case in spoilt.items() for first in (order[0], suspect(case))
        ]
        shown = as_shown(case for _check, *pair in pairs for case in pair)
        trials = [
            (check, shown[first], shown[case])
            for check, first, case in pairs
            if first in shown and first.stdin is None  # `after` has no place for an input
        ]
        # With less setup, a case may pass for that reason alone.
        findings = {
            check: Finding(Cause.STATE, _keeps_state())
            for check, case in spoilt.items()
            if shown[case] is case
        }
        seconds = self._afresh([case for _check, *pair in trials for case in pair], 2)[1::2]
        for (check, first, case), observation in zip(trials, seconds, strict=False):
            if not observation.is_fatal and self._breaks(check, case, observation):
                example = self._describe(check, case, observation).example
                example = example and replace(example, after=case_source(first))
                findings[check] = Finding(Cause.STATE, _keeps_state(), example)
        return findings

    def _of_public_cases(self, checks: list[Check]) -> dict[Check, Finding]:
        """The graded run had all the setup and the earlier cases, so its examples are run anew."""
        public = [case for case in self._exercise.cases if case.public]
        kept, failures = {}, {}
        for check in checks:
            finding = self._public[check]
            if not (case := next((c for c in public if _is_of(finding, check, c)), None)):
                continue
            is_costly = finding.cause in COSTLY_CAUSES.values()
            if (is_costly or case is public[0]) and as_shown([case]).get(case) is case:
                kept[check] = finding
            elif is_costly:
                kept[check] = replace(finding, example=None)
            else:
                failures[check] = _Failure((False, 0, 0), case, case.expected)
        return kept | self._confirmed(failures, public)

    def _state_on_hidden(self, checks: list[Check]) -> dict[Check, Finding]:
        findings = {}
        cases = dict.fromkeys(self._worst_case[check] for check in checks)
        for case, sealed in self._session.run_hidden(cases, reload_every=1):
            judgement = sealed.judged_by(partial(judge, rules=self._exercise.rules))
            if judgement.verdict in COSTLY:
                break
            broken = [check for check, _verdict in faults(self._exercise, case, judgement)]
            for check in checks:
                if self._worst_case[check] is case and check not in broken and judgement.completed:
                    findings[check] = Finding(Cause.STATE, _keeps_state())
        return findings

    def _suspects(self, checks: Iterable[Check]) -> dict[Check, list[Mistake]]:
        """For each check, the declared mistakes that answer its example as the solution does."""
        exercise, failures = self._exercise, {check: self._failures[check] for check in checks}
        exercise.predict(exercise.mistakes, [f.case for f in failures.values()])  # in one child
        return {
            check: agreeing(exercise, exercise.mistakes, {case: observation})
            for check, (_rank, case, observation) in failures.items()
        }

    def _with_causes_named(self, findings: dict[Check, Finding]) -> dict[Check, Finding]:
        suspects = self._suspects(findings)
        everyone = list({m: None for each in suspects.values() for m in each})
        named = recognise(self._exercise, everyone, self._verdicts, self._seen)
        for check in findings:
            behind = [mistake for mistake in suspects[check] if mistake in named.values()]
            if isinstance(check, FormatRule) and behind:
                named[check] = behind[0]
        if not self._ever_returns_a_value():
            findings |= _without_return(findings)
        for check, mistake in named.items():
            example = findings[check].example if check in findings else None
            findings[check] = Finding(
                Cause.MISTAKE, localised(mistake.message), example, mistake.id
            )
        return findings

    def _ever_returns_a_value(self) -> bool:
        passed = [c for c in self._exercise.case_checks if self._verdicts[c] == "passed"]
        known = [*self._seen.values(), *(case.expected for c in passed for case in c.cases)]
        return any(outcome.value is not None for each in known for outcome in each.outcomes)

    def _one_costly(self) -> dict[Check, Finding]:
        """Running out of time or memory is slow, so at most one such check is run again."""
        costly = [c for c in self._exercise.case_checks if self._verdicts[c] in COSTLY]
        if not costly:
            return {}
        check: CaseCheck = min(costly, key=self._public.__contains__)
        self._search(self._exercise.pool(check))
        failure = self._failures.get(check)
        return self._confirmed({check: failure}, [*self._seen]) if failure else {}


def _is_of(finding: Finding, check: Check, case: Case) -> bool:
    """Whether the finding's example is this case, up to one of its steps."""
    example = finding.example
    if not example or example.stdin != shown_input(case):
        return False
    calls = (case_source(case, step) for step in range(len(case.steps.sources)))
    return (isinstance(check, Rule) or case.check == check.id) and example.call in calls


def _without_return(findings: Mapping[Check, Finding]) -> dict[Check, Finding]:
    """For a function that never gives a value. One stray match in its prints proves nothing."""
    silent = {check: finding for check, finding in findings.items() if finding.returned_none}
    if all(finding.printed_answer for finding in silent.values()):
        message = _("The function prints its answer. Use `return`: printing is not returning.")
    else:
        message = _("The function returned None every time. Is a `return` missing?")
    return {c: Finding(Cause.NO_RETURN, message, f.example) for c, f in silent.items()}


def _not_repeated() -> Finding:
    message = _(
        "The code fails on a public case. There is no example, because the failure could not be "
        "repeated with only the data that you may see."
    )
    return Finding(Cause.WRONG_VALUE, message)


def _keeps_state() -> str:
    return _(
        "The code passes this case alone, but fails it after other calls: it keeps state. Look "
        "for a global variable, a class attribute that all objects share, a default argument such "
        "as `seen=[]`, a cache, or `random`."
    )
