"""A validated exercise, with its cases drawn and answered."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from grader.model.case import Case
from grader.model.environment import Environment
from grader.model.limits import Limits
from grader.model.observation import Observation
from grader.report import Fingerprints

Text = str | dict[Any, str]  # one for every language, or one for each


@dataclass(frozen=True, slots=True, eq=False)
class Check:
    """One line of a report: it gets a verdict, and earns its points if it passes."""

    id: str
    title: Text
    hint: Text
    points: int | float
    depends_on: tuple[str, ...] = field(default=(), kw_only=True)  # checks that must pass first


@dataclass(frozen=True, slots=True, eq=False)
class CaseCheck(Check):
    """A check that passes if all its cases do."""

    cases: tuple[Case, ...]
    is_on_topic: Callable[..., object] | None = None  # true of each case's arguments
    time_factor: float = 1.0
    partial: bool = False  # each case that passes earns its share of the points


class Rule(Check):
    """A check with no cases of its own."""


class SourceRule(Rule):
    """The code must use some features and avoid others. The environment lists them."""


class UnchangedRule(Rule):
    """No case may change its inputs."""


@dataclass(frozen=True, slots=True, eq=False)
class FormatRule(Rule):
    """Every wrong answer must at least have the right form."""

    accepts: Callable[..., object]  # takes the answer, then the case's arguments


@dataclass(frozen=True, slots=True, eq=False)
class Mistake:
    """A misconception that the author foresaw. Its id names the code that acts it out."""

    id: str
    message: Text
    replaces: str  # the name that this code stands in for


Predictions = Mapping[tuple[Mistake, Case], Observation]


@dataclass(frozen=True, eq=False)
class Exercise:
    """All that is needed to grade a solution and explain the result."""

    id: str
    folder: Path
    reference_path: Path
    title: Text
    declaration: str  # the first lines of a solution
    parameters: tuple[str, ...]  # of the first name, if that is a function
    environment: Environment
    absent_modules: tuple[str, ...]  # optional ones that are not installed here
    checks: tuple[Check, ...]
    mistakes: tuple[Mistake, ...]
    fingerprints: Fingerprints
    pool: Callable[[CaseCheck], tuple[Case, ...]]  # cases that may be shown, the smallest first
    predict: Callable[[Sequence[Mistake], Sequence[Case]], Predictions]  # runs the mistakes
    practice: bool = False  # it comes from an export, and lacks the hidden cases
    hints: bool = False  # whether a student may ask for a verified hint
    in_order: bool = False  # its public cases do not run first

    @property
    def exercises(self) -> tuple["Exercise", ...]:
        """Itself alone, so that an exercise can stand wherever a homework does."""
        return (self,)

    @cached_property
    def case_checks(self) -> tuple[CaseCheck, ...]:
        """The checks that have cases."""
        return tuple(check for check in self.checks if isinstance(check, CaseCheck))

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        """The checks that have none."""
        return tuple(check for check in self.checks if isinstance(check, Rule))

    @cached_property
    def cases(self) -> tuple[Case, ...]:
        """Every graded case, in order."""
        return tuple(case for check in self.case_checks for case in check.cases)

    @cached_property
    def running_order(self) -> tuple[Case, ...]:
        """The same cases, as a solution meets them."""
        return tuple(sorted(self.cases, key=lambda case: self.in_order or not case.public))

    @cached_property
    def check_by_id(self) -> Mapping[str, CaseCheck]:
        """Leads from a case to its check."""
        return {check.id: check for check in self.case_checks}

    @property
    def function(self) -> str:
        """The first name that a solution defines, or "" if it is a program."""
        return next(iter(self.environment.names), "")

    @property
    def modules(self) -> tuple[str, ...]:
        """The modules that are allowed beside the default ones."""
        return self.environment.modules

    @property
    def limits(self) -> Limits:
        """What a solution may use."""
        return self.environment.limits
