"""The parts of an exercise's setup that hold data, and the setup with some of them left out."""

import ast
from collections.abc import Iterator, Set
from typing import Any

from grader.course.steps import written_source

Parts = Set[ast.AST]  # statements and items; the value of a dict's entry stands for the entry


class SetupParts:
    """One setup, which is never changed itself."""

    def __init__(self, text: str) -> None:
        self.statements = ast.parse(text).body
        self._written = {each: _without_comments(text, each) for each in self.statements}
        self._statement_of = {node: each for each in self.statements for node in ast.walk(each)}
        self.key_of: dict[ast.AST, ast.AST] = {
            value: key
            for node in self._statement_of
            if isinstance(node, ast.Dict)
            for key, value in zip(node.keys, node.values, strict=True)
            if key
        }

    def source(self, gone: Parts) -> str:
        """A statement that loses nothing stays as the author wrote it."""
        changed = {self._statement_of[node] for node in gone}
        return "\n".join(
            ast.unparse(ast.fix_missing_locations(_without(each, gone)))
            if each in changed
            else self._written[each]
            for each in self.statements
            if each not in gone
        )

    def inside(self, node: ast.AST) -> Iterator[tuple[ast.AST, bool]]:
        """Each child that holds data, and whether it can be left out."""
        is_dict = isinstance(node, ast.Dict)
        for child in node.values if isinstance(node, ast.Dict) else ast.iter_child_nodes(node):
            if child in self.key_of or data_in(child):
                yield child, is_dict or hasattr(node, "elts") or isinstance(child, ast.stmt)


def data_in(part: ast.AST) -> list[object]:
    """The numbers and texts that are written in it."""
    values = (node.value for node in ast.walk(part) if isinstance(node, ast.Constant))
    return [value for value in values if type(value) in (int, float, complex, str, bytes)]


def _without_comments(text: str, statement: ast.stmt) -> str:
    written = written_source(text, statement)
    return ast.unparse(statement) if "#" in written else written


def _without(node: Any, gone: Parts) -> Any:
    if isinstance(node, list):
        return [_without(each, gone) for each in node if each not in gone]
    if not isinstance(node, ast.AST):
        return node
    fields = dict(ast.iter_fields(node))
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        fields["keys"] = [key for key, value in pairs if value not in gone]
    fields = {name: _without(value, gone) for name, value in fields.items()}
    if fields.get("body") == []:
        fields["body"] = [ast.Pass()]
    return type(node)(**fields)
