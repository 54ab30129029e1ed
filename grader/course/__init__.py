"""YAML and a reference in, a validated exercise or homework out.

Whatever reads YAML or builds is imported late, since a cached exercise needs none of it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from grader.course import cache
from grader.course.format.sources import is_practice, read
from grader.errors import CourseError, UsageError
from grader.i18n import _
from grader.model.exercise import Assignment, Exercise, Text
from grader.sandbox.launchers import Sandbox

if TYPE_CHECKING:
    from grader.course.format.exercise_files import ExerciseFiles, HomeworkFile

DEFAULT_SEED = "public"


def _bundled_course() -> Path:
    package = Path(__file__).resolve().parent.parent
    return package / "bundled" if (package / "bundled").is_dir() else package.parent


def seed_in_use(given: str | None) -> str:
    """The given seed, or the public one."""
    return DEFAULT_SEED if given in (None, "") else str(given)


def authors_course(given: str | None) -> str | None:
    """An author's tools take the current folder, if it is a course and none is named."""
    return "." if given is None and any(Path().glob("cases/*/exercise.yaml")) else given


def _named_default(path: Path) -> str:
    content = read(path)
    key = cache.key_of("default", content)
    if (named := cache.get(key)) is None:
        from grader.course.format.spec import CourseSpec
        from grader.course.format.yaml_dialect import Document

        named = (Document(path, content).convert(CourseSpec).default or "").encode()
        cache.put(key, named)
    return named.decode()


class Course:
    """A folder of exercises. Without one, it is the course that comes with the grader."""

    def __init__(self, root: str | os.PathLike[str] | None = None) -> None:
        self.location = _bundled_course() if root is None else Path(root).absolute()
        self.root = self.location.resolve()  # where that leads now, if it is a link
        if not self.exercise_ids():
            raise CourseError.at(self.root, None, "not a course: it has no cases/*/exercise.yaml")

    def ids(self) -> list[str]:
        """The ids of its exercises and homeworks."""
        homeworks = (path.parent.name for path in self.root.glob("cases/*/homework.yaml"))
        return sorted({*self.exercise_ids(), *homeworks})

    def exercise_ids(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob("cases/*/exercise.yaml"))

    def default(self) -> str | None:
        """The exercise that a command takes when none is named."""
        ids = self.exercise_ids()
        if len(ids) == 1 and not (self.root / "cases" / "course.yaml").is_file():
            return ids[0]
        # A course that began as a copy of the bundled one keeps that one's default.
        paths = (root / "cases" / "course.yaml" for root in (self.root, _bundled_course()))
        path = next((path for path in paths if path.is_file()), None)
        named = path and _named_default(path)
        return named if named in self.ids() else ids[0] if len(ids) == 1 else None

    def choose(self, exercise_id: str | None) -> str:
        """The given id if the course has it, and for None the default one."""
        ids = self.ids()
        exercise_id = self.default() if exercise_id is None else exercise_id
        if exercise_id is None:
            message = _("Choose an exercise with --exercise: {ids}.")
        elif exercise_id not in ids:
            message = _("There is no exercise {id!r}. The course has: {ids}.")
        else:
            return exercise_id
        raise UsageError(message.format(id=exercise_id, ids=", ".join(ids)))

    def named_by(self, file: str, content: bytes = b"") -> str | None:
        """The id that `grader start` leaves in a file's name, or in a notebook's last cell."""
        in_cell = re.findall(rb"""check_notebook\(\\?["']([\w.-]{1,100})""", content)
        ids = self.ids()
        return next((n for n in (Path(file).stem, *map(bytes.decode, in_cell)) if n in ids), None)

    def homework(self, assignment_id: str) -> HomeworkFile | None:
        """The homework of this id, unless the id is an exercise's. Runs no exercise's code."""
        if not (self.root / "cases" / assignment_id / "homework.yaml").is_file():
            return None
        from grader.course.format.exercise_files import HomeworkFile

        return HomeworkFile(self.root, assignment_id, self.exercise_ids())

    def members(self, assignment_id: str) -> list[str]:
        """The ids of a homework's exercises, or an exercise's own."""
        homework = self.homework(assignment_id)
        return list(homework.points) if homework else [assignment_id]

    def title(self, exercise_id: str) -> Text:
        """Runs none of the exercise's code."""
        file = self.homework(exercise_id) or self._read(exercise_id)
        return file.spec.title or exercise_id

    def missing_modules(self, exercise_id: str) -> list[str]:
        """What must be installed before the exercise can load. Runs none of its code."""
        every = map(self._read, self.members(exercise_id))
        return list(dict.fromkeys(name for files in every for name in files.missing_modules))

    def files(self, exercise_id: str | None) -> ExerciseFiles:
        """The files of an exercise that can run here. For any other, raises `NotInstalled`."""
        files = self._read(self.choose(exercise_id))
        files.require_modules()
        return files

    def _read(self, exercise_id: str) -> ExerciseFiles:
        from grader.course.format.exercise_files import ExerciseFiles

        return ExerciseFiles(self.root, exercise_id)

    def load(
        self, exercise_id: str | None, seed: str = DEFAULT_SEED, sandbox: Sandbox | None = None
    ) -> Assignment:
        """Reads an exercise or a homework. With no sandbox, a reference gets an interpreter."""
        used = sandbox or Sandbox("process", works_ahead=False)
        return self.assemble(exercise_id, lambda each: self.load_cached(each, seed, used))

    def assemble(self, assignment_id: str | None, load: Callable[[str], Exercise]) -> Assignment:
        """What an id names, made of the exercises that `load` gives."""
        chosen = self.choose(assignment_id)
        homework = self.homework(chosen)
        return homework.build(load) if homework else load(chosen)

    def load_cached(self, exercise_id: str, seed: str, sandbox: Sandbox) -> Exercise:
        """One exercise. What an earlier start has built is not built again."""
        if not is_practice(self.root):
            return cache.load(self.root, exercise_id, seed, sandbox)
        from grader.course.practice import load_practice

        return load_practice(self.files(exercise_id))
