"""Edits of names that are misspelt, or that never get a first value."""

import ast
import builtins
import difflib
from collections.abc import Iterator, Sequence
from itertools import count, pairwise

from grader.editing.edit import Code, Edit, Kind

_BUILT_IN = sorted(name for name in vars(builtins) if not name.startswith("_"))
_METHODS = sorted({name for kind in (list, str, dict, set) for name in dir(kind) if name[0] != "_"})
_MOST_LOOKUPS, _LONGEST_NAME = 100, 40  # comparing spellings is slow, and quadratic in their length


class Speller:
    """Corrects the names in one piece of code."""

    def __init__(self, code: Code) -> None:
        self._code, self._lookups = code, count()
        body = code.tree.body
        self._functions = [each.name for each in body if isinstance(each, ast.FunctionDef)]
        self._known = {*_BUILT_IN, *self._functions}.union(
            *(_bound(each) for each in body if not isinstance(each, ast.FunctionDef))
        )

    def respellings(self, scope: ast.AST, variables: Sequence[str]) -> Iterator[Edit]:
        """Replaces every use of an unknown name at once, and corrects the names of methods."""
        code, functions, known = self._code, self._functions, self._known | _bound(scope)
        unknown: dict[str, list[ast.Name]] = {}
        for node in ast.walk(scope):
            match node:
                case ast.Name(name) if name not in known:
                    unknown.setdefault(name, []).append(node)
                case ast.Call(ast.Name(name) as called) if name in functions:
                    yield from (code.replace(called, other, Kind.CALL) for other in functions)
                case ast.Attribute(owner, name) if name not in _METHODS:
                    for other in self._close(name, _METHODS, 0.75):
                        yield code.replace(node, f"{code.operand(owner)}.{other}", Kind.NAME)
        for name, uses in unknown.items():
            spans = sorted(map(code.span, uses))
            between = [code.source[a[1] : b[0]].decode() for a, b in pairwise(spans)]
            close = self._close(name, [*variables, *functions, *_BUILT_IN], 0.6)
            is_called = getattr(code.parent[uses[0]], "func", None) is uses[0]
            for other in (*close, *(functions if is_called else variables)):
                text = other.join(["", *between, ""])
                yield Edit(spans[0][0], spans[-1][1], text, min(u.lineno for u in uses), Kind.NAME)

    def _close(self, name: str, among: Sequence[str], likeness: float) -> list[str]:
        if len(name) > _LONGEST_NAME or next(self._lookups) >= _MOST_LOOKUPS:
            return []
        return difflib.get_close_matches(name, among, 2, likeness)


def unset(function: ast.FunctionDef) -> dict[str, int]:
    """The variables that may be read before they have a value, each with its first line."""
    certain = _bound(function.args).union(
        *(_bound(each) for each in function.body if isinstance(each, ast.Assign))
    )
    lines: dict[str, int] = {}
    for node in ast.walk(function):
        match node:
            case ast.AugAssign(ast.Name(name)) | ast.Return(
                ast.Name(name) | ast.BinOp(ast.Name(name))
            ):
                lines.setdefault(name, node.lineno)
            case ast.Attribute(ast.Name(name), "append" | "extend" | "add"):
                lines.setdefault(name, node.lineno)
    return {name: line for name, line in lines.items() if name not in certain}


def _bound(tree: ast.AST) -> set[str]:
    found = set()
    for node in ast.walk(tree):
        match node:
            case (
                ast.Name(name, ast.Store())
                | ast.arg(name)
                | ast.ClassDef(name)
                | ast.FunctionDef(name)
            ):
                found.add(name)
            case ast.alias(name, alias):
                found.add(alias or name)
    return found
