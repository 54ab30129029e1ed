"""Joins a course, the sandbox and the judge.

The rest of the package is imported late, so that the fork server warms up meanwhile.
"""

from __future__ import annotations

import math
import os
import threading
from typing import TYPE_CHECKING, Self

from grader.errors import SandboxError, UsageError
from grader.sandbox.launch import Forker, Hurried, Interrupted, Launcher, Profile, Spawner

if TYPE_CHECKING:
    from grader.course.exercise import Exercise
    from grader.report import Isolation, Report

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
        self._lock = threading.Lock()
        self._loading = threading.Lock()
        self._launchers: dict[Profile, Launcher] = {}
        self._exercises: dict[str | None, Exercise] = {}
        self._closed = False
        self._launcher(Profile())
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
        with self._lock:
            self._closed = True
            while self._launchers:
                self._launchers.popitem()[1].close()

    def _launcher(self, profile: Profile) -> Launcher:
        with self._lock:
            if self._closed:
                raise UsageError("the grader is closed")
            if profile not in self._launchers:
                kind = Forker if self.isolation == "kernel" else Spawner
                self._launchers[profile] = kind(profile)
            return self._launchers[profile]

    def launcher(self, exercise: Exercise) -> Launcher:
        return self._launcher(Profile(exercise.modules, exercise.limits))

    def exercise(self, exercise_id: str | None) -> Exercise:
        """Read once and kept. None means the course's default exercise."""
        if exercise_id not in self._exercises:
            with self._loading:
                chosen = self.course.choose(exercise_id)
                if chosen not in self._exercises:
                    self._exercises[chosen] = self.course.load(chosen, self.seed)
                self._exercises[exercise_id] = self._exercises[chosen]
        return self._exercises[exercise_id]

    def reload(self, exercise_id: str) -> Exercise:
        """Reads the files again. If they are faulty now, the exercise stays as it was."""
        with self._loading:
            self._exercises[exercise_id] = self.course.load(exercise_id, self.seed)
            self._exercises.pop(None, None)
            return self._exercises[exercise_id]

    def grade(
        self,
        exercise_id: str | None,
        source: str | bytes,
        lang: str = "en",
        staff: bool = False,
        within: float = math.inf,
    ) -> Report:
        """Raises `Overdue` if it takes more than `within` seconds."""
        from grader import grading, i18n
        from grader.report import make_report

        if not isinstance(source, str | bytes):
            raise UsageError(f"source must be str or bytes, not {type(source).__name__}")
        with i18n.language(lang):
            exercise = self.exercise(exercise_id)
            launcher = Hurried(self.launcher(exercise), within)
            for _ in range(_ATTEMPTS):
                try:
                    problem, checks = grading.grade(exercise, launcher, source, staff)
                except Interrupted as error:
                    cause = error
                else:
                    return make_report(
                        exercise.id, problem, checks, self.isolation, exercise.fingerprints
                    )
        raise SandboxError(str(cause))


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

    def grade(
        self, exercise: str, source: str | bytes, lang: str = "en", *, staff: bool = False
    ) -> Report:
        """A report, whatever the submission does. Faults that are not its own are raised."""
        return self._engine.grade(exercise, source, lang, staff)

    def close(self) -> None:
        """Ends the sandbox's processes."""
        self._engine.close()
