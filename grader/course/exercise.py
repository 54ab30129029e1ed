"""A validated exercise, with its cases drawn and answered."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grader.limits import Limits
from grader.report import Fingerprints
from grader.values import Tolerance

Text = str | dict[Any, str]


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    pickled: bytes  # the arguments: every reader gets a copy of its own
    expected: Any
    public: bool
    origin: str  # where the author finds it
    reference_seconds: float = 0.0

    @property
    def args(self) -> tuple[Any, ...]:
        arguments: tuple[Any, ...] = pickle.loads(self.pickled)
        return arguments


@dataclass(frozen=True, slots=True, eq=False)
class Check:
    id: str
    title: Text
    hint: Text
    points: int | float
    rule: str | None
    property: Callable[..., object] | None  # of the arguments; for a rule, of the answer and them
    cases: tuple[Case, ...]
    stretch: float = 1.0  # the time limits of its calls are this many times the exercise's


@dataclass(frozen=True, slots=True, eq=False)
class Mistake:
    id: str
    message: Text
    solution: Callable[..., Any]
    answers: dict[Case, Any] = field(default_factory=dict)

    def answer(self, case: Case) -> Any:
        """What a solution with this mistake returns, or the exception that it raises."""
        if case not in self.answers:
            try:
                self.answers[case] = self.solution(*case.args)
            except Exception as error:
                self.answers[case] = error.with_traceback(None)
        return self.answers[case]


@dataclass(frozen=True, slots=True, eq=False)
class Exercise:
    id: str
    folder: Path
    reference_path: Path
    function: str
    declaration: str
    parameters: tuple[str, ...]
    title: Text
    modules: tuple[str, ...]
    absent_modules: tuple[str, ...]  # optional ones that are not installed here
    limits: Limits
    tolerance: Tolerance
    checks: tuple[Check, ...]
    mistakes: tuple[Mistake, ...]
    fingerprints: Fingerprints
    pool: Callable[[Check], tuple[Case, ...]]  # inputs that may be shown, the smallest first
