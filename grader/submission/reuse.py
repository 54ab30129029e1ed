"""Tells a name that two statements share from one that they only both happen to use."""

import ast
import builtins
from collections.abc import Iterator, Sequence

from grader.submission.statements import DEFINITIONS, Statement, statements

_BUILTINS = frozenset(vars(builtins))


def forget_reused_names(every: Sequence[Statement], failing: set[Statement]) -> None:
    """Removes from each statement's reads the names that it does not take from another one."""
    provided = {
        name
        for each in every
        if each not in failing and (each.module or isinstance(each.node, DEFINITIONS))
        for name in each.binds
    }
    # A demonstration's `sum = 0` does not take the builtin away from a solution.
    shadowed = {name for each in every for name in each.binds & _BUILTINS} - provided
    for each in every:
        if each.binds & shadowed and _may_bind_function(each, provided):
            shadowed -= each.binds
    for each in every:
        own = set()
        if each.reads & shadowed:
            own |= shadowed.intersection(_used_as_functions(each.node))
        if isinstance(each.node, ast.For) and not each.has_function:
            own |= each.binds - _read_before_bound(each.node)
        each.reads -= own
        each.reads_at_once -= own


def _may_bind_function(statement: Statement, provided: set[str]) -> bool:
    match statement.node:
        case ast.Assign(value=ast.Name() | ast.Attribute()):
            return statement.reads <= provided | _BUILTINS
        case ast.Assign(value=value):
            return isinstance(value, ast.Lambda)
    return statement.has_function


def _used_as_functions(top: ast.AST) -> Iterator[str]:
    """The names that are called, or are passed where a function or a type is expected."""
    for call in (part for part in ast.walk(top) if isinstance(part, ast.Call)):
        used = [call.func, *(k.value for k in call.keywords if k.arg in ("key", "dtype"))]
        match getattr(call.func, "attr", None) or getattr(call.func, "id", ""):
            case "map" | "filter" | "reduce" | "astype" | "defaultdict":
                used += call.args[:1]
            case "isinstance" | "issubclass":
                used += [part for kind in call.args[1:] for part in getattr(kind, "elts", [kind])]
        yield from (each.id for each in used if isinstance(each, ast.Name))


def _read_before_bound(loop: ast.For) -> set[str]:
    """The names whose values from before the loop it may read."""
    outside = statements([ast.Expr(loop.iter), *loop.orelse])
    (target,) = statements([ast.Expr(loop.target)])
    read, bound = target.reads.union(*(each.reads for each in outside)), target.binds
    for each in statements(loop.body):
        is_loop = isinstance(each.node, ast.For)
        read |= (_read_before_bound(vars(each)["node"]) if is_loop else each.reads) - bound
        bound |= each.binds if isinstance(each.node, ast.Assign) else set()
    return read
