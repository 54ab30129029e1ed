"""Joins a course, the sandbox and the judge.

The rest of the package is imported late, so that the fork server warms up meanwhile.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, NoReturn, Self, TypeVar

from grader import i18n
from grader.errors import CourseError, SandboxError, UsageError
from grader.model.environment import Environment
from grader.sandbox.launchers import Sandbox
from grader.sandbox.process import Interrupted

if TYPE_CHECKING:
    from grader.assistance import Hint, Trace, Tryout
    from grader.model.exercise import Assignment, Exercise
    from grader.report import Example, Isolation, Problem, Report
    from grader.submission.source import HandIn

T = TypeVar("T")

_ATTEMPTS = 3


class Engine:
    """What the front ends use. `Grader` is its public face."""

    def __init__(
        self,
        course: str | os.PathLike[str] | None = None,
        seed: str | None = None,
        isolation: Isolation = "kernel",
    ) -> None:
        if isolation not in ("kernel", "process"):
            raise UsageError(f"unknown isolation {isolation!r}: choose kernel or process")
        self.isolation = isolation
        self._loading: dict[int, threading.Lock] = {}
        self._exercises: dict[str, Exercise] = {}
        self._assignments: dict[str | None, Assignment] = {}
        self._samples: dict[str, list[str]] = {}
        self.sandbox = Sandbox(isolation)
        self.sandbox.prepare(Environment())
        try:
            from grader.course import DEFAULT_SEED, Course, seed_in_use

            self.course = Course(course)
        except BaseException:
            self.close()
            raise
        self.seed = seed_in_use(seed)
        self.has_private_seed = self.seed != DEFAULT_SEED

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the sandbox's processes."""
        self.sandbox.close()

    def _loading_lock(self) -> threading.Lock:
        """One for each process, since a fork may copy a lock while another thread holds it."""
        return self._loading.setdefault(os.getpid(), threading.Lock())

    def exercise(self, exercise_id: str | Assignment | None) -> Assignment:
        """An exercise or a homework, read once and kept. None means the course's default.

        One that the caller has loaded stands for itself, here and in the other methods.
        """
        from grader.model.exercise import Assignment

        if isinstance(exercise_id, Assignment):
            return exercise_id
        if found := self._assignments.get(exercise_id):
            return found
        with self._loading_lock():
            chosen = self.course.choose(exercise_id)
            found = self._assignments.get(chosen) or self.course.assemble(chosen, self._kept)
            self._assignments[exercise_id] = self._assignments[chosen] = found
            return found

    def _kept(self, exercise_id: str) -> Exercise:
        if exercise_id not in self._exercises:
            loaded = self.course.load_cached(exercise_id, self.seed, self.sandbox)
            self.sandbox.prepare(loaded.environment)
            self._exercises[exercise_id] = loaded
        return self._exercises[exercise_id]

    def _run(
        self,
        exercise_id: str | Assignment | None,
        source: HandIn | Problem,
        lang: str,
        filename: str | None,
        work: Callable[[Assignment, str | Problem], T],
    ) -> T:
        """Gives the work its exercise, and the file's code or why it cannot be read.

        A fault of the host is never the student's, so the work then starts again.
        """
        from grader.model.exercise import questions_of
        from grader.report import Problem
        from grader.submission.source import read_source

        if not isinstance(source, Problem):
            _check_hand_in(source)
        with i18n.language(lang):
            for _ in range(_ATTEMPTS):
                try:
                    assignment = self.exercise(exercise_id)
                    code = source if isinstance(source, Problem) else read_source(source, filename)
                    if questions_of(assignment) and isinstance(code, str):
                        code = self._mended(assignment, code)
                    return work(assignment, code)
                except (Interrupted, OSError) as error:  # such as running out of descriptors
                    cause = error
        raise SandboxError(str(cause))

    def _mended(self, assignment: Assignment, code: str) -> str:
        """Quotes in an answer's prose must not spoil a task. Code that compiles stays as it is."""
        from grader.grading.grade import syntax_error
        from grader.model.exercise import questions_of
        from grader.submission.answers import with_answers_closed

        closed = with_answers_closed(code, (each.id for each in questions_of(assignment)))
        return closed if closed != code and syntax_error(assignment, self.sandbox, code) else code

    def grade(
        self,
        exercise_id: str | Assignment | None,
        source: HandIn | Problem,
        lang: str = "en",
        staff: bool = False,
        filename: str | None = None,
        must_compile: bool = False,
    ) -> Report:
        """With `must_compile`, a syntax error anywhere rejects the whole file."""
        from grader.grading.grade import grade, syntax_error
        from grader.model.exercise import reported_questions
        from grader.report import make_report

        def work(assignment: Assignment, code: str | Problem) -> Report:
            if must_compile and isinstance(code, str):
                code = syntax_error(assignment, self.sandbox, code) or code
            problem, checks, tasks, files, attempted = grade(assignment, self.sandbox, code, staff)
            return make_report(
                assignment.id,
                problem,
                checks,
                self.isolation,
                assignment.fingerprints,
                tasks,
                assignment.exercises[0].practice,
                files,
                attempted,
                reported_questions(assignment),
            )

        return self._run(exercise_id, source, lang, filename, work)

    def try_steps(
        self,
        exercise_id: str | Assignment | None,
        source: HandIn,
        steps: str,
        lang: str = "en",
        filename: str | None = None,
    ) -> Tryout:
        """Runs a student's own steps on their solution."""
        from grader.assistance import Tryout
        from grader.grading import trying

        def work(assignment: Assignment, code: str | Problem) -> Tryout:
            exercise = trying.exercise_for(assignment, steps)
            if not isinstance(code, str):
                return Tryout(code)
            return trying.try_steps(exercise, self.sandbox, code, steps)

        return self._run(exercise_id, source, lang, filename, work)

    def hint(
        self,
        exercise_id: str | Assignment | None,
        source: HandIn,
        lang: str = "en",
        filename: str | None = None,
        solved: Sequence[str] = (),
    ) -> Hint | None:
        """Searches for a small repair, which takes up to about two seconds.

        It learns from the samples that are not declared wrong, and from the first `MOST_SOLVED` of
        `solved`, which has the code of other hand-ins that passed.
        """
        from grader.assistance import MOST_SOLVED
        from grader.hints.hint import find_hint

        def work(assignment: Assignment, code: str | Problem) -> Hint | None:
            def right_code(task: Exercise) -> list[str]:
                samples = [*self._samples_of(assignment.id), *self._samples_of(task.id)]
                return [*samples, *solved[:MOST_SOLVED]]

            if not isinstance(code, str):
                return None
            return find_hint(assignment, self.sandbox, code, right_code)

        return self._run(exercise_id, source, lang, filename, work)

    def _samples_of(self, assignment_id: str) -> list[str]:
        """The code of the samples that are not declared wrong, read once and kept."""
        from grader.assistance import MOST_SOLVED
        from grader.course.format.samples import right_samples, source_of

        if assignment_id not in self._samples:
            codes = []
            with suppress(CourseError):  # `verify` tells the author, and a hint needs no samples
                paths = right_samples(self.course.root, assignment_id, or_undeclared=True)
                codes = [source_of(path) for path in paths[:MOST_SOLVED]]
            self._samples[assignment_id] = [code for code in codes if isinstance(code, str)]
        return self._samples[assignment_id]

    def trace(
        self,
        exercise_id: str | Assignment | None,
        source: HandIn,
        example: Example,
        filename: str | None = None,
    ) -> Trace | None:
        """The solution's way through an example of its report, in the current language."""
        from grader.grading import trying

        def work(assignment: Assignment, code: str | Problem) -> Trace | None:
            if not isinstance(code, str):
                return None
            traces = (trying.trace(e, self.sandbox, code, example) for e in assignment.exercises)
            return next(filter(None, traces), None)

        return self._run(exercise_id, source, i18n.current_language(), filename, work)


