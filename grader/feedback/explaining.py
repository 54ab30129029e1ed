"""Explains failed checks by a second run, in a fresh child, on cases that may be shown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from grader.feedback import mistakes
from grader.feedback.examples import case_source
from grader.feedback.findings import Cause, Finding, describe, last_shown_step
from grader.i18n import _, localised
from grader.judge.verdicts import COSTLY, WRONG, Judgement, Scorecard, faults, judge
from grader.model.case import Case
from grader.model.exercise import CaseCheck, Check, Exercise, FormatRule, Mistake, Rule
from grader.model.observation import TIMEOUTS, Observation
from grader.sandbox.session import Session
from grader.values.comparing import identity

_FIRST_FEW = 6  # most mistakes show on the first few cases, and then the rest need not run


class _Failure(NamedTuple):
    rank: tuple[bool, int]  # best is one that fails as the check did, then the smallest
    case: Case
    observation: Observation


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

    def explain(self) -> dict[Check, Finding]:
        """A finding for each failed check that can be explained."""
        wrong = [check for check in self._worst_case if self._verdicts[check] in WRONG]
        wrong.sort(key=self._exercise.checks.index)
        self._search_pools(wrong)
        findings = self._confirmed()
        if all(finding.cause is not Cause.STATE for finding in findings.values()):
            findings = self._with_causes_named(findings)
        findings = {**self._public, **findings, **self._one_costly()}
        return findings | self._state_on_hidden([c for c in wrong if c not in findings])

    def _search_pools(self, wrong: list[Check]) -> None:
        pool = self._exercise.pool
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
            # One answer that costs much time or memory is enough to hold.
            if judgement.is_bulky or observation.last.ending in TIMEOUTS:
                self._has_seen_enough = True
                return

    def _note(self, case: Case, observation: Observation) -> Judgement:
        size, known = case.size, self._failures
        rules = (r for r in self._exercise.rules if r not in known or known[r].rank[1] > size)
        judgement = judge(case, observation, rules)
        for check, verdict in faults(self._exercise, case, judgement):
            cuts = case.hidden_cuts
            if cuts and last_shown_step(check, case, observation)[0] in cuts:
                continue
            graded = self._verdicts[check]
            rank = (verdict != graded, size)
            relevant = verdict == graded or (verdict in WRONG and graded in WRONG)
            if relevant and (check not in known or rank < known[check].rank):
                known[check] = _Failure(rank, case, observation)
        return judgement

    def _afresh(self, cases: Sequence[Case], every: int) -> list[tuple[Case, Observation]]:
        """Runs cases, with the module loaded anew for every few, until one ends the child."""
        observed = self._session.run_public(cases, reload_every=every)
        return list(takewhile(lambda pair: not pair[1].is_fatal, observed))

    def _breaks(self, check: Check, case: Case, observation: Observation) -> bool:
        judgement = judge(case, observation, self._exercise.rules)
        return any(broken is check for broken, _v in faults(self._exercise, case, judgement))

    def _describe(self, check: Check, case: Case, observation: Observation) -> Finding:
        return describe(self._exercise, check, case, observation, self._source)

    def _confirmed(self) -> dict[Check, Finding]:
        """An example must go wrong when it is pasted and run, so each is tried on its own."""
        again = {f.case: None for f in self._failures.values() if not f.observation.is_fatal}
        alone = dict(self._afresh([*again], 1))
        findings, spoilt = {}, []
        for check, (_rank, case, observation) in self._failures.items():
            if self._breaks(check, case, observation := alone.get(case, observation)):
                findings[check] = self._describe(check, case, observation)
            else:
                spoilt.append(check)
        return findings | self._state(spoilt)

    def _state(self, checks: list[Check]) -> dict[Check, Finding]:
        """For cases that pass alone, looks for one earlier case that is enough to spoil each."""
        order = list(self._seen)
        values = {case: {*enumerate(map(identity, case.values))} for case in order if checks}

        def suspect(case: Case) -> Case:
            """The last case to share an argument, as a cache would, or else the last of all."""
            earlier = order[: order.index(case)][::-1] or [case]
            return next((each for each in earlier if values[each] & values[case]), earlier[0])

        trials = [
            (check, first, case)
            for check in checks
            for case in [self._failures[check].case]
            for first in (order[0], suspect(case))
        ]
        spoilt: dict[Check, tuple[str | None, Observation]]
        spoilt = {check: (None, self._failures[check].observation) for check in checks}
        seconds = self._afresh([case for _check, *pair in trials for case in pair], 2)[1::2]
        for (check, first, _case), (case, observation) in zip(trials, seconds, strict=False):
            if self._breaks(check, case, observation):
                spoilt[check] = case_source(first), observation
        findings = {}
        for check, (after, observation) in spoilt.items():
            example = self._describe(check, self._failures[check].case, observation).example
            example = example and replace(example, after=after)
            findings[check] = Finding(Cause.STATE, _keeps_state(), example)
        return findings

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
            check: mistakes.agreeing(exercise, exercise.mistakes, {case: observation})
            for check, (_rank, case, observation) in failures.items()
        }

    def _with_causes_named(self, findings: dict[Check, Finding]) -> dict[Check, Finding]:
        suspects = self._suspects(findings)
        everyone = list({m: None for each in suspects.values() for m in each})
        named = mistakes.recognise(self._exercise, everyone, self._verdicts, self._seen)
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
        return {check: self._describe(check, failure.case, failure.observation)} if failure else {}


def _without_return(findings: Mapping[Check, Finding]) -> dict[Check, Finding]:
    """For a function that never gives a value. One stray match in its prints proves nothing."""
    silent = {check: finding for check, finding in findings.items() if finding.returned_none}
    if all(finding.printed_answer for finding in silent.values()):
        message = _("The function prints its answer. Use `return`: printing is not returning.")
    else:
        message = _("The function returned None every time. Is a `return` missing?")
    return {c: Finding(Cause.NO_RETURN, message, f.example) for c, f in silent.items()}


def _keeps_state() -> str:
    return _(
        "The code passes this case alone, but fails it after other calls: it keeps state. Look "
        "for a global variable, a class attribute that all objects share, a default argument such "
        "as `seen=[]`, a cache, or `random`."
    )
