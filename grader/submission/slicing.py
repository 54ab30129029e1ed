"""Chooses, from a notebook or a homework's file, the statements that one exercise needs.

The last sure definition of a name wins. A statement that only may build or change something is
optional: it runs, but its failure is ignored, as a notebook goes on after a failing cell.
"""

import ast
import builtins
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any, cast

from grader.model.environment import Environment
from grader.submission import cells
from grader.submission.distractions import attempted, remove_distractions
from grader.submission.effects import Effects
from grader.submission.own_tests import as_imported
from grader.submission.relevance import SETTINGS, read_relevant
from grader.submission.reuse import forget_reused_names
from grader.submission.statements import DEFINITIONS, Statement, dependencies, reached, statements
from grader.submission.unused_imports import would_fail

_BUILTINS = frozenset(vars(builtins)) - {"input", "open", "exit", "quit"}
_BINDS = re.compile(r"^(?:(?:async +)?def +(\w+)|class +(\w+)|(\w+) *(?::[^=\n]+)?=(?!=))", re.M)
_READS_INPUT = re.compile(r"\binput\(|\bstdin\b|\bopen\(0")
_READS_FILES = re.compile(r"\b(?:load\w*|genfromtxt|fromfile|imread|open|read\w*)\(")
_SELF_CHECK = re.compile(r"(?:from|import) grader\b|(?:grader\.)?check_notebook\(")


def needed_code(
    script: str, environment: Environment, check: Callable[[ast.Module], object]
) -> ast.Module:
    """Raises SyntaxError only for code that is needed. `check` raises for code that cannot run."""
    book = _Book(script, environment)
    required, optional = book.slice(with_optional=False), book.slice(with_optional=True)
    body: list[Any] = [each.node for each in book.every if each.module == "__future__"]
    for each in book.every:
        node = cast(ast.stmt, each.node)
        if each in required and each in book.errors:
            raise book.errors[each]
        if each in required:
            body += [] if each.module == "__future__" else [node]
        elif each in optional and each not in book.errors:
            lines = range(node.lineno, (node.end_lineno or 0) + 1)
            if not any(line in lines for line in environment.skipped_lines):
                body += _attempted(node, check)
    return ast.Module(body, [])


def _attempted(node: ast.stmt, check: Callable[[ast.Module], object]) -> list[ast.stmt]:
    attempt = attempted(node)
    try:
        check(ast.Module([attempt], []))
    except Exception:
        return []
    return [attempt]


