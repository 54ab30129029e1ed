"""Finds the solution among a student's files, and never chooses in silence."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from grader.classroom.inbox.download import Entry, UnreadableZip, unpacked
from grader.classroom.inbox.roster import Wanted, submitted_name
from grader.escaping import one_line
from grader.feedback.errors import may_be_own_file
from grader.i18n import _
from grader.model.environment import DEFAULT_MODULES, Environment
from grader.model.exercise import Exercise
from grader.report import Problem
from grader.submission.notebook import CellStatement, is_sliced, locate, read_notebook, runs_as_main
from grader.submission.slicing import needed_code
from grader.submission.source import read_source
from grader.submission.statements import dependencies, statements

# MERGED: Tells whether a solution depends on another of the student's files.
#
# The source is read, since a report says nothing of an import that only a hidden case reaches.


class Import(NamedTuple):
    """An imported package, and the line that asks for it. A relative one begins with a dot."""

    module: str
    line: int
    cell: int | None = None  # in a notebook, the cell within which the line is counted


def module_names(files: list[Entry]) -> frozenset[str]:
    """The names under which these files, or their folders, could be imported."""
    parts = {part for entry in files if entry.suffix == ".py" for part in entry.parts}
    return frozenset(submitted_name(part) for part in parts)


def needed_import(
    exercise: Exercise, content: bytes, sent: frozenset[str], problem: Problem | None
) -> Import | None:
    """The first import of the student's own that was refused, or that the graded code reaches.

    A module is their own if it is among those `sent`, or is no library that we know of.
    """
    source = read_source(content)
    if isinstance(source, Problem) or "import" not in source:
        return None
    allowed = DEFAULT_MODULES | {module.partition(".")[0] for module in exercise.modules}
    try:
        with warnings.catch_warnings(action="ignore"):
            if is_sliced(source, exercise.environment):
                book = read_notebook(source, runs_as_main(source, exercise.environment))
                tree = needed_code(book, exercise.environment.names)
            else:
                tree = ast.parse(source)
        foreign = (each for each in _imports(tree) if each.module not in allowed)
        own = [each for each in foreign if each.module in sent or may_be_own_file(each.module)]
        lines = _reached_imports(tree, exercise.environment.names) if own else set()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    refused = (problem.cell, problem.line) if problem and problem.kind == "import" else None
    for each in own:
        cell, line = locate(source, each.line)
        if each.line in lines or (cell, line) == refused:
            return Import(each.module, line, cell)
    return None


def _reached_imports(tree: ast.Module, names: tuple[str, ...]) -> set[int]:
    if not names:  # all of a program runs
        return {found.line for found in _imports(tree)}
    every = statements(tree.body)
    live = dependencies(every).reached_from(names)
    return {found.line for each in every if each.binds & live for found in _imports(each.node)}


def _imports(tree: ast.AST) -> Iterator[Import]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            dots = "." * getattr(node, "level", 0)
            for alias in node.names:
                module = getattr(node, "module", None) or alias.name
                yield Import(dots + module.partition(".")[0], node.lineno)


# MERGED: Tells several versions of one piece of work from files that really differ.
#
# A second download, an exported script or the untouched starter adds nothing to a notebook.

Work = tuple[str | None, ...]  # for each task, the code that would run, or None if it is not begun


def work_in(entry: Entry, tasks: tuple[Environment, ...]) -> Work:
    """What a file holds for each task, whatever its comments, demonstrations and outputs are."""
    source = read_source(entry.source())
    if not (isinstance(source, str) and tasks):
        return (entry.path,) * len(tasks)
    with warnings.catch_warnings(action="ignore"):
        statements = read_notebook(source, runs_as_main(source, tasks[0]))
    return tuple(_work(source, statements, task) for task in tasks)


def fullest(files: dict[Entry, Work], tasks: tuple[Environment, ...]) -> Entry | None:
    """A file that holds all the work of the others, and is graded by that work alone."""
    begun = [set(versions) - {None} for versions in zip(*files.values(), strict=True)]
    for entry in sorted(files, key=lambda each: each.suffix != ".ipynb"):
        script = entry.source().decode(errors="replace")
        if all(is_sliced(script, task) for task in tasks) and all(
            every <= {own} for every, own in zip(begun, files[entry], strict=True)
        ):
            return entry
    return None


def _work(source: str, statements: list[CellStatement], task: Environment) -> str | None:
    try:
        tree = needed_code(statements, task.names)
        graded = [node for node in tree.body if getattr(node, "name", None) in task.names]
        if not tree.body or (graded and all(map(_is_blank, graded))):
            return None
        return ast.dump(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return source


def _is_blank(node: ast.stmt) -> bool:
    """Whether this is only what a starter has."""
    match node:
        case ast.FunctionDef(body=body) | ast.ClassDef(body=body):
            return all(map(_is_blank, body))
        case ast.Raise(ast.Name(name) | ast.Call(ast.Name(name))):
            return name == "NotImplementedError"
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
    return False


_MOST_NAMED = 10
_MAY_HOLD_CODE = (".py", ".pyw", ".ipynb", ".rar", ".7z", ".tar", ".gz", ".tgz")
_TESTS = re.compile(r"(^|_)(tests?|conftest|__init__)[_.]", re.IGNORECASE)
_CHECKPOINT = re.compile(r"-checkpoint\.(ipynb|py)$")  # sent without its folder
_DOCUMENT = re.compile(rb'\{(\\rtf|\s*"(cells|metadata|nbformat)"\s*:)')  # RTF, or a notebook


class Pick(NamedTuple):
    """The file to grade, or why there is none."""

    chosen: Entry | Problem
    note: str = ""
    own_modules: frozenset[str] = frozenset()  # the student's other code, by its import names


def pick(files: list[Entry], wanted: Wanted) -> Pick:
    """Chooses among one student's files. Zips are opened if no other file is the solution."""
    files = [entry.opened() for entry in files]
    solutions = _solutions(files, wanted)
    if not solutions and any(entry.suffix == ".zip" for entry in files):
        try:
            files = unpacked(files)
        except UnreadableZip as error:
            return Pick(Problem("no_file", str(error)))
        solutions = _solutions(files, wanted)
    python = [entry for entry in files if entry.is_code]
    if not solutions:  # grading the only suspect tells the student what is wrong with it
        unreadable = [e for e in python if _fault(e)]
        code = [entry for entry in files if entry.suffix in _MAY_HOLD_CODE]
        solutions = unreadable[:1] or (python if len(code) == 1 else [])
    if len(solutions) == 1:
        (chosen,) = solutions
        if isinstance(chosen.notebook, Problem):
            return Pick(chosen.notebook, _("The notebook is {file}.").format(file=_names([chosen])))
        if _DOCUMENT.match(chosen.source()):
            message = _(
                "{file} is a notebook or a formatted document under a .py name. "
                "Save the code as plain text."
            )
            return Pick(Problem("no_file", message.format(file=_names([chosen]))))
        others = [entry for entry in files if entry is not chosen]
        note = _("The solution is {file}. Other files: {others}.")
        note = note.format(file=_names([chosen]), others=_names(others)) if others else ""
        return Pick(chosen, note, module_names(others))
    if solutions and not wanted.names:
        message = _("Several different files may be the program, so none was graded: {files}.")
        files = solutions
    elif solutions:
        message = _("Several different files define {name}, so none was graded: {files}.")
        files = solutions
    elif python and wanted.names:
        message = _("None of these files defines {name}: {files}.")
    elif files:
        message = _("There is no ordinary, readable .py or .ipynb file among: {files}.")
    else:
        message = _("No file was submitted.")
    kind = "ambiguous_file" if solutions else "no_file"
    return Pick(Problem(kind, message.format(name=", ".join(wanted.names), files=_names(files))))


