"""Explains failed checks by a second run, in a fresh child, on inputs that may be shown."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from operator import eq
from typing import NamedTuple

from grader.course.exercise import Case, Check, Exercise, Mistake
from grader.i18n import _, localised
from grader.judge import mistakes
from grader.judge.findings import Finding, describe
from grader.judge.verdicts import COSTLY, WRONG, Scorecard, faults
from grader.sandbox.outcome import FATAL, TIMEOUTS, Outcome
from grader.sandbox.session import Session
from grader.values import call_source

_FIRST_FEW = 6  # most mistakes show on the first few inputs, and then the rest need not run


class _Failure(NamedTuple):
    rank: tuple[bool, int]  # best is one that fails as the check did, then the smallest
    case: Case
    outcome: Outcome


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
        self._seen: dict[Case, Outcome] = {}
        self._abandoned: set[Check] = set()
        self._timed_out = False
        self._stretches = {
            case: check.stretch
            for check in exercise.checks
            if check.stretch > 1
            for case in (*check.cases, *exercise.pool(check))
        }

    def explain(self) -> dict[Check, Finding]:
        wrong = [check for check, verdict in self._verdicts.items() if verdict in WRONG]
        self._search_pools(wrong)
        findings = self._confirmed()
        if all(finding.cause != ("state",) for finding in findings.values()):
            findings = self._with_causes_named(findings)
        findings = {**self._public, **findings, **self._one_costly()}
        # This comes last, since from here on the child has seen hidden inputs.
        return findings | self._state_on_hidden([c for c in wrong if c not in findings])

    def _call(
        self, cases: Sequence[Case], with_text: bool = True, reload_every: int = 0
    ) -> Iterator[Outcome]:
        return self._session.call(
            [case.pickled for case in cases],
            with_text=with_text,
            reload_every=reload_every,
            stretches=[self._stretches.get(case, 1.0) for case in cases],
        )

    def _search_pools(self, wrong: list[Check]) -> None:
        pool = self._exercise.pool
        rules = [check for check in wrong if check.rule]
        cheap = [c for c, v in self._verdicts.items() if not c.rule and v in ("passed", *WRONG)]
        self._search({c: pool(c)[:_FIRST_FEW] for c in cheap if rules or c in wrong})
        everywhere = any(rule not in self._failures for rule in rules)
        unsettled = [c for c in wrong if c not in self._failures or self._suspects(c)]
        self._search({c: pool(c)[_FIRST_FEW:] for c in cheap if everywhere or c in unsettled})

    def _search(self, pools: Mapping[Check, Sequence[Case]]) -> None:
        pending = [(check, case) for check, cases in pools.items() for case in cases]
        while not self._timed_out:
            pending = [each for each in pending if each[0] not in self._abandoned]
            if not (pending and self._session.resume()):
                return
            done = 0
            for outcome in self._call([case for _check, case in pending]):
                self._note(*pending[done], outcome)
                done += 1
            del pending[:done]

    def _note(self, check: Check, case: Case, outcome: Outcome) -> None:
        self._seen[case] = outcome
        self._timed_out |= outcome.kind in TIMEOUTS
        size = len(case.pickled)
        settled = [c for c, failure in self._failures.items() if c.rule and failure.rank[1] <= size]
        for broken, verdict in faults(self._exercise, check, case, outcome, settled):
            graded, known = self._verdicts[broken], self._failures.get(broken)
            rank = (verdict != graded, size)
            relevant = verdict == graded or (verdict in WRONG and graded in WRONG)
            if relevant and (not known or rank < known.rank):
                self._failures[broken] = _Failure(rank, case, outcome)
            if outcome.bulky:  # one such answer is enough to hold
                self._session.stop()
                self._abandoned.update(self._verdicts)
        if not self._session.running:
            self._abandoned.add(check)

    def _alone(self, cases: Sequence[Case], with_text: bool = True) -> dict[Case, Outcome]:
        """How each case ends as the first call to the module, for as many as time allows."""
        if not (cases and self._session.resume()):
            return {}
        outcomes = self._call(cases, with_text, reload_every=1)
        return {c: o for c, o in zip(cases, outcomes, strict=False) if o.kind not in FATAL}

    def _breaks(self, check: Check, case: Case, outcome: Outcome) -> bool:
        owner = (
            next(each for each in self._exercise.checks if not each.rule) if check.rule else check
        )
        return any(broken is check for broken, _v in faults(self._exercise, owner, case, outcome))

    def _confirmed(self) -> dict[Check, Finding]:
        """An example must go wrong when it is pasted and run, so each is tried on its own."""
        failures = self._failures.values()
        alone = self._alone([*{f.case: None for f in failures if f.outcome.kind not in FATAL}])
        outcomes = {c: alone.get(f.case, f.outcome) for c, f in self._failures.items()}
        cases = {check: failure.case for check, failure in self._failures.items()}
        true = [check for check in cases if self._breaks(check, cases[check], outcomes[check])]
        findings = {check: self._describe(check, cases[check], outcomes[check]) for check in true}
        return findings | self._state([check for check in cases if check not in true])

    def _describe(self, check: Check, case: Case, outcome: Outcome) -> Finding:
        return describe(self._exercise, check, case, outcome, self._source)

    def _state(self, checks: list[Check]) -> dict[Check, Finding]:
        """For cases that pass alone, looks for one earlier call that is enough to spoil each."""
        order = list(self._seen)
        arguments = {case: case.args for case in order} if checks else {}

        def suspect(case: Case) -> Case:
            """The last call to share an argument, as a cache would, or else the last of all."""
            earlier = order[: order.index(case)][::-1] or [case]
            sharing = (c for c in earlier if any(map(eq, arguments[c], arguments[case])))
            return next(sharing, earlier[0])

        trials = [
            (check, first, case)
            for check in checks
            for case in [self._failures[check].case]
            for first in (order[0], suspect(case))
        ]
        spoilt: dict[Check, tuple[str | None, Outcome]]
        spoilt = {check: (None, self._failures[check].outcome) for check in checks}
        if trials and self._session.resume():
            pairs = [case for _check, *pair in trials for case in pair]
            outcomes = [*self._call(pairs, reload_every=2)][1::2]
            for (check, first, case), outcome in zip(trials, outcomes, strict=False):
                if outcome.kind not in FATAL and self._breaks(check, case, outcome):
                    spoilt[check] = call_source(self._exercise.function, first.args), outcome
        findings = {}
        for check, (after, outcome) in spoilt.items():
            example = self._describe(check, self._failures[check].case, outcome).example
            example = example and replace(example, after=after)
            findings[check] = Finding(("state",), _keeps_state(), example)
        return findings

    def _state_on_hidden(self, checks: list[Check]) -> dict[Check, Finding]:
        cases = {check: self._worst_case[check] for check in checks}
        alone = self._alone([*dict.fromkeys(cases.values())], with_text=False)
        return {
            check: Finding(("state",), _keeps_state())
            for check, case in cases.items()
            if case in alone and not self._breaks(check, case, alone[case])
        }

    def _suspects(self, check: Check) -> list[Mistake]:
        _rank, case, outcome = self._failures[check]
        exercise = self._exercise
        return [m for m in exercise.mistakes if mistakes.agrees(exercise, m, case, outcome)]

    def _with_causes_named(self, findings: dict[Check, Finding]) -> dict[Check, Finding]:
        suspects = {check: self._suspects(check) for check in findings}
        everyone = list({m: None for each in suspects.values() for m in each})
        named = mistakes.recognise(self._exercise, everyone, self._verdicts, self._seen)
        for check in findings:
            behind = [mistake for mistake in suspects[check] if mistake in named.values()]
            if check.rule == "answer_format" and behind:
                named[check] = behind[0]
        if not self._ever_returns_a_value():
            findings |= _without_return(findings)
        for check, mistake in named.items():
            findings[check] = replace(
                findings.get(check, Finding((), "")),
                cause=(mistake,),
                message=localised(mistake.message),
                mistake=mistake.id,
            )
        return findings

    def _ever_returns_a_value(self) -> bool:
        passed = [check for check, verdict in self._verdicts.items() if verdict == "passed"]
        return any(outcome.answer is not None for outcome in self._seen.values()) or any(
            case.expected is not None for check in passed for case in check.cases
        )

    def _one_costly(self) -> dict[Check, Finding]:
        """Running out of time or memory is slow, so at most one such check is run again."""
        costly = [check for check, verdict in self._verdicts.items() if verdict in COSTLY]
        if not costly:
            return {}
        check = min(costly, key=self._public.__contains__)
        self._search({check: self._exercise.pool(check)})
        failure = self._failures.get(check)
        return {check: self._describe(check, failure.case, failure.outcome)} if failure else {}


def _without_return(findings: Mapping[Check, Finding]) -> dict[Check, Finding]:
    """For a function that never gives a value. One stray match in its prints proves nothing."""
    silent = {c: f for c, f in findings.items() if f.example and f.example.actual == "None"}
    silent = {c: f for c, f in silent.items() if c.rule != "inputs_unchanged"}
    printing = all(finding.printed_answer for finding in silent.values())
    if printing:
        message = _("The function prints its answer. Use `return`: printing is not returning.")
    else:
        message = _("The function returned None every time. Is a `return` missing?")
    return {c: replace(f, cause=("no return",), message=message) for c, f in silent.items()}


def _keeps_state() -> str:
    return _(
        "The function passes this case alone, but fails it after other calls: it keeps state. "
        "Look for a global variable, a default argument such as `seen=[]`, a cache, or `random`."
    )
