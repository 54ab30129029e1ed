"""The RestrictedPython policy: refuse introspection, and leave all else exactly as written.

The stock policy rewrites assignments, loops, classes, subscripts and prints in ways that change
what honest code means. The kernel is the boundary; this layer gives early, readable refusals.
"""

import __future__

import ast
import re
import sys
import unicodedata
from types import CodeType
from typing import Any, cast

from RestrictedPython.transformer import INSPECT_ATTRIBUTES, RestrictingNodeTransformer

from grader.model.environment import Environment
from grader.submission.slicing import (
    Importable,
    Used,
    drop_from_functions,
    may_fail,
    without_own_tests,
    would_fail,
)
from grader.submission.statements import Statement, as_imported, statements

FILENAME = "solution.py"
GIVEN_FILENAME = "<given>"
COURSE_FOLDER = "<course>/"  # begins the file names of the course's modules

_INNER_IMPORT = re.compile(r"\n[ \t]+(?:import|from)\b")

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
# Each choice in these patterns begins with a fixed character, which makes a search far quicker.
_T_STRINGS = [rf"{quote}(?<=\b(?i:{prefix}).)" for quote in "'\"" for prefix in ("t", "rt", "tr")]
_MAY_BE_REFUSED = re.compile("|".join([*sorted(INTROSPECTION), *_T_STRINGS]))
_DEFINES = r"""def |class |import |from |\w+ *=(?!=)|if __name__ == ["']__main__["']:"""
_MORE_THAN_DEFINITIONS = re.compile(
    rf'\n(?:(?!{_DEFINES}|[]@#)}}\s]|""".*"""$|$)|[ \t\f]+(?:import|from) |\f)', re.MULTILINE
)
_DOCSTRING = re.compile(r'\A"""[^"\\]*"""(?=\n)')
_IMPORT_LINE = re.compile(r"^(?:import|from) .*", re.M)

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


class RefusedImport(ModuleNotFoundError):
    """An ImportError, so that `try: import numpy` falls back as it would without NumPy."""


class Policy(RestrictingNodeTransformer):
    """Raises `Refused` for the first thing in a tree that is not offered."""

    def visit(self, node: ast.AST) -> ast.AST:
        """Returns the tree as it is, if nothing in it is refused."""
        # A loop, not recursion: CPython accepts far longer `elif` chains than a visitor would.
        for part in ast.walk(node):
            if type(part) not in _KNOWN_SYNTAX:
                self.error(part, type(part).__name__)
            for name in _refused_names(part):
                self.error(part, name)
        return node

    def error(self, node: ast.AST, info: str) -> None:
        """Refuses at once, where the stock policy would collect its complaints."""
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


def compile_submission(
    source: str, environment: Environment, importable: Importable, used: Used | None = None
) -> tuple[CodeType, ast.Module | None]:
    """The code of a file that runs as a whole, and its tree if one had to be made.

    Raises SyntaxError, Refused, or RecursionError or MemoryError for too deep a nesting.
    """
    # Not compile_restricted: it passes its own `from __future__ import annotations` on.
    code = _python_compiled(source)
    is_suspect = _may_be_refused(source)
    if not (is_suspect or environment.source_rules) and _only_defines(source, importable):
        return code, None
    tree = ast.parse(source, FILENAME)
    if (kept := without_own_tests(tree.body, environment.names, importable, used)) is not None:
        tree.body = cast(list[ast.stmt], kept)
    has_dropped = _INNER_IMPORT.search(source) and drop_from_functions(tree, importable)
    if is_suspect:
        Policy().visit(tree)
    return _compiled(tree) if has_dropped or kept is not None else code, tree


def compile_helper(
    source: str,
    environment: Environment,
    importable: Importable,
    used: Used | None,
    in_parts: bool,
) -> list[tuple[Statement, CodeType]]:
    """The statements of a file that is not graded, each with its code. It raises likewise.

    Others import the `used` names from it. Without those, it runs whole, as under `%run`.
    A notebook runs it `in_parts`, to go on after what the sandbox lacks. Otherwise it is one part.
    """
    if used and not in_parts:
        code, tree = compile_submission(source, environment, importable, used)
        body = [*as_imported((tree or ast.parse(source)).body)]
        return [(Statement(ast.Module(body, [])), code)]
    _python_compiled(source)
    body = ast.parse(source, FILENAME).body
    if used:
        body = [*as_imported(body)]
        if (kept := without_own_tests(body, environment.names, importable, used)) is not None:
            body = cast(list[ast.stmt], kept)
    if _may_be_refused(source):
        Policy().visit(ast.Module(body, []))
    compiler = StatementCompiler(source, importable)
    return [(each, compiler.compile(each.node)) for each in statements(body)]


class StatementCompiler:
    """Compiles a notebook's statements in order. It raises as `compile_submission` does."""

    def __init__(self, script: str, importable: Importable) -> None:
        self._importable = importable
        self._may_be_refused = _may_be_refused(script)
        self._has_inner_import = bool(_INNER_IMPORT.search(script))
        self._flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT

    def compile(self, node: Any) -> CodeType:
        """An import from `__future__` holds for the statements after it."""
        if self._has_inner_import:
            drop_from_functions(node, self._importable)
            if isinstance(node, ast.Try) and all(map(_is_import, node.body)):
                # The student has all these modules, so one that we lack must not stop the rest.
                node.body.sort(key=lambda each: would_fail(each, self._importable))
        if self._may_be_refused:
            Policy().visit(node)
        code = _compiled(ast.Module([node], []), self._flags)
        self._flags |= code.co_flags & __future__.annotations.compiler_flag
        return code


def _is_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _may_be_refused(source: str) -> bool:
    """The policy need not walk the tree of a text that names nothing refused, in any alphabet."""
    return bool(_MAY_BE_REFUSED.search(unicodedata.normalize("NFKC", source)))


def _only_defines(text: str, importable: Importable) -> bool:
    """Most files do. They have no tests to leave out, and a tree costs more than their run."""
    if ";" in text or _MORE_THAN_DEFINITIONS.search("\n" + _DOCSTRING.sub("", text, 1)):
        return False
    if not (lines := _IMPORT_LINE.findall(text)):
        return True
    try:
        imports = ast.parse("\n".join(lines)).body
    except SyntaxError:
        return False
    return not any(may_fail(node, importable) for node in imports)


def _python_compiled(source: Any, flags: int = 0) -> CodeType:
    try:
        code: CodeType = compile(source, FILENAME, "exec", flags, dont_inherit=True)
        return code
    except ValueError as error:  # such as a name that is `None` in full-width letters
        raise SyntaxError(str(error)) from None


def _compiled(tree: Any, flags: int = 0) -> CodeType:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(10 * limit)  # a tree counts against it, where its text does not
    try:
        return _python_compiled(tree, flags)
    finally:
        sys.setrecursionlimit(limit)
