"""YAML and a reference in, a validated Exercise out."""

import os
from pathlib import Path

from grader.course.builder import Builder
from grader.course.exercise import Exercise, Text
from grader.errors import CourseError, UsageError
from grader.i18n import _

DEFAULT_SEED = "public"
_DEFAULT_EXERCISE = "pick_profile"


def _bundled_course() -> Path:
    package = Path(__file__).resolve().parent.parent
    return package / "bundled" if (package / "bundled").is_dir() else package.parent


def seed_in_use(given: str | None) -> str:
    return DEFAULT_SEED if given in (None, "") else str(given)


def authors_course(given: str | None) -> str | None:
    """An author's tools take the current folder, if it is a course and none is named."""
    return "." if given is None and any(Path().glob("cases/*/exercise.yaml")) else given


class Course:
    def __init__(self, root: str | os.PathLike[str] | None = None) -> None:
        self.root = _bundled_course() if root is None else Path(root).resolve()
        if not self.ids():
            raise CourseError.at(self.root, None, "not a course: it has no cases/*/exercise.yaml")

    def ids(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob("cases/*/exercise.yaml"))

    def default(self) -> str | None:
        ids = self.ids()
        if len(ids) == 1:
            return ids[0]
        return _DEFAULT_EXERCISE if _DEFAULT_EXERCISE in ids else None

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

    def title(self, exercise_id: str) -> Text:
        """Runs none of the exercise's code."""
        return Builder(self.root, exercise_id).spec.title or exercise_id

    def load(self, exercise_id: str | None, seed: str = DEFAULT_SEED) -> Exercise:
        return Builder(self.root, self.choose(exercise_id)).build(seed)
