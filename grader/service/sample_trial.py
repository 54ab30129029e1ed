"""Grades the course's right samples on a version, before it may grade anyone's work.

Files can be valid and yet wrong, as a half-written reference is.
"""

from collections.abc import Collection

from grader.course import Course, cache
from grader.course.author_code import read
from grader.course.samples import lacks_optional_module, right_samples, samples
from grader.engine import Engine
from grader.errors import CourseError
from grader.model.exercise import Exercise
from grader.model.homework import Assignment, Task


class SampleFails(CourseError):
    """A right sample does not pass. A busy machine may be to blame, so it is worth another try."""


def try_samples(
    engine: Engine, course: Course, exercise: Exercise, holders: Collection[str], is_edit: bool
) -> None:
    """Its own samples must pass, and so must those of the homeworks that hold it.

    A start trusts what an earlier one has shown, since the samples may take seconds.
    """
    right = [
        (owner, path.name, read(path))
        for owner in (exercise.id, *holders)
        for path in right_samples(course.root, owner)
    ]
    key = cache.key_of("samples", exercise.fingerprints, engine.isolation, right)
    if not right or (not is_edit and cache.get(key)):
        return
    as_task = Task(exercise, 1).exercise
    for owner, name, content in right:
        is_own = owner == exercise.id
        report = engine.grade(exercise if is_own else as_task, content, filename=name)
        problem = report.problem
        predates_task = not is_own and problem and problem.kind == "missing_function"
        if predates_task or lacks_optional_module(exercise, problem):
            continue
        if failed := [each.id for each in report.checks if each.verdict != "passed"]:
            how = problem.message if problem else f"it fails {', '.join(failed)}"
            cause = f"this right sample does not pass `{exercise.id}`: {how}"
            raise SampleFails.at(course.root / "submissions" / owner / name, None, cause)
    cache.put(key, b"passed")


def require_declared_checks(course: Course, before: Assignment, after: Assignment) -> None:
    """Right samples pass a file that was cut short too. The wrong ones name what it has lost."""
    if {each.id for each in before.checks} - {each.id for each in after.checks}:
        samples(course.root, after)