def _check_hand_in(source: object) -> None:
    if isinstance(source, Mapping):
        if not all(isinstance(p, str) and isinstance(c, str | bytes) for p, c in source.items()):
            raise UsageError("several files must be a mapping from str paths to str or bytes")
    elif not isinstance(source, str | bytes):
        kind = type(source).__name__
        raise UsageError(f"source must be str or bytes, or a mapping of files, not {kind}")


class Grader:
    """Grades submissions to one course. It stays warm, and is safe to share between threads."""

    def __init__(
        self,
        course: str | os.PathLike[str] | None = None,
        seed: str | None = None,
        isolation: Isolation = "kernel",
    ) -> None:
        self._engine = Engine(course, seed, isolation)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise UsageError("a Grader cannot be sent to another process: make one there")

    def grade(
        self,
        exercise: str,
        source: HandIn,
        lang: str = "en",
        *,
        staff: bool = False,
        filename: str | None = None,
    ) -> Report:
        """A report, whatever the submission does. Faults that are not its own are raised.

        Several files are a mapping from their relative paths to their content. A `filename` that
        ends in `.ipynb` or `.zip` says that the source is a notebook or a zip.
        """
        return self._engine.grade(exercise, source, lang, staff, filename=filename)

    def hint(
        self,
        exercise: str,
        source: HandIn,
        lang: str = "en",
        *,
        filename: str | None = None,
        solved: Iterable[HandIn] = (),
    ) -> Hint | None:
        """The lines to look at in a wrong solution, or None if no small repair makes it pass.

        `solved` has other hand-ins that passed, from which a repair may borrow. A notebook among
        them is a mapping from its name to its content.
        """
        from grader.assistance import MOST_SOLVED
        from grader.submission.source import read_source

        if isinstance(solved, str | bytes | Mapping) or not isinstance(solved, Iterable):
            raise UsageError(f"solved must be a list of hand-ins, not {type(solved).__name__}")
        codes = []
        for each in islice(solved, MOST_SOLVED):
            _check_hand_in(each)
            if isinstance(code := read_source(each), str):
                codes.append(code)
        return self._engine.hint(exercise, source, lang, filename, codes)

    def close(self) -> None:
        """Ends the sandbox's processes."""
        self._engine.close()
