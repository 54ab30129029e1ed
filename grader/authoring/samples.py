"""Sample submissions, and the verdicts declared for them in verdicts.yaml."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from grader.authoring.verification import Result
from grader.course import DEFAULT_SEED
from grader.course.author_code import read
from grader.course.spec import Strict, as_tuple
from grader.course.yaml_reader import Document
from grader.engine import Engine
from grader.errors import CourseError
from grader.homework_grading import grade_assignment
from grader.model.homework import Assignment
from grader.sandbox.launchers import Sandbox

_VERDICTS = ("failed", "error", "timeout", "memory", "not_run")


class Declared(Strict, frozen=True):
    """Checks that are not listed pass."""

    failed: tuple[str, ...] = ()
    error: tuple[str, ...] = ()
    timeout: tuple[str, ...] = ()
    memory: tuple[str, ...] = ()
    not_run: tuple[str, ...] = ()
    mistake: str | tuple[str, ...] | None = None
    rejected: str | None = None


class Sample(NamedTuple):
    """A sample's file, and what is declared for it, if anything is."""

    path: Path
    declared: Declared | None


class CannotRun(Exception):
    """The sample needs an optional module that is not installed."""


def samples(course: Path, exercise: Assignment) -> list[Sample]:
    """The samples of an exercise or a homework, in the order of their names."""
    folder = course / "submissions" / exercise.id
    path = folder / "verdicts.yaml"
    declared = _read_verdicts(path, exercise) if path.exists() else {}
    files = sorted([*folder.glob("*.py"), *folder.glob("*.ipynb")])
    return [Sample(each, declared.get(each.name)) for each in files]


def _read_verdicts(path: Path, exercise: Assignment) -> dict[str, Declared]:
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


def samples_get_verdicts(
    engine: Engine, assignment: Assignment, each: Callable[..., Iterable[list[str]]] = map
) -> Result:
    """Grades every sample of an exercise or a homework. `each` works like `map`."""
    if engine.has_private_seed:  # verdicts are declared for the default one
        assignment = engine.course.load(assignment.id, DEFAULT_SEED, engine.sandbox)
    every, skipped = samples(engine.course.root, assignment), []

    def problems_of(sample: Sample) -> list[str]:
        try:
            return [f"{sample.path}: {s}" for s in surprises(assignment, engine.sandbox, sample)]
        except CannotRun:
            skipped.append(sample)
            return []

    problems = [problem for found in each(problems_of, every) for problem in found]
    absent = f"; {len(skipped)} need {', '.join(assignment.absent_modules)}" if skipped else ""
    counts = f"{len(every) - len(skipped)} run{absent}"
    return Result(f"Sample submissions get their declared verdicts: {counts}", problems)


def surprises(exercise: Assignment, sandbox: Sandbox, sample: Sample) -> list[str]:
    """How a sample's grade differs from what is declared."""
    declared = sample.declared
    problem, checks, _tasks = grade_assignment(
        exercise, sandbox, read(sample.path), staff=False, filename=sample.path.name
    )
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
    if named != set(as_tuple(declared.mistake)):
        recognised = ", ".join(sorted(named)) or "none"
        expected = ", ".join(as_tuple(declared.mistake)) or "none"
        found.append(f"the declared mistake is {expected}, but it is {recognised}")
    return found
