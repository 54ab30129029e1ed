"""Leaves out a student's own tests, and forbidden imports that no running code uses.

Everything else runs as it is written. When in doubt, a statement stays.
"""

import ast
import builtins
import sys
from collections.abc import Collection, Container, Iterable

from grader.submission.statements import (
    DEFINITIONS,
    Statement,
    as_imported,
    dependencies,
    is_main_guard,
    statements,
)

# MERGED: Finds imports that would fail in the sandbox, so that unused ones can be left out.


def would_fail(node: ast.AST, allowed: Container[str]) -> bool:
    """For a child, where every module that can be imported is loaded already."""
    match node:
        case ast.Import(names):
            modules = (each.name for each in names)
            return not all(m.partition(".")[0] in allowed and m in sys.modules for m in modules)
        case ast.ImportFrom(str(module), names, 0) if module.partition(".")[0] in allowed:
            loaded = sys.modules.get(module)
            return not all(each.name == "*" or hasattr(loaded, each.name) for each in names)
    return isinstance(node, ast.ImportFrom)


def drop_from_functions(tree: ast.AST, allowed: Container[str]) -> bool:
    """Removes such imports from functions, if nothing reads their names. Says whether it did."""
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


_TEST_MODULES = frozenset({"doctest", "hypothesis", "pytest", "timeit", "unittest"})
_STAR = "*"


def without_own_tests(
    body: list[ast.stmt], graded: Collection[str], allowed: Container[str]
) -> list[ast.AST] | None:
    """The top-level statements to run, or None if the file is to run whole.

    With no graded names the file is a program, and loses only the imports that it does not use.
    """
    if all(_is_plain(node, allowed) for node in body):
        return None
    every = statements(as_imported(body) if graded else body)
    if graded and not any(each.binds.intersection(graded) for each in every):
        return None
    tests, to_data = _tests(every, graded) if graded else (set(), set())
    # A test that can reach the solution's data may change it, so it runs, and may fail.
    attempts = {each for each in tests if each.reads & to_data}
    tested = {name for each in tests for name in each.reads}
    rest = [each for each in every if each not in tests]
    acting = {each for each in rest if not _only_provides(each, graded, tested)}
    reads = dependencies(rest)
    live = reads.reached_from([*graded, *(name for each in acting for name in each.reads)])
    if live - {name for each in rest for name in each.binds} - vars(builtins).keys():
        live.add(_STAR)
    tried = reads.reached_from(name for each in attempts for name in each.reads)
    gone = {name for each in tests for name in each.binds}
    kept: list[ast.AST] = []
    for each in every:
        if each.module:
            harmless = not would_fail(each.node, allowed)
        else:
            harmless = isinstance(each.node, DEFINITIONS) and gone.isdisjoint(each.reads_at_once)
        if each not in tests and (harmless or each in acting or each.binds & live):
            kept.append(each.node)
        elif each in attempts or each.binds & tried:
            kept.append(_attempted(each.node))
        else:
            gone |= each.binds
    return None if kept == [each.node for each in every] else kept


def _is_plain(node: ast.stmt, allowed: Container[str]) -> bool:
    """Spares most files the analysis."""
    match node:
        case ast.Import() | ast.ImportFrom():
            return not would_fail(node, allowed)
        case ast.Expr(ast.Constant()):
            return True
        case ast.If(orelse=[]):
            return is_main_guard(node)
    return isinstance(node, (*DEFINITIONS, ast.Assign, ast.AnnAssign))


def _only_provides(statement: Statement, graded: Collection[str], tested: set[str]) -> bool:
    """An import, a definition, or an answer that is kept for a test to look at."""
    if isinstance(statement.node, ast.Assign) and not statement.changes:
        return bool(statement.binds & tested and statement.reads.intersection(graded))
    return bool(statement.module) or isinstance(statement.node, DEFINITIONS)


def _tests(every: list[Statement], graded: Collection[str]) -> tuple[set[Statement], set[str]]:
    """Statements that check or print answers, and the names that lead to the solution's data."""
    needed = dependencies(every).reached_from(graded)
    data = needed - {name for each in every if each.module for name in each.binds}
    unneeded = [each for each in every if not each.binds & needed]
    helpers = [each for each in unneeded if isinstance(each.node, DEFINITIONS)]
    reads = dependencies(e for e in unneeded if isinstance(e.node, (*DEFINITIONS, ast.Assign)))

    def leading_to(found: Iterable[Statement], *more: str) -> set[str]:
        return reads.leading_to([*more, *(name for each in found for name in each.binds)])

    building = leading_to(each for each in helpers if (each.binds | each.changes) & data)
    frameworks = leading_to(each for each in every if each.module in _TEST_MODULES)
    reporting = leading_to((each for each in helpers if each.asserts), "print")
    answering = leading_to((), *graded)

    def is_test(each: Statement) -> bool:
        if (each.binds | each.changes) & data or each.reads & building:
            return False
        if isinstance(each.node, ast.Assert) or each.reads & frameworks:
            return True
        return bool((each.asserts or each.reads & reporting) and each.reads & answering)

    acting = [e for e in every if not e.module and not isinstance(e.node, DEFINITIONS)]
    values = {name for each in acting for name in each.binds & data} - set(graded)
    others = dependencies(each for each in every if each.binds.isdisjoint(graded))
    return set(filter(is_test, acting)), others.leading_to(values)


def _attempted(node: ast.AST) -> ast.stmt:
    attempt = ast.parse("try: pass\nexcept BaseException: pass").body[0]
    for part in ast.walk(attempt):
        ast.copy_location(part, node)
    vars(attempt)["body"] = [node]
    return attempt