class _Book:
    """Every top-level statement of the script, and what each does."""

    def __init__(self, script: str, environment: Environment) -> None:
        self._graded = frozenset(environment.names)
        self.every: list[Statement] = []
        self.errors: dict[Statement, SyntaxError] = {}
        self._pieces: dict[Statement, cells.Piece] = {}
        pieces = [each for each in cells.pieces(script) if not _SELF_CHECK.match(each.text)]
        for piece, found in read_relevant(pieces, self._graded, self._read).items():
            self.every += found
            self._pieces |= dict.fromkeys(found, piece)
        self._failing = {e for e in self.every if would_fail(e.node, environment.packages)}
        forbidden = {name for each in self._failing for name in each.binds}
        forget_reused_names(self.every, self._failing)
        remove_distractions(self.every, forbidden | {"display"}, environment.packages)
        self._reads = dependencies(self.every)
        self._function_reads = dependencies(each for each in self.every if each.has_function)
        given = dependencies(statements(ast.parse(environment.given).body))
        self._known = (self._reads.keys() | _BUILTINS | given.keys()) - forbidden
        self._binders = Counter(name for each in self.every for name in each.binds)
        self._changes: dict[Statement, set[str]] = defaultdict(set)
        if acting := [each for each in self.every if not _only_defines(each)]:
            effects = Effects(self.every, self._graded)
            self._changes.update((each, effects.changed_by(each)) for each in acting)
        self._program: set[Statement] = set()
        if pieces and not self._graded:  # a program is the last cell that reads input
            last = [pieces[-1], *(each for each in pieces if _READS_INPUT.search(each.text))][-1]
            in_cell = (each for each in self.every if self._pieces[each].cell == last.cell)
            self._program = {each for each in in_cell if not each.module}
        self._lead_in = self._before_the_solution()

    def _before_the_solution(self) -> set[Statement]:
        """What stands above a graded definition in its cell, and needs nothing from elsewhere.

        If that fails, a kernel never reaches the definition, so the failure is the student's.
        """
        last = {name: each for each in self.every for name in each.binds & self._graded}
        found = set()
        for definition in last.values():
            cell, known = self._pieces[definition].cell, set(_BUILTINS)
            for each in self.every[: self.every.index(definition)] if cell else ():
                piece = self._pieces[each]
                if piece.cell != cell or each in self._failing or each in self.errors:
                    continue
                if each.reads <= known and not _READS_FILES.search(piece.text):
                    known |= each.binds
                    found.add(each)
        return found

    def _read(self, piece: cells.Piece) -> list[Statement]:
        try:
            body = cells.parse(piece)
            found = statements(as_imported(body) if self._graded else body)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            names = {"".join(groups) for groups in _BINDS.findall(piece.text)}
            found = [Statement(ast.Pass(), binds=names)]
            self.errors[found[0]] = (
                error if isinstance(error, SyntaxError) else SyntaxError(str(error))
            )
        return [each for each in found if not _is_demonstration(each.node, self._graded)]

    def slice(self, with_optional: bool) -> set[Statement]:
        """Goes backwards from the graded names, until all that their functions read is there."""
        at_end = set(self._graded)
        while True:
            chosen = self._walk_back(at_end, with_optional)
            later = {name for each in chosen if each.has_function for name in each.reads}
            if later <= at_end:
                return chosen
            at_end |= later

    def _walk_back(self, at_end: set[str], with_optional: bool) -> set[Statement]:
        chosen, live = set(), set(at_end)
        for each in reversed(self.every):
            binds = each.binds & live
            is_sure = bool(binds) and self._is_sure(each)
            is_only = any(self._binders[name] == 1 for name in binds)
            if not (is_sure or is_only or each in self._program):
                may_matter = binds or self._changes[each] & live or self._is_setting(each)
                may_run = with_optional or each in self._lead_in
                if not (may_run and may_matter) or _is_idle(each.node):
                    continue
            chosen.add(each)
            live -= binds if is_sure else set()
            live |= reached(each.reads_at_once, self._function_reads)
        return chosen | self._star_imports(chosen, live, with_optional)

    def _star_imports(
        self, chosen: set[Statement], unbound: set[str], with_optional: bool
    ) -> set[Statement]:
        stars = {each for each in self.every if "*" in each.binds}
        cells_in_use = {self._pieces[each].cell for each in chosen}
        beside = {each for each in stars if self._pieces[each].cell in cells_in_use}
        if unbound - self._known - self._reads.keys() - self._graded:
            # A course's own `from utils import *` is not to blame for a misspelt name.
            return stars if with_optional else (stars - self._failing or beside)
        # One that stands beside the solution may replace a builtin, as NumPy's `sum` does.
        return beside - self._failing

    def _is_sure(self, statement: Statement) -> bool:
        """Whether it binds its names whatever happens, unless the student has made a mistake."""
        node = statement.node
        if statement in self.errors:  # an earlier helper outlives a broken one, as in a kernel
            return not self._graded.isdisjoint(statement.binds)
        if statement.module:
            return statement not in self._failing
        if isinstance(node, DEFINITIONS):
            return statement.binds == {node.name} or node.name in self._graded
        return (
            isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign)
            and node.value is not None
            and not _READS_FILES.search(self._pieces[statement].text)
            and reached(statement.reads, self._reads) <= self._known
        )

    def _is_setting(self, statement: Statement) -> bool:
        is_call = isinstance(statement.node, ast.Expr | ast.Assign)
        return is_call and bool(SETTINGS.search(self._pieces[statement].text))


def _only_defines(statement: Statement) -> bool:
    node = statement.node
    if isinstance(node, ast.ClassDef):
        members = all(isinstance(each, ast.FunctionDef) or _is_text(each) for each in node.body)
        return members and not (node.decorator_list or node.bases or node.keywords)
    return bool(statement.module) or (isinstance(node, ast.FunctionDef) and not node.decorator_list)


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_demonstration(node: ast.AST, graded: frozenset[str]) -> bool:
    """As in `iou = iou(a, b)` or `for iou in scores:`, which would take the function away."""
    match node:
        case ast.Assign([ast.Name(name)], ast.Call(ast.Name(called))):
            return name == called
        case ast.For(ast.Name(name)):
            return name in graded
    return False


def _is_idle(node: ast.AST) -> bool:
    """An assertion, or a loop that nothing can end."""
    if isinstance(node, ast.While) and isinstance(node.test, ast.Constant):
        ways_out = (
            isinstance(part, ast.Break | ast.Raise) or getattr(part, "id", "") == "next"
            for part in ast.walk(node)
        )
        return not any(ways_out)
    return isinstance(node, ast.Assert)
