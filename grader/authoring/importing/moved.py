"""What a reader of tests gives to the writer of exercises."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple


class Unmovable(Exception):
    """A test cannot be written as cases. The text is the cause."""


class LeftTest(NamedTuple):
    """A test that is not in the exercise."""

    name: str
    place: str  # such as `test_stack.py:12`, or `hw.ipynb, cell 4, line 2`
    cause: str
    was_skipped: bool = False  # by its own suite too, so no grade changes


@dataclass
class MovedCheck:
    """One test, or all the variants of one."""

    name: str  # as the teacher knows it; the writer makes a unique id of it
    place: str
    title: str
    # Each has the keys of a case in exercise.yaml, and values that `yaml_dialect.flow` can write.
    # The writer decides on one that has no `public`.
    cases: list[dict[str, Any]]
    keys: dict[str, Any] = field(default_factory=dict)  # its others, such as `points`


@dataclass
class MovedExercise:
    """An exercise that is not written yet."""

    id: str
    reference: str  # the solution's code
    checks: list[MovedCheck]
    left: list[LeftTest] = field(default_factory=list)
    keys: dict[str, Any] = field(default_factory=dict)  # beside `checks`, such as `names`
    files: dict[str, str | bytes] = field(default_factory=dict)  # such as checks.py, by name
    notes: list[str] = field(default_factory=list)  # sentences for the command's output


@dataclass
class MovedHomework:
    """Exercises that a student solves in one file. Each is worth its checks' points."""

    id: str
    title: str
    exercises: list[MovedExercise]
    left: list[LeftTest] = field(default_factory=list)  # those that belong to no exercise
    files: dict[str, str | bytes] = field(default_factory=dict)  # such as statement.md


class Source(NamedTuple):
    """The command's arguments."""

    tests: Path
    solution: Path | None
    id: str
