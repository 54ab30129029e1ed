"""All the single edits that might repair a piece of code."""

import ast
from collections.abc import Iterator
from itertools import islice

from grader.editing import blocks, expressions, names
from grader.editing.edit import Code, Edit, behaviour

_MOST_VARIABLES = 10


def repairs(code: Code, most: int) -> list[Edit]:
    """Each edit once, with the likelier kinds first. Some give text that does not compile.

    Their number can grow as the square of the code's size, so only the first `most` are made.
    """
    made = islice(_edits(code), most)
    edits = {edit[:3]: edit for edit in sorted(made, key=_rank, reverse=True)}
    changing = (e for e in edits.values() if code.source[e.start : e.end] != e.text.encode())
    return sorted(changing, key=_rank)


def unlikeliness(edit: Edit) -> int:
    """The smaller it is, the more often such an edit undoes the real mistake."""
    return edit.kind.value


def _rank(edit: Edit) -> tuple[int, int]:
    return unlikeliness(edit), edit.line


def _edits(code: Code) -> Iterator[Edit]:
    scopes: dict[ast.AST, tuple[list[str], list[str]]] = {}
    speller = names.Speller(code)
    for node in behaviour(code.tree):
        scope = node
        while not isinstance(scope, ast.FunctionDef | ast.Module):
            scope = code.parent[scope]
        if scope not in scopes:
            scopes[scope] = _variables(scope)
            yield from speller.respellings(scope, scopes[scope][0])
        variables, parameters = scopes[scope]
        if isinstance(node, ast.FunctionDef):
            yield from blocks.additions(code, node, variables, parameters)
        elif isinstance(node, ast.expr):
            for text, kind in expressions.variants(code, node, variables):
                yield code.replace(node, text, kind)
        else:
            for text, kind in blocks.variants(code, node, variables, parameters):
                yield code.replace(node, text, kind)
            yield from blocks.moves(code, node)


def _variables(scope: ast.AST) -> tuple[list[str], list[str]]:
    """The scope's variables, with its parameters first, and the parameters alone."""
    own = ast.walk(scope.args) if isinstance(scope, ast.FunctionDef) else ()
    parameters = [each.arg for each in own if isinstance(each, ast.arg) and each.arg != "self"]
    stored = (
        ast.unparse(node)
        for node in ast.walk(scope)
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store)
    )
    return [*dict.fromkeys([*parameters, *stored])][:_MOST_VARIABLES], parameters
