"""Joins a course, the sandbox and the judge.

The rest of the package is imported late, so that the fork server warms up meanwhile.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn, Self, TypeVar

from grader.errors import SandboxError, UsageError
from grader.model.environment import Environment
from grader.sandbox.launchers import Sandbox
from grader.sandbox.process import Interrupted

if TYPE_CHECKING:
    from grader.model.exercise import Exercise
    from grader.model.homework import Assignment
    from grader.report import Example, Hint, Isolation, Report, Trace, Tryout

T = TypeVar("T")

_ATTEMPTS = 3


def _require_text(source: object) -> None:
    if not isinstance(source, str | bytes):
        raise UsageError(f"source must be str or bytes, not {type(source).__name__}")


def _retried(work: Callable[[], T]) -> T:
    """A fault of the host is never the student's, so the work starts again."""
    for _ in range(_ATTEMPTS):
        try:
            return work()
        except (Interrupted, OSError) as error:  # such as running out of descriptors
            cause = error
    raise SandboxError(str(cause))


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
        from grader.model.homework import Assignment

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

    def grade(
        self,
        exercise_id: str | Assignment | None,
        source: str | bytes,
        lang: str = "en",
        staff: bool = False,
        filename: str | None = None,
        must_compile: bool = False,
    ) -> Report:
        """With `must_compile`, a syntax error anywhere rejects the whole file."""
        from grader import i18n
        from grader.grading.grade import grade, syntax_error
        from grader.report import make_report
        from grader.submission.source import read_source

        _require_text(source)

        def attempt() -> Report:
            exercise, text = self.exercise(exercise_id), read_source(source, filename)
            if must_compile and isinstance(text, str):
                text = syntax_error(exercise, self.sandbox, text) or text
            problem, checks, tasks = grade(exercise, self.sandbox, text, staff)
            return make_report(
                exercise.id,
                problem,
                checks,
                self.isolation,
                exercise.fingerprints,
                tasks,
                exercise.exercises[0].practice,
            )

        with i18n.language(lang):
            return _retried(attempt)

    def try_steps(
        self,
        exercise_id: str | Assignment | None,
        source: str | bytes,
        code: str,
        lang: str = "en",
        filename: str | None = None,
    ) -> Tryout:
        """Runs a student's own steps on their solution."""
        from grader import i18n
        from grader.grading import trying
        from grader.report import Tryout
        from grader.submission.source import read_source

        with i18n.language(lang):
            exercise = trying.exercise_for(self.exercise(exercise_id), code)
            text = read_source(source, filename)
            if not isinstance(text, str):
                return Tryout(text)
            return _retried(lambda: trying.try_steps(exercise, self.sandbox, text, code))

    def hint(
        self,
        exercise_id: str | Assignment | None,
        source: str | bytes,
        lang: str = "en",
        filename: str | None = None,
    ) -> Hint | None:
        """Searches for a small repair, which takes up to about two seconds."""
        from grader import i18n
        from grader.hints.hint import find_hint
        from grader.submission.source import read_source

        _require_text(source)

        def search() -> Hint | None:
            assignment, text = self.exercise(exercise_id), read_source(source, filename)
            return find_hint(assignment, self.sandbox, text) if isinstance(text, str) else None

        with i18n.language(lang):
            return _retried(search)

    def trace(
        self,
        exercise_id: str | Assignment | None,
        source: str | bytes,
        example: Example,
        filename: str | None = None,
    ) -> Trace | None:
        """The solution's way through an example of its report."""
        from grader.grading import tracing
        from grader.submission.source import read_source

        text = read_source(source, filename)
        if not isinstance(text, str):
            return None

        def follow() -> Trace | None:
            exercises = self.exercise(exercise_id).exercises
            traces = (tracing.trace(e, self.sandbox, text, example) for e in exercises)
            return next(filter(None, traces), None)

        return _retried(follow)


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
        source: str | bytes,
        lang: str = "en",
        *,
        staff: bool = False,
        filename: str | None = None,
    ) -> Report:
        """A report, whatever the submission does. Faults that are not its own are raised.

        A `filename` that ends in `.ipynb` says that the source is a notebook.
        """
        return self._engine.grade(exercise, source, lang, staff, filename=filename)

    def hint(
        self, exercise: str, source: str | bytes, lang: str = "en", *, filename: str | None = None
    ) -> Hint | None:
        """The lines to look at in a wrong solution, or None if no small edit makes it pass."""
        return self._engine.hint(exercise, source, lang, filename)

    def close(self) -> None:
        """Ends the sandbox's processes."""
        self._engine.close()