def _fault(entry: Entry) -> Problem | None:
    source = entry.notebook or read_source(entry.source())
    return source if isinstance(source, Problem) else None


def _solutions(files: list[Entry], wanted: Wanted) -> list[Entry]:
    """The files that may be the solution, with the versions of one piece of work counted once."""
    patterns = [
        re.compile(rf"\b(def|class)\s+{name}\b|^{name}\s*(:.*)?=".encode(), re.MULTILINE)
        for name in wanted.names
    ]
    code = [entry for entry in files if entry.is_code]
    code = [entry for entry in code if not _CHECKPOINT.search(entry.parts[-1])] or code
    distinct: dict[int, Entry] = {}
    defined: dict[Entry, int] = {}
    for entry in code:  # reading each now also finds a damaged archive before any grading
        if (source := entry.source()).strip():
            distinct.setdefault(hash(source.replace(b"\r\n", b"\n")), entry)
            defined[entry] = sum(bool(pattern.search(source)) for pattern in patterns)
    found = list(distinct.values())
    found = [e for e in found if defined[e]] if patterns else _programs(found, wanted.exercise)
    damaged = any(isinstance(entry.notebook, Problem) for entry in code)
    if len(found) < 2 and not damaged:
        return found
    work = {entry: work_in(entry, wanted.tasks) for entry in found}
    complete = [entry for entry in found if defined[entry] == len(patterns) and all(work[entry])]
    if damaged and not complete:  # the rest of the work may be in that notebook
        return []
    found = complete or [entry for entry in found if any(work[entry])] or found
    best = fullest({entry: work[entry] for entry in found}, wanted.tasks) if wanted.tasks else None
    return [best] if best else found


def _programs(files: list[Entry], exercise: str) -> list[Entry]:
    """Any file is a program, so only names can tell. `main.py` cannot: editors make one unasked."""
    files = [entry for entry in files if not _TESTS.search(entry.parts[-1])] or files
    named = re.compile(rf"(?<![^\W_]){re.escape(exercise)}(?![^\W_])", re.IGNORECASE)
    return [entry for entry in files if named.search(entry.parts[-1])] or files


def _names(entries: list[Entry]) -> str:
    shared = len({entry.parts[0] for entry in entries}) == 1  # the student's own folder
    names = ["/".join(entry.parts[shared:] or entry.parts) for entry in entries[:_MOST_NAMED]]
    return one_line(", ".join(names + ["…"] * (len(entries) > _MOST_NAMED)))
