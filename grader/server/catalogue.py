"""The exercises on offer, each loaded before it gets a request."""

import os

from grader.engine import Engine
from grader.errors import CourseError
from grader.model.homework import Assignment
from grader.report import Fingerprints
from grader.server.errors import FaultyExercise, NotFound
from grader.server.reloading import Reloader, Uninstalled


class Catalogue:
    """The course's exercises as the server sees them.

    Work takes the version that `get` gave, so an edit meanwhile changes nothing for it.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.reloader = Reloader(engine)
        for each in self.all()[:1]:  # a server that cannot grade must not start
            engine.grade(each, "")

    def all(self) -> list[Assignment]:
        """The exercises that have a version without a fault."""
        return [each.good for each in self.reloader.entries.values() if each.good]

    @property
    def uninstalled(self) -> dict[str, Uninstalled]:
        """The exercises that lack modules."""
        entries = self.reloader.entries.items()
        return {name: each.uninstalled for name, each in entries if each.uninstalled}

    def faulty(self) -> list[str]:
        """The ids whose files are faulty now, whether or not an earlier version is served."""
        entries = self.reloader.entries.items()
        return [name for name, each in entries if each.fault is not None and not each.uninstalled]

    def get(self, exercise_id: str) -> Assignment:
        """The exercise with this id. One that is unknown, or was never sound, is refused."""
        if not (entry := self.reloader.entries.get(exercise_id)):
            raise NotFound("There is no such exercise. /v1/exercises lists them.")
        if entry.uninstalled:
            command = entry.uninstalled.command
            raise FaultyExercise(f"The server lacks modules that this exercise needs: {command}")
        if not entry.good:
            raise FaultyExercise("This exercise's files are faulty. The server's log says how.")
        return entry.good

    def reload(self, exercise_id: str) -> Assignment:
        """Reads the exercise's files again, and gives it as `sound` does."""
        tasks = (task.id for e in self.all() if e.id == exercise_id for task in e.exercises)
        if not self.reloader.catch_up(again=[exercise_id, *tasks]):
            raise CourseError("the course's files are still changing")
        return self.sound(exercise_id)

    def sound(self, exercise_id: str) -> Assignment:
        """The exercise, if that is what its files say now. Otherwise `CourseError` says why not."""
        entries = self.reloader.entries
        if not (entry := entries.get(exercise_id)):
            raise CourseError(f"the course no longer has `{exercise_id}`")
        tasks = entry.good.exercises if entry.good else ()
        for each in (entry, *(entries[task.id] for task in tasks if task.id in entries)):
            if each.fault is not None:
                raise CourseError(each.fault)
        return self.get(exercise_id)

    def without_paths(self, fault: CourseError) -> str:
        """The fault's text, with files named from the course's folder."""
        folder = str(self.engine.course.location)
        return str(fault).replace(folder + os.sep, "").replace(folder, ".")

    def holders(self, exercise_id: str) -> list[str]:
        """The ids of the homeworks that hold this exercise."""
        entries = self.reloader.entries.items()
        return [name for name, each in entries if exercise_id in each.members - {name}]

    def sharing_a_task(self, exercise: Assignment) -> list[str]:
        """The ids of all that has some of the same cases, its own too, whether served or not."""
        ids = {each.id for each in exercise.exercises}
        return [name for name, each in self.reloader.entries.items() if ids & each.members]

    def matching(self, exercise_id: str, wanted: Fingerprints) -> Assignment | None:
        """The wanted version, if this process has it, had it lately, or is about to load it."""

        def find() -> Assignment | None:
            known = [*self.all(), *(version for _until, version in self.reloader.retired)]
            return next((e for e in known if (e.id, e.fingerprints) == (exercise_id, wanted)), None)

        if not (found := find()):
            self.reloader.catch_up()
        return found or find()

    def offers(self, exercise_id: str) -> bool:
        """Whether the course has this exercise, even a faulty one."""
        return exercise_id in self.reloader.entries
