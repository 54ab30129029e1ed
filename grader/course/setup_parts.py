"""The parts of an exercise's setup that hold data, and the setup with some of them left out."""

import ast
from collections.abc import Iterator, Mapping
from typing import Any

from grader.course.steps import written_source

GONE: Any = object()
Changes = Mapping[ast.AST, Any]  # for a node, `GONE` or the constant that takes its place


class SetupParts:
    """One setup, which is never changed itself."""

    def __init__(self, text: str) -> None:
        self.statements = ast.parse(text).body
        self._written = {each: written_source(text, each) for each in self.statements}
        self._statement_of = {node: each for each in self.statements for node in ast.walk(each)}

    def source(self, changes: Changes) -> str:
        """A statement with no change in it stays as the author wrote it."""
        changed = {self._statement_of[node] for node in changes}
        return "\n".join(
            ast.unparse(ast.fix_missing_locations(_changed(each, changes)))
            if each in changed
            else self._written[each]
            for each in self.statements
            if each not in changes
        )


def inner_parts(node: ast.AST) -> Iterator[tuple[ast.AST, list[Any]]]:
    """Each child that holds a number or a text, and what might take its place, the least first."""
    items = getattr(node, "elts", node.values if isinstance(node, ast.Dict) else [])
    for child in ast.iter_child_nodes(node):
        if child is not getattr(node, "format_spec", None) and data_in(child):
            is_item = isinstance(child, ast.stmt) or child in items
            yield child, [GONE] * is_item + _stand_ins(child, isinstance(node, ast.JoinedStr))


def data_in(part: ast.AST) -> list[object]:
    """The numbers and texts that are written in it."""
    values = (node.value for node in ast.walk(part) if isinstance(node, ast.Constant))
    return [value for value in values if type(value) in (int, float, complex, str, bytes)]


def _stand_ins(node: ast.AST, is_in_text: bool) -> list[Any]:
    found: list[Any] = [...] if isinstance(node, ast.expr) and not is_in_text else []
    if isinstance(node, ast.Constant) and node.value:
        found.append(type(node.value)())
        if type(node.value) is int:  # so that a loop stops short of the hidden cases' data
            found += [2**power for power in range(min((node.value - 1).bit_length(), 10))]
    return found


def _changed(node: Any, changes: Changes) -> Any:
    if isinstance(node, list):
        return [_changed(each, changes) for each in node if not _is_gone(each, changes)]
    if not isinstance(node, ast.AST):
        return node
    if node in changes:
        return ast.Constant(changes[node])
    fields = dict(ast.iter_fields(node))
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        fields["keys"] = [key for key, value in pairs if not _is_gone(value, changes)]
    fields = {name: _changed(value, changes) for name, value in fields.items()}
    if fields.get("body") == []:
        fields["body"] = [ast.Pass()]
    return type(node)(**fields)


def _is_gone(node: Any, changes: Changes) -> bool:
    return changes.get(node) is GONE
