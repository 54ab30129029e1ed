"""Tells whether a solution depends on another of the student's files.

The source is read, since a report says nothing of an import that only a hidden case reaches.
"""

import ast
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from grader.classroom.download import Entry
from grader.classroom.roster import submitted_name
from grader.feedback.imports import may_be_own_file
from grader.model.exercise import Exercise
from grader.model.modules import DEFAULT_MODULES
from grader.report import Problem
from grader.submission.book import read_book
from grader.submission.notebook import is_sliced, locate, runs_as_main
from grader.submission.slicing import needed_code
from grader.submission.source import read_source
from grader.submission.statements import dependencies, reached, statements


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
                book = read_book(source, runs_as_main(source, exercise.environment))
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
    live = reached(names, dependencies(every))
    return {found.line for each in every if each.binds & live for found in _imports(each.node)}


def _imports(tree: ast.AST) -> Iterator[Import]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            dots = "." * getattr(node, "level", 0)
            for alias in node.names:
                module = getattr(node, "module", None) or alias.name
                yield Import(dots + module.partition(".")[0], node.lineno)
