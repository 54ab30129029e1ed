"""Leaves out a student's own tests, and refused imports that no running code uses.

Everything else runs as it is written. When in doubt, a statement stays.
"""

import ast
import builtins
import sys
from collections.abc import Callable, Collection
from typing import NamedTuple, Self

from grader.model.environment import Environment
from grader.submission.cells import is_from_notebook
from grader.submission.module_tree import ModuleTree
from grader.submission.statements import (
    DEFINITIONS,
    STAR,
    Statement,
    as_imported,
    bound_by,
    dependencies,
    is_main_guard,
    read_by,
    statements,
)

# The manual promises these. A rule for every refused module would miss `timeit`, and would have to
# guess whether a statement such as `numpy.random.seed(0)` matters.
_TEST_MODULES = frozenset({"doctest", "hypothesis", "pytest", "timeit", "unittest"})


Used = Callable[[], Collection[str]]  # gives the names that other files use, if they are needed


class Importable(NamedTuple):
    """What one file may import."""

    modules: ModuleTree
    path: str
    loads_late: bool  # otherwise a child has loaded all the libraries that it allows

    @classmethod
    def of(cls, environment: Environment, modules: ModuleTree, path: str) -> Self:
        """Only in a workspace can a child read a library's files."""
        return cls(modules, path, environment.workspace is not None)

    def is_own(self, node: ast.AST) -> bool:
        """Whether this imports, or runs, a file of the student's or of the course's."""
        return self.modules.is_own(node, self.path)


def without_own_tests(
    body: list[ast.stmt],
    graded: Collection[str],
    allowed: Importable,
    used: Used | None = None,
) -> list[ast.AST] | None:
    """The top-level statements to run, or None if the file is to run whole.

    With no graded names the file is a program, and loses only the imports that it does not use.
    In a file that others import, the names that they have `used` count as the graded ones.
    """
    if all(_is_plain(node, allowed) for node in body):
        return None
    is_program = not graded
    every = statements(body if is_program and not used else as_imported(body))
    if used:
        graded = used()
    elif graded and bound_by(every).isdisjoint(graded):
        return None
    trying = [each for each in every if each.module in _TEST_MODULES]
    if used and is_from_notebook(allowed.modules.files[allowed.path].text):
        trying += [each for each in every if would_fail(each.node, allowed)]  # as in a notebook
    tests, attempts = (set(), set()) if is_program else _tests(every, graded, bound_by(trying))
    rest = [each for each in every if each not in tests]
    tested = read_by(tests)
    acting = {each for each in rest if each.acts and not _keeps_answer(each, graded, tested)}
    reads = dependencies(rest)
    live = reads.reached_from([*graded, *read_by(acting)])
    if live - bound_by(rest) - vars(builtins).keys():
        live.add(STAR)
    tried = reads.reached_from(read_by(attempts))
    gone = bound_by(tests)
    kept: list[ast.AST] = []
    for each in every:
        if each.module:
            harmless = not would_fail(each.node, allowed)
        else:
            harmless = each.is_definition and gone.isdisjoint(each.reads_at_once)
        if each.module and not (is_program or each.binds & live) and allowed.is_own(each.node):
            kept.append(_attempted(each.node))  # the file may only draw, or read a demo's data
        elif each not in tests and (harmless or each in acting or each.binds & live):
            kept.append(each.node)
        elif each in attempts or each.binds & tried:
            kept.append(_attempted(each.node))
        else:
            gone |= each.binds
    return None if kept == [each.node for each in every] else kept


def _is_plain(node: ast.stmt, allowed: Importable) -> bool:
    """Spares most files the analysis."""
    match node:
        case ast.Import() | ast.ImportFrom():
            return not may_fail(node, allowed)
        case ast.Expr(ast.Constant()):
            return True
        case ast.If(orelse=[]):
            return is_main_guard(node)
    return isinstance(node, (*DEFINITIONS, ast.Assign, ast.AnnAssign))


def _keeps_answer(statement: Statement, graded: Collection[str], tested: set[str]) -> bool:
    """Whether it only gives a name to an answer, for a test to look at."""
    if not isinstance(statement.node, ast.Assign) or statement.changes:
        return False
    return bool(statement.binds & tested and statement.reads.intersection(graded))


def _tests(
    every: list[Statement], graded: Collection[str], for_testing: set[str]
) -> tuple[set[Statement], set[Statement]]:
    """What asserts or prints answers, or uses a module for testing.

    Second come those of them that can reach the solution's data. They may change it, so they run.
    """
    needed = dependencies(every).reached_from(graded)
    data = needed - bound_by(each for each in every if each.module)
    acting = [each for each in every if each.acts]
    others = dependencies(each for each in every if each.binds.isdisjoint(graded))
    to_data = others.leading_to((bound_by(acting) & data).difference(graded))

    unneeded = [each for each in every if not each.binds & needed]
    helpers = [each for each in unneeded if each.is_definition]
    uses = dependencies([*helpers, *(e for e in unneeded if isinstance(e.node, ast.Assign))])
    building = uses.leading_to(bound_by(e for e in helpers if (e.binds | e.changes) & data))
    reporting = uses.leading_to({"print", *bound_by(each for each in helpers if each.asserts)})
    answering = uses.leading_to(graded)
    testing = uses.leading_to(for_testing)

    def is_test(each: Statement) -> bool:
        if (each.binds | each.changes) & data or each.reads & building:
            return False
        if isinstance(each.node, ast.Assert) or each.reads & testing:
            return True
        return bool((each.asserts or each.reads & reporting) and each.reads & answering)

    tests = set(filter(is_test, acting))
    return tests, {each for each in tests if each.reads & to_data}


def _attempted(node: ast.AST) -> ast.stmt:
    attempt = ast.parse("try: pass\nexcept BaseException: pass").body[0]
    for part in ast.walk(attempt):
        ast.copy_location(part, node)
    vars(attempt)["body"] = [node]
    return attempt


def may_fail(node: ast.AST, allowed: Importable) -> bool:
    """Whether this is an import that is refused, or that runs a file which is not a library's."""
    return allowed.is_own(node) or would_fail(node, allowed)


def would_fail(node: ast.AST, allowed: Importable) -> bool:
    """Whether this is an import that is sure to be refused."""
    packages, loads_late = allowed.modules.allowed, allowed.loads_late
    match node:
        case ast.Import(names):
            return not all(
                allowed.is_own(ast.Import([each]))
                or (
                    each.name.partition(".")[0] in packages
                    and (loads_late or each.name in sys.modules)
                )
                for each in names
            )
        case ast.ImportFrom() if allowed.is_own(node):
            return False
        case ast.ImportFrom(str(module), names, 0) if module.partition(".")[0] in packages:
            loaded = sys.modules.get(module)
            if loads_late and (loaded is None or hasattr(loaded, "__path__")):
                return False
            return not all(each.name == "*" or hasattr(loaded, each.name) for each in names)
    return isinstance(node, ast.ImportFrom)


def drop_from_functions(tree: ast.AST, allowed: Importable) -> bool:
    """Removes refused imports from functions, if nothing reads their names. Says whether it did."""
    dropped = False
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    for function in functions:
        if failing := {i: n for i, n in enumerate(function.body) if would_fail(n, allowed)}:
            read = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
            shares = any(isinstance(node, ast.Global | ast.Nonlocal) for node in function.body)
            for index, node in failing.items():
                names = {each.asname or each.name.partition(".")[0] for each in vars(node)["names"]}
                if not shares and read.isdisjoint(names):
                    function.body[index] = ast.copy_location(ast.Pass(), node)
                    dropped = True
    return dropped
