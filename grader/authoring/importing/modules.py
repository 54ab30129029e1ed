"""Gives an imported exercise the modules that its code imports."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from grader.authoring.importing.moved import MovedExercise
from grader.authoring.importing.texts import read_text
from grader.course.format.exercise_files import is_installed
from grader.model.environment import COMMON, DEFAULT_MODULES, FOR_FILES
from grader.submission.statements import as_imported, bound_by, statements

_OF_OWN_TESTS = {"doctest", "pytest", "unittest"}  # a solution is loaded without those tests


def add_modules(exercise: MovedExercise, solution: Path | None) -> None:
    """Lists installed ones in `modules`, and copies those beside the solution into `files`."""
    keys = exercise.keys
    parts = [keys, *(part for check in exercise.checks for part in (check.keys, *check.cases))]
    steps = {part.get(key, "") for part in parts for key in ("given", "setup", "run")}
    graded = {*keys.get("names", ()), *(part["function"] for part in parts if "function" in part)}
    of_solution = imported_packages(exercise.reference, is_program=not graded) - _OF_OWN_TESTS
    of_steps = {name for code in steps for name in imported_packages(code)}
    pending, seen = sorted(of_solution | of_steps), {solution.stem if solution else ""}
    for name in pending:
        for file, code in _beside(solution, name) if solution and name not in seen else ():
            if name not in of_solution and graded & _defined(code):
                continue  # it may be a copy of the solution, and `files` are public
            _add_file(exercise, file, code)
            of_solution |= (inner := imported_packages(code))
            pending += sorted(inner)
        seen.add(name)
    wanted = (of_solution - DEFAULT_MODULES) | (of_steps - COMMON)
    if any("files" in part for part in parts):
        wanted -= FOR_FILES | DEFAULT_MODULES
    wanted -= {Path(file).parts[0].removesuffix(".py") for file in exercise.files}
    if modules := sorted({*keys.get("modules", ()), *filter(is_installed, wanted)}):
        keys["modules"] = modules


def imported_packages(code: str, is_program: bool = False) -> set[str]:
    """The top-level packages. Only a program runs what is under its main guard."""
    body, names = [], []
    with suppress(SyntaxError):  # which the proof reports
        body = ast.parse(code).body
    for statement in body if is_program else as_imported(body):
        for node in ast.walk(statement):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    return {name.partition(".")[0] for name in names}


def _defined(code: str) -> set[str]:
    with suppress(SyntaxError):
        return bound_by(each for each in statements(ast.parse(code).body) if not each.module)
    return set()


def _beside(solution: Path, name: str) -> Iterator[tuple[str, str]]:
    """The files of a module or a package in the solution's folder, with their code."""
    folder = solution.parent
    paths = [folder / f"{name}.py"]
    if (folder / name / "__init__.py").is_file() or not is_installed(name):
        paths += sorted(folder.glob(f"{name}/**/[!.]*.py"))
    for path in filter(Path.is_file, paths):
        yield path.relative_to(folder).as_posix(), read_text(path)


def _add_file(exercise: MovedExercise, name: str, code: str) -> None:
    exercise.keys["files"] = list(dict.fromkeys([*exercise.keys.get("files", ()), name]))
    exercise.files.setdefault(name, code)
