"""An exercise under verification, and what each proof says of it."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple, TypeVar

from grader.course import Course
from grader.course.build.builder import Builder
from grader.course.format.exercise_files import ExerciseFiles
from grader.course.format.sources import Sources
from grader.engine import Engine
from grader.errors import CourseError
from grader.judge.verdicts import judge
from grader.model.case import Case
from grader.model.exercise import Exercise, Task
from grader.model.observation import Ending
from grader.sandbox.session import Session

T = TypeVar("T")
R = TypeVar("R")


class Result(NamedTuple):
    """What one proof claims, the problems that refute it, and advice that fails nothing."""

    claim: str
    problems: list[str]
    advice: str = ""


class Verification:
    """One exercise, with all that its proofs share."""

    def __init__(
        self, engine: Engine, exercise_id: str, progress: Callable[[str, int, int], None]
    ) -> None:
        self.engine = engine
        self.builder = Builder(engine.course.files(exercise_id), engine.sandbox)
        self.files = self.builder.files
        self.exercise = self.builder.build(engine.seed)
        self.sandbox = engine.sandbox
        self.reference = self.builder.reference.source
        self.sharers = dict(_sharers(engine.course, self.files))
        # A shared reference is graded as a homework's file is, without the other tasks' code.
        is_shared = len(self.sharers) > 1
        self.for_reference = Task(self.exercise, 1).exercise if is_shared else self.exercise
        self._progress = progress

    def killer(self, exercise: Exercise, source: str, cases: Sequence[Case]) -> Case | None:
        """The first of the cases that a changed reference fails."""
        with Session(self.sandbox, exercise.environment, source) as session:
            if session.start().last.ending is not Ending.RETURNED:
                return exercise.cases[0]
            for case, sealed in session.run_hidden(cases):
                judgement = judge(case, sealed.for_staff(), exercise.rules)
                if judgement.verdict != "passed" or judgement.broken_rules:
                    return case
        return None

    def each(self, stage: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Does the work on every core, and shows how far it has got."""
        results: list[R] = []
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            for result in threads.map(work, items):
                results.append(result)
                self._progress(stage, len(results), len(items))
        return results


def _sharers(course: Course, files: ExerciseFiles) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The exercises that have this reference, with the names that each asks for."""
    for each in course.exercise_ids():
        sources = Sources(course.root, each)
        with suppress(CourseError):  # its own verification says why
            # Parsing every exercise for each would be slow in a large course.
            if each == files.reference_path.stem or b"reference" in sources.read(sources.spec_path):
                other = ExerciseFiles(course.root, each, sources)
                if other.reference_path == files.reference_path:
                    yield each, other.spec.all_names
