"""Picks what is safe to publish of one exercise. Whatever is not named here is left out."""

import ast
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from grader.course.builder import Builder
from grader.course.practice import compiled_steps
from grader.course.recording import (
    FORMAT,
    RecordedCase,
    RecordedCheck,
    RecordedObservation,
    Recording,
)
from grader.course.steps import StepCompiler, written_source
from grader.errors import CourseError
from grader.judge.comparator import Aspect, compare, tidy_output
from grader.model.case import Case
from grader.model.exercise import CaseCheck
from grader.model.observation import Observation, Outcome
from grader.submission.statements import statements
from grader.values.stored import store

_EXERCISE_KEYS = ("title", "function", "names", "given", "modules", "optional_modules")
_CHECK_KEYS = ("id", "title", "hint", "points", "rule", "forbid", "require", "function")
_MOST_SECONDS = 600


class Recorder:
    """Runs the reference and the mistakes on the cases that may be shown."""

    def __init__(self, builder: Builder, seed: str) -> None:
        self._builder, self._spec = builder, builder.files.spec
        self._exercise = builder.build(seed)
        self._open = {check: self._open_cases(check) for check in self._exercise.case_checks}
        self._cases = [case for cases in self._open.values() for case in cases]
        self._setup = _needed_setup(self._spec.setup, self._cases)

    def spec(self) -> dict[str, Any]:
        """The content of the published exercise.yaml."""
        spec, limits = self._spec, self._exercise.limits
        # Practice may have more cases than the full exercise, and that must not cause a timeout.
        seconds = limits.total_seconds * math.ceil(len(self._cases) / len(self._exercise.cases))
        limits = limits._replace(
            total_seconds=min(seconds or limits.total_seconds, _MOST_SECONDS),
        )
        return _picked(spec, _EXERCISE_KEYS) | {
            "setup": self._setup,
            # An earlier grader refuses keys that it does not know, so unused ones are left out.
            "limits": {key: value for key, value in limits._asdict().items() if value},
            "checks": [_picked(check, _CHECK_KEYS) for check in spec.checks],
            "mistakes": [_picked(each, ("id", "message", "replaces")) for each in spec.mistakes],
        }

    def recording(self) -> Recording:
        """The content of recorded.json."""
        exercise = self._exercise
        exercise.predict(exercise.mistakes, self._cases)  # in one child for them all
        recorded = {case: self._recorded(case) for case in self._cases}
        self._confirm(recorded)
        timed = {check.id for check in self._spec.checks if check.reference_multiple}
        checks = {
            check.id: RecordedCheck(
                how.equality._asdict(),
                how.printed,
                how.message,
                how.arguments,
                check.id in timed,
                [recorded[case] for case in cases],
            )
            for check, cases in self._open.items()
            if cases and (how := cases[0].comparison)
        }
        return Recording(FORMAT, exercise.declaration, exercise.parameters, checks)

    def _open_cases(self, check: CaseCheck) -> list[Case]:
        public = (case for case in check.cases if case.public)
        return list(dict.fromkeys([*public, *self._exercise.pool(check)]))

    def _recorded(self, case: Case) -> RecordedCase:
        exercise, steps, how = self._exercise, case.steps, case.comparison
        predicted = exercise.predict(exercise.mistakes, [case])
        acted = {mistake.id: predicted[mistake, case] for mistake in exercise.mistakes}
        try:
            values = store(case.values)
        except (TypeError, RecursionError) as error:
            raise CourseError(f"{case.origin}: the case cannot be exported: {error}") from None
        return RecordedCase(
            is_example=case in exercise.check_by_id[case.check].cases,
            function=steps.function,
            run="" if steps.function or steps.is_program else "\n".join(steps.sources),
            inputs=steps.inputs,
            values=values,
            stdin=case.stdin,
            answer_bytes=case.answer_bytes,
            drains=case.drains,
            expected=RecordedObservation.of(case.expected, how),
            mistakes={id: RecordedObservation.of(each, how) for id, each in acted.items()},
            refused=_refused(case, [*acted.values()]) if how.judge else None,
        )

    def _confirm(self, recorded: dict[Case, RecordedCase]) -> None:
        """The reference must pass the cases as they will run, with only a part of the setup."""
        compiler = StepCompiler(self._exercise.environment.names, self._setup)
        cases = [replace(c, steps=compiled_steps(compiler, each)) for c, each in recorded.items()]
        for case, observation in zip(cases, self._builder.reference.observe(cases), strict=False):
            if compare(case, observation):
                raise CourseError(
                    f"{case.origin}: the case cannot be exported, because the reference answers it "
                    "differently in practice. It may depend on chance, on earlier cases, or on a "
                    "name in `setup` that its steps do not use"
                )


def _picked(spec: msgspec.Struct, keys: Sequence[str]) -> dict[str, Any]:
    return {key: value for key in keys if (value := getattr(spec, key)) not in (None, "", ())}


def _refused(case: Case, acted: list[Observation]) -> list[Any]:
    """Asks the judge about the mistakes' answers, and about giving no answer at all."""
    at, refused = case.steps.answer_step, []
    outcomes = list(case.expected.outcomes)
    outcomes[at] = Outcome(outcomes[at].ending)
    for observation in (*acted, Observation(outcomes)):
        if (mismatch := compare(case, observation)) and mismatch.aspect is Aspect.JUDGED:
            wrong = observation.outcomes[at]
            answer = tidy_output(wrong.printed) if case.steps.is_program else wrong.value
            refused.append(store(answer))
    return refused


def _needed_setup(setup: str, cases: Sequence[Case]) -> str:
    """What the cases use of the setup, and what acts on every case, such as `random.seed(0)`."""
    texts = {case.steps.setup for case in cases}
    used = {ast.dump(node) for text in texts for node in ast.parse(text).body}
    kept, left_out = [], set[str]()
    for each in statements(ast.parse(setup).body):
        is_import = isinstance(each.node, ast.Import | ast.ImportFrom)
        if ast.dump(each.node) in used or is_import or not (each.binds or left_out & each.reads):
            kept.append(written_source(setup, each.node))
        else:
            left_out |= each.binds
    # Observations count the setup as a step, so it may not vanish.
    return "\n".join(kept) or ("pass" if left_out else "")
