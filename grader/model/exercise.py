"""What a student is set: a validated exercise, or a homework of several that share one file."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from grader.i18n import localised
from grader.model.case import Case
from grader.model.environment import Environment, Limits
from grader.model.observation import Observation
from grader.report import Fingerprints, QuestionResult, total

Text = str | dict[Any, str]  # one for every language, or one for each
_SHARE_DIGITS = 4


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
        return tuple(check for check in self.checks if isinstance(check, CaseCheck))

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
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
        return self.environment.limits


@dataclass(frozen=True, eq=False)
class Task:
    """An exercise, and what it is worth in a homework."""

    alone: Exercise
    points: int | float

    @cached_property
    def exercise(self) -> Exercise:
        """The same cases, for a solution that shares its file with those of other tasks."""
        return replace(self.alone, environment=self.alone.environment._replace(shares_file=True))

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        """The exercise's checks, with the ids and points that they have in the homework."""
        own = self.alone.checks
        shares = _shares(self.points, [check.points for check in own])
        return tuple(
            replace(check, id=self.qualified(check.id), points=share)
            for check, share in zip(own, shares, strict=True)
        )

    def qualified(self, own_id: str) -> str:
        """The id that one of the exercise's checks or mistakes has in the homework."""
        return f"{self.alone.id}.{own_id}"


@dataclass(frozen=True)
class Question:
    """A part of a homework that a teacher marks. Its id is also the name of the answer's text."""

    id: str
    title: Text
    points: int | float


@dataclass(frozen=True, eq=False)
class Homework:
    """It has the attributes of `Exercise` that front ends read, each covering all its tasks."""

    id: str
    folder: Path
    title: Text
    tasks: tuple[Task, ...]
    own_starter: tuple[bytes, ...] = ()  # its text, if it has one
    questions: tuple[Question, ...] = ()

    @cached_property
    def exercises(self) -> tuple[Exercise, ...]:
        return tuple(task.exercise for task in self.tasks)

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        """Every task's checks, with ids such as `iou.basics`."""
        return tuple(check for task in self.tasks for check in task.checks)

    @property
    def case_checks(self) -> tuple[CaseCheck, ...]:
        return tuple(check for check in self.checks if isinstance(check, CaseCheck))

    @property
    def cases(self) -> tuple[Case, ...]:
        """Every graded case, in order."""
        return tuple(case for each in self.exercises for case in each.cases)

    @cached_property
    def mistakes(self) -> tuple[Mistake, ...]:
        """Every task's mistakes, with ids that are prefixed like those of checks."""
        return tuple(
            replace(mistake, id=task.qualified(mistake.id))
            for task in self.tasks
            for mistake in task.alone.mistakes
        )

    @cached_property
    def fingerprints(self) -> Fingerprints:
        """They change with the points, its starter, its questions and any task's fingerprints."""
        parts = [(t.alone.id, t.points, t.alone.fingerprints.exercise) for t in self.tasks]
        first = self.tasks[0].alone.fingerprints
        questions = [(each.id, each.title, each.points) for each in self.questions]
        digest = hashlib.sha256(repr([*parts, *self.own_starter, *questions]).encode()).hexdigest()
        return Fingerprints(digest[: len(first.exercise)], first.seed)

    @property
    def declaration(self) -> str:
        return "\n\n".join(_distinct(each.declaration for each in self.exercises))

    @property
    def function(self) -> str:
        """The first name that a solution defines."""
        return self.exercises[0].function

    @property
    def hints(self) -> bool:
        """Whether some task gives verified hints."""
        return any(each.hints for each in self.exercises)

    @property
    def absent_modules(self) -> tuple[str, ...]:
        return _distinct(name for each in self.exercises for name in each.absent_modules)


Assignment = Exercise | Homework  # whatever an id names, and a file is handed in for


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


def names_of(assignment: Assignment) -> list[str]:
    """What a solution defines. A program defines nothing."""
    return [*_distinct(n for each in assignment.exercises for n in each.environment.names)]


def questions_of(assignment: Assignment) -> tuple[Question, ...]:
    """Only a homework has any."""
    return assignment.questions if isinstance(assignment, Homework) else ()


def reported_questions(assignment: Assignment) -> tuple[QuestionResult, ...]:
    """As a report lists them, in the current language."""
    return tuple(
        QuestionResult(each.id, localised(each.title), each.points)
        for each in questions_of(assignment)
    )


def full_points(assignment: Assignment) -> int | float:
    """Those of the checks and of the questions."""
    by_hand = [question.points for question in questions_of(assignment)]
    return total([*(check.points for check in assignment.checks), *by_hand])


def _shares(points: int | float, weights: Sequence[int | float]) -> list[int | float]:
    """Splits points in proportion. Running totals are what is rounded, so that nothing is lost."""
    from fractions import Fraction  # slow to import, and only a homework needs it

    whole, parts = Fraction(str(points)), [Fraction(str(weight)) for weight in weights]
    scale = whole / sum(parts) if any(parts) else Fraction()
    if scale != 1:
        marks = [min(round(mark * scale, _SHARE_DIGITS), whole) for mark in accumulate(parts)]
        marks = [whole if mark == marks[-1] else mark for mark in marks]
        parts = [after - before for before, after in pairwise([Fraction(), *marks])]
    return [int(part) if part.denominator == 1 else float(part) for part in parts]
