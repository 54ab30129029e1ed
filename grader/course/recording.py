"""The format of recorded.json: a practice exercise's cases, and what was observed on them."""

from typing import Any

from msgspec import Struct

from grader.model.case import Case, Precedent, Steps
from grader.model.observation import FATAL, Ending, Observation, Outcome
from grader.values.stored import restore, store

FORMATS = (1, 2)  # in the second, each case has a setup of its own
FILE_NAME = "recorded.json"


class RecordedObservation(Struct, array_like=True):
    """What the reference or a mistake did. Values are as `store` writes them."""

    outcomes: list[tuple[Ending, Any, str, str, tuple[str, ...]]]
    inputs_after: Any
    size: int
    with_prompts: tuple[str, ...] = ()  # for each outcome

    @classmethod
    def of(cls, observation: Observation, case: Case) -> "RecordedObservation":
        """Prints and messages could give the author's code away, so they stay only if compared."""
        comparison, own = case.comparison, _own_steps(case.steps)
        kept = [each for step, each in enumerate(observation.outcomes) if step not in own]
        outcomes = [
            (
                each.ending,
                store(each.value),
                each.printed if comparison.printed else "",
                each.text if comparison.message else each.exception_name,
                each.classes,
            )
            for each in kept
        ]
        with_prompts = tuple(each.with_prompts for each in kept)
        return cls(outcomes, store(observation.inputs_after), observation.size, with_prompts)

    def restored(self, steps: Steps) -> Observation:
        """The observation, as far as comparing needs it."""
        outcomes = [
            Outcome(ending, restore(value), printed, text, classes)
            for ending, value, printed, text, classes in self.outcomes
        ]
        for outcome, text in zip(outcomes, self.with_prompts, strict=False):
            outcome.with_prompts = text
        for step in _own_steps(steps):
            if step < len(outcomes) or outcomes[-1].ending not in FATAL:
                outcomes.insert(step, Outcome(Ending.RETURNED))
        return Observation(outcomes, restore(self.inputs_after), size=self.size)


def _own_steps(steps: Steps) -> list[int]:
    """Those that the grader adds for comparisons. They are no part of the format."""
    return [0, *steps.record_steps] if steps.sites else []


class RecordedCase(Struct):
    """A case that may be shown. Its steps are source, because bytecode is not portable."""

    is_example: bool  # it is public in the full course, and so is part of the statement
    function: str | None
    run: str
    inputs: tuple[str, ...]
    values: Any
    stdin: str | None
    answer_bytes: int
    drains: bool
    expected: RecordedObservation
    mistakes: dict[str, RecordedObservation]
    refused: list[Any] | None  # if the check has a judge, answers that it is known to refuse
    setup: str | None = None  # in place of the exercise's
    precedents: tuple[tuple[int, Precedent], ...] = ()


class RecordedCheck(Struct):
    """How a check compares, and its cases."""

    equality: dict[str, Any]
    printed: bool
    message: bool
    arguments: bool
    is_timed: bool
    cases: list[RecordedCase]


class Recording(Struct):
    """All that loading would otherwise get from the author's code."""

    format: int
    declaration: str
    parameters: tuple[str, ...]
    checks: dict[str, RecordedCheck]  # those that have cases to show
