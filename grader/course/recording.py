"""The format of recorded.json: a practice exercise's cases, and what was observed on them."""

from typing import Any

from msgspec import Struct

from grader.model.case import Comparison
from grader.model.observation import Ending, Observation, Outcome
from grader.values.stored import restore, store

FORMAT = 1
FILE_NAME = "recorded.json"


class RecordedObservation(Struct, array_like=True):
    """What the reference or a mistake did. Values are as `store` writes them."""

    outcomes: list[tuple[Ending, Any, str, str, tuple[str, ...]]]
    inputs_after: Any
    size: int

    @classmethod
    def of(cls, observation: Observation, comparison: Comparison) -> "RecordedObservation":
        """Prints and messages could give the author's code away, so they stay only if compared."""
        outcomes = [
            (
                each.ending,
                store(each.value),
                each.printed if comparison.printed else "",
                each.text if comparison.message else each.exception_name,
                each.classes,
            )
            for each in observation.outcomes
        ]
        return cls(outcomes, store(observation.inputs_after), observation.size)

    def restored(self) -> Observation:
        """The observation, as far as comparing needs it."""
        outcomes = [
            Outcome(ending, restore(value), printed, text, classes)
            for ending, value, printed, text, classes in self.outcomes
        ]
        return Observation(outcomes, restore(self.inputs_after), size=self.size)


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
