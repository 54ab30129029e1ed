"""The steps of `grader import`: read the tests, prove the exercises, write them, and say so."""

import ast
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from textwrap import indent

from grader.authoring.importing import doctests, io_files, notebooks, suites
from grader.authoring.importing.moved import (
    Files,
    LeftTest,
    MovedExercise,
    MovedHomework,
    Source,
    check_ids,
    exercise_files,
    homework_files,
    reference_file,
    share_references,
)
from grader.authoring.importing.proving import Prover
from grader.authoring.importing.teachers_code import parsed, read_text
from grader.authoring.scaffold import require_id, require_new, write_new
from grader.errors import UsageError
from grader.escaping import one_line, visible
from grader.sandbox.launchers import Sandbox

_TELLS_NOTHING = ("", "solution", "example", "exemplar", "main", "reference", "test", "tests")
_LONGEST_CAUSE = 600


def default_id(tests: Path, solution: Path | None) -> str:
    """From the name of the tests, or else of the solution, or else of a folder around them."""
    names = [re.sub(r"(?i)^tests?[_-]|[_-]tests?$", "", tests.stem), tests.parent.name]
    if solution:
        names.insert(0 if tests.is_dir() else 1, solution.stem)
    name = next((each for each in names if each.lower() not in _TELLS_NOTHING), "")
    chosen = re.sub(r"[^\w-]+", "_", name).strip("_")
    if not (chosen.isascii() and chosen[:1].isalpha()):
        raise UsageError("name the exercise with --id, in Latin letters")
    return chosen


def import_tests(source: Source, course: Path, public: str, sandbox: Sandbox) -> int:
    """Gives the exit status, which is 1 if a test is left."""
    require_id(source.id)
    require_new(course, {Path("cases", source.id): b""})
    if source.solution:
        parsed(source.solution)  # its faults are named before any test meets them
        require_new(course, {Path("reference", f"{source.id}.py"): read_text(source.solution)})
    moved = _read(source, sandbox)
    homework = moved if isinstance(moved, MovedHomework) else None
    exercises = moved.exercises if isinstance(moved, MovedHomework) else [moved]
    if homework:
        if any(each.id == homework.id for each in exercises):
            raise UsageError(f"a task is called {homework.id} too: choose another --id")
        share_references(homework)
    for each in exercises:
        require_id(each.id)
        require_new(course, {Path("cases", each.id): b"", **reference_file(each)})
    prover = Prover(sandbox, public, source.solution or source.tests, is_task=bool(homework))
    exercises = [*map(prover.proved, exercises)]
    left = [test for each in exercises for test in each.left] + (homework.left if homework else [])
    if not (exercises := [each for each in exercises if each.checks]):
        if not left:
            raise UsageError(f"found no tests in {source.tests}")
        print(*_left_lines(left), "No test moved, so nothing was written.", sep="\n")
        return 1
    files: Files = homework_files(replace(homework, exercises=exercises)) if homework else {}
    for each in exercises:
        files |= exercise_files(each)
    for path in write_new(course, files):
        print(f"Wrote {one_line(str(path))}")
    for each in exercises:
        print("", *map(one_line, _summary(each)), sep="\n")
    print("", *_left_lines(left), *_next_steps(moved.id, course), sep="\n")
    return int(any(not test.was_skipped for test in left))


def _read(source: Source, sandbox: Sandbox) -> MovedExercise | MovedHomework:
    tests, suffix = source.tests, source.tests.suffix.lower()
    if tests.is_dir():
        if not io_files.holds_python_tests(tests):
            return io_files.read(source, sandbox)
    elif suffix == ".ipynb":
        return notebooks.read(source)
    elif suffix != ".py" or _has_only_doctests(parsed(tests)):
        return doctests.read(source)
    moved = suites.read(source)
    for path in sorted(tests.glob("**/*test*.py")) if tests.is_dir() else [tests]:
        moved.left += doctests.beside_other_tests(path)
    return moved


def _has_only_doctests(module: ast.Module) -> bool:
    """A function such as `test` may only start the doctests, or be what they are about."""
    texts = (
        ast.unparse(node)
        for node in ast.walk(module)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test")
    )
    has_tests = any("assert" in text or not re.search(">>> |testmod", text) for text in texts)
    return not has_tests and ">>> " in ast.unparse(module)


def _summary(exercise: MovedExercise) -> Iterator[str]:
    checks, keys = exercise.checks, exercise.keys
    count = sum(len(check.cases) for check in checks)
    yield f"{exercise.id} has {_counted(len(checks), 'check')} with {_counted(count, 'case')}."
    public = []
    for check_id, check in zip(check_ids(checks), checks, strict=True):
        numbers = [str(at) for at, case in enumerate(check.cases, 1) if case["public"]]
        if len(numbers) == len(check.cases):
            public.append(check_id)
        elif numbers:
            public.append(f"{check_id} (case {', '.join(numbers)} of {len(check.cases)})")
    is_all = all(case["public"] for check in checks for case in check.cases)
    yield f"  Public cases, which students see: {'all' if is_all else ', '.join(public) or 'none'}."
    if keys.get("files"):
        yield f"  Public files, which students get: {', '.join(keys['files'])}."
    if keys.get("modules"):
        yield f"  More modules that students may import: {', '.join(keys['modules'])}."
    if limits := keys.get("limits"):
        yield f"  Limits, to suit the solution: {', '.join(f'{k}: {limits[k]}' for k in limits)}."
    yield from (f"  {note}" for note in exercise.notes)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _left_lines(left: list[LeftTest]) -> Iterator[str]:
    """Tests with one cause are named together."""
    for was_skipped, heading in ((True, "Skipped, as in the original"), (False, "Not moved")):
        by_cause: dict[str, list[LeftTest]] = {}
        for test in (each for each in left if each.was_skipped == was_skipped):
            by_cause.setdefault(test.cause, []).append(test)
        if by_cause:
            yield f"{heading}: {_counted(sum(map(len, by_cause.values())), 'test')}."
        for cause, tests in by_cause.items():
            yield from (one_line(f"  {test.place}: {test.name}") for test in tests)
            cut = cause[:_LONGEST_CAUSE] + "…" * (len(cause) > _LONGEST_CAUSE)
            yield indent(visible(cut), "      ") + "\n"


def _next_steps(assignment_id: str, course: Path) -> Iterator[str]:
    option = one_line(shlex.join(["--course", str(course)]))
    yield "The solution passes in the sandbox. Next, look for gaps, and grade a class:\n"
    yield f"    grader verify {assignment_id} {option}"
    yield f"    grader batch SUBMISSIONS --exercise {assignment_id} {option}"
