"""Takes plots, assertions, pauses and progress bars out of a statement that also builds things."""

import ast
from collections.abc import Container, Sequence

from grader.submission.statements import Statement, dependencies, reached, statements
from grader.submission.unused_imports import would_fail

_BLOCKS = (ast.For, ast.While, ast.If, ast.With)
_PAUSES = frozenset({"sleep", "time"})


def remove_distractions(
    every: Sequence[Statement], unavailable: set[str], packages: Container[str]
) -> None:
    """Rewrites the statements in place. `unavailable` are the names whose imports would fail."""
    reads = dependencies(every)
    for each in every:
        if isinstance(each.node, ast.Try):
            if all(isinstance(part, ast.Import | ast.ImportFrom) for part in each.node.body):
                # The student has all these modules, so one that we lack must not stop the rest.
                each.node.body.sort(key=lambda part: would_fail(part, packages))
        elif isinstance(each.node, (*_BLOCKS, ast.Assign)):
            doubtful = {n for n in each.reads_at_once if reached({n}, reads) & unavailable}
            if each.asserts or doubtful or each.reads_at_once & _PAUSES:
                is_loop = isinstance(each.node, ast.For)
                cleaner = _Cleaner(unavailable, doubtful - each.binds if is_loop else set())
                (cleaned,) = statements([cleaner.visit(each.node)])
                vars(each).update(vars(cleaned))


def attempted(node: ast.stmt) -> ast.stmt:
    """The statement, with its failure ignored."""
    attempt = ast.parse("try: pass\nexcept: pass").body[0]
    for part in ast.walk(attempt):
        ast.copy_location(part, node)
    vars(attempt)["body"] = [node]
    return attempt


def _mentions(node: ast.AST, names: set[str]) -> bool:
    return any(isinstance(part, ast.Name) and part.id in names for part in ast.walk(node))


class _Cleaner(ast.NodeTransformer):
    """Drops what surely fails, and only attempts what may, such as `axes.plot(x)`."""

    def __init__(self, unavailable: set[str], doubtful: set[str]) -> None:
        self.unavailable, self.doubtful = unavailable, doubtful

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.copy_location(ast.Pass(), node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        self.generic_visit(node)
        match node.value:
            case ast.Call(ast.Name("sleep") | ast.Attribute(ast.Name("time"), "sleep")):
                return ast.copy_location(ast.Pass(), node)
        if _mentions(node, self.unavailable):
            return ast.copy_location(ast.Pass(), node)
        return attempted(node) if _mentions(node, self.doubtful) else node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        return attempted(node) if _mentions(node, self.doubtful) else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Name("tqdm") | ast.Attribute(attr="tqdm"), [items, *_]):
                return items
            case ast.Call(ast.Name("trange") as name):
                name.id, node.keywords = "range", []
        return node
