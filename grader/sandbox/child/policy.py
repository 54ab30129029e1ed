"""The RestrictedPython policy: refuse introspection, and leave all else exactly as written.

The stock policy rewrites assignments, loops, classes, subscripts and prints in ways that change
what honest code means. The kernel is the boundary; this layer gives early, readable refusals.
"""

import ast
from types import CodeType

from RestrictedPython.transformer import INSPECT_ATTRIBUTES, RestrictingNodeTransformer

FILENAME = "solution.py"

INTROSPECTION = (INSPECT_ATTRIBUTES - {"tb_next"}) | {
    "__builtins__",
    "__closure__",
    "__code__",
    "__globals__",
    "__loader__",
    "__spec__",
    "__subclasses__",
}
_HIDDEN_NAMES = frozenset({"__builtins__", "__loader__", "__spec__"})

# Ordinary syntax for which the stock policy has no rule, and which it would therefore refuse.
_ALSO_ORDINARY = ("AnnAssign", "Match", "match_case", "ParamSpec", "Type")
_KNOWN_SYNTAX = frozenset(
    node
    for name, node in vars(ast).items()
    if isinstance(node, type)
    and (hasattr(RestrictingNodeTransformer, f"visit_{name}") or name.startswith(_ALSO_ORDINARY))
)


class Refused(Exception):
    """The submission used something that the sandbox does not offer."""

    def __init__(self, what: str, line: int | None = None) -> None:
        super().__init__(what)
        self.line = line


class Policy(RestrictingNodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        # A loop, not recursion: CPython accepts far longer `elif` chains than a visitor would.
        for part in ast.walk(node):
            if type(part) not in _KNOWN_SYNTAX:
                self.error(part, type(part).__name__)
            for name in _refused_names(part):
                self.error(part, name)
        return node

    def error(self, node: ast.AST, info: str) -> None:
        raise Refused(info, getattr(node, "lineno", None))


def _refused_names(node: ast.AST) -> frozenset[str] | tuple[str, ...]:
    if type(node) is ast.Name:
        return (node.id,) if node.id in _HIDDEN_NAMES else ()
    if type(node) is ast.Attribute:
        return (node.attr,) if node.attr in INTROSPECTION else ()
    if type(node) is ast.alias:
        return INTROSPECTION & {node.name}
    if type(node) is ast.MatchClass:
        return INTROSPECTION.intersection(node.kwd_attrs)
    return ()


def compile_submission(source: str) -> CodeType:
    """Raises SyntaxError, Refused, or RecursionError or MemoryError for too deep a nesting."""
    # Not compile_restricted: it passes its own `from __future__ import annotations` on to the code.
    code = compile(source, FILENAME, "exec", dont_inherit=True)
    Policy().visit(ast.parse(source, FILENAME))
    return code
