"""Makes cases into examples: each is run alone on the reference, with the setup that it needs."""

import ast
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from grader.course.author_code import loading_seconds
from grader.course.steps import StepCompiler
from grader.course.trusted import TrustedFile
from grader.judge.comparator import compare
from grader.judge.comparisons import with_expected
from grader.model.case import Case
from grader.model.environment import Environment
from grader.model.limits import MIB, Limits
from grader.model.observation import Ending, Observation, Outcome
from grader.sandbox.messages import Trust
from grader.sandbox.session import Session

_CALL_SECONDS, _TOTAL_SECONDS = 0.25, 600
_SLOWDOWN = 20  # ample for a run that is watched


class Replayer:
    """Runs a case only when it is first to be shown."""

    def __init__(
        self, reference: TrustedFile, environment: Environment, setup: str, graded: Sequence[Case]
    ) -> None:
        self._reference, self._environment = reference, environment
        self._setup, self._graded = setup if ast.parse(setup).body else "", graded
        self._known: dict[Case, Case | None] = {}

    def __call__(self, cases: Sequence[Case]) -> dict[Case, Case]:
        """Each case as it is shown. One that cannot be shown truly and safely is left out."""
        if new := [case for case in dict.fromkeys(cases) if case not in self._known]:
            shown = self._trimmed(new) if self._setup else {case: case for case in new}
            seen = self._reference.observe(shown.values(), reload_every=1)
            for (case, twin), observation in zip(shown.items(), seen, strict=False):
                self._known.setdefault(case, _confirmed(case, twin, observation))
            for case in new:
                self._known.setdefault(case, None)
        return {case: known for case in cases if (known := self._known[case])}

    def _trimmed(self, cases: Sequence[Case]) -> dict[Case, Case]:
        from grader.course.trimming import Trimmer

        trimmed = {}
        with closing(_Impatient(self._reference, self._environment)) as child:
            trimmer = Trimmer(self._setup, self._graded, child.observe)
            for case in cases:
                if (setup := trimmer.needed(case)) == case.steps.setup:
                    trimmed[case] = case
                elif setup is not None:
                    steps = StepCompiler(self._environment.names, setup or "pass").again(case.steps)
                    trimmed[case] = replace(case, steps=steps, replay=None)
        return trimmed


def _confirmed(case: Case, twin: Case, seen: Observation) -> Case | None:
    """What the setup prints is no part of an example's result, and may be less now."""
    if len(seen.outcomes) != len(case.expected.outcomes):
        return None
    if twin is not case:
        expected = [*case.expected.outcomes]
        at = case.steps.setup_step
        expected[at] = replace(expected[at], printed=seen.outcomes[at].printed)
        twin = replace(
            with_expected(twin, seen), expected=replace(case.expected, outcomes=expected)
        )
    return None if compare(twin, seen) else twin


class _Impatient:
    """A child of the reference that soon gives up: a part left out can make a loop endless."""

    def __init__(self, reference: TrustedFile, environment: Environment) -> None:
        self._reference, self._environment = reference, environment
        self._session: Session | None = None
        self._loading_seconds = 0.0

    def observe(self, case: Case) -> Observation:
        limits = self._environment.limits
        if not self._session:
            trust = Trust(str(self._reference.path), "", os.curdir, dict(os.environ))
            self._session = Session(
                self._reference.sandbox,
                self._environment,
                self._reference.source,
                limits=Limits(_CALL_SECONDS, _TOTAL_SECONDS, loading_seconds(limits)),
                trusted=trust,
            )
            self._loading_seconds = self._session.start().seconds
        factor = 1 + _SLOWDOWN * (case.expected.seconds + self._loading_seconds) / _CALL_SECONDS
        roomy = replace(case, answer_bytes=limits.answer_mib * MIB, drains=True, time_factor=factor)
        seen = [each.for_staff() for _case, each in self._session.run_hidden([roomy], 0, True)]
        if not seen or seen[0].is_fatal:
            self.close()
        return seen[0] if seen else Observation([Outcome(Ending.CRASHED)])

    def close(self) -> None:
        if self._session:
            self._session.stop()
        self._session = None
