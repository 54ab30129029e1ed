"""Tells several versions of one piece of work from files that really differ.

A second download, an exported script or the untouched starter adds nothing to a notebook.
"""

import ast
import warnings

from grader.classroom.download import Entry
from grader.model.environment import Environment
from grader.submission import book
from grader.submission.notebook import is_sliced, runs_as_main
from grader.submission.slicing import needed_code
from grader.submission.source import read_source

Work = tuple[str | None, ...]  # for each task, the code that would run, or None if it is not begun


def work_in(entry: Entry, tasks: tuple[Environment, ...]) -> Work:
    """What a file holds for each task, whatever its comments, demonstrations and outputs are."""
    source = read_source(entry.source())
    if not (isinstance(source, str) and tasks):
        return (entry.path,) * len(tasks)
    with warnings.catch_warnings(action="ignore"):
        statements = book.read_book(source, runs_as_main(source, tasks[0]))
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


def _work(source: str, statements: list[book.Entry], task: Environment) -> str | None:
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
