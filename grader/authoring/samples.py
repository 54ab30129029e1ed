"""Sample submissions, and the verdicts declared for them in verdicts.yaml."""

from pathlib import Path
from typing import NamedTuple

from grader import grading
from grader.course.exercise import Exercise
from grader.course.scripts import read
from grader.course.spec import Strict
from grader.course.yaml_reader import Document
from grader.errors import CourseError
from grader.sandbox.launch import Launcher

_VERDICTS = ("failed", "error", "timeout", "memory", "not_run")


class Declared(Strict, frozen=True):
    """Checks that are not listed pass."""

    failed: tuple[str, ...] = ()
    error: tuple[str, ...] = ()
    timeout: tuple[str, ...] = ()
    memory: tuple[str, ...] = ()
    not_run: tuple[str, ...] = ()
    mistake: str | None = None
    rejected: str | None = None


class Sample(NamedTuple):
    path: Path
    declared: Declared | None


class CannotRun(Exception):
    """The sample needs an optional module that is not installed."""


def samples(course: Path, exercise: Exercise) -> list[Sample]:
    folder = course / "submissions" / exercise.id
    path = folder / "verdicts.yaml"
    declared = _read_verdicts(path, exercise) if path.exists() else {}
    return [Sample(each, declared.get(each.name)) for each in sorted(folder.glob("*.py"))]


def _read_verdicts(path: Path, exercise: Exercise) -> dict[str, Declared]:
    document = Document(path, read(path))
    if not isinstance(document.data, dict):
        raise CourseError.at(path, 1, "expected a mapping from file names to verdicts")
    declared = {}
    for name in document.data:
        declared[name] = each = document.convert(Declared, name)
        if not (path.parent / str(name)).is_file():
            raise document.fault((name,), f"there is no sample `{name}`")
        ids = [check for verdict in _VERDICTS for check in getattr(each, verdict)]
        if unknown := set(ids) - {check.id for check in exercise.checks}:
            raise document.fault((name,), f"there is no check `{min(unknown)}`")
        if each.rejected and (ids or each.mistake):
            raise document.fault((name,), "a rejected sample has no verdicts and no mistake")
        if len(set(ids)) < len(ids):
            raise document.fault((name,), "a check is listed twice")
    return declared


def surprises(exercise: Exercise, launcher: Launcher, sample: Sample) -> list[str]:
    """How a sample's grade differs from what is declared."""
    declared = sample.declared
    problem, checks = grading.grade(exercise, launcher, read(sample.path), staff=False)
    if (
        problem
        and problem.kind == "import"
        and any(m in problem.code for m in exercise.absent_modules)
    ):
        raise CannotRun(problem.message)
    if declared is None:
        return ["verdicts.yaml has no entry for it"]
    if problem and problem.kind != declared.rejected:
        return [f"it is rejected ({problem.kind}): {problem.message}"]
    if declared.rejected:
        return [] if problem else ["it is declared as rejected, but loads"]
    wanted = {check: verdict for verdict in _VERDICTS for check in getattr(declared, verdict)}
    found = [
        f"{check.id} is declared as {wanted.get(check.id, 'passed')}, but gets {check.verdict}"
        for check in checks
        if check.verdict != wanted.get(check.id, "passed")
    ]
    named = {check.mistake for check in checks if check.mistake}
    if named != {declared.mistake} - {None}:
        recognised = ", ".join(sorted(named)) or "none"
        found.append(
            f"the declared mistake is {declared.mistake or 'none'}, but it is {recognised}"
        )
    return found
