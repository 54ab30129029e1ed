"""Tells whether two cases are the same one, so that no example repeats a hidden case."""

import ast
from collections.abc import Iterator
from typing import Any

from grader.course.steps import variables_of
from grader.model.case import Case
from grader.values.comparing import identity


def case_key(case: Case) -> object:
    """Equal if the steps do the same with equal values, be those arguments, inputs or literals."""
    return cut_keys(case)[-1]


def cut_keys(case: Case) -> list[object]:
    """For each step, the key of the case if it ended there, as an example may."""
    values = dict(zip(variables_of(case.steps), case.values, strict=True))
    stdin = case.stdin and tuple(case.stdin.split())
    steps: list[object] = []
    keys: list[object] = []
    for source, setup_reads in zip(case.steps.sources, case.steps.setup_reads, strict=True):
        indirect = frozenset((name, identity(values[name])) for name in setup_reads & values.keys())
        for step in ast.parse(source).body:
            _substitute(step, values)
            match step:
                case ast.Assign([ast.Name(name)], value) if literal := _literal(value):
                    values[name] = literal[0]
                case _:
                    steps.append((tuple(_flattened(step)), indirect))
        keys.append((tuple(steps), stdin))
    return keys


def _substitute(step: ast.stmt, values: dict[str, Any]) -> None:
    """Puts the values in place of their names."""

    def replaced(node: object) -> object:
        match node:
            case ast.Name(name, ast.Load()) if name in values:
                return ast.Constant(values[name])
            case list():
                return [*map(replaced, node)]
        return node

    for parent in list(ast.walk(step)):
        for field, child in ast.iter_fields(parent):
            setattr(parent, field, replaced(child))


def _flattened(step: ast.stmt) -> Iterator[object]:
    """The step's tree, with the identity of each literal in place of its spelling."""
    pending: list[object] = [step]
    while pending:
        match node := pending.pop():
            case ast.expr() if literal := _literal(node):
                yield identity(literal[0])
            case ast.AST():
                yield type(node)
                pending += [child for _, child in ast.iter_fields(node)]
            case list():
                yield len(node)
                pending += node
            case _:
                yield node


def _literal(node: ast.expr) -> tuple[Any] | None:
    try:
        return (ast.literal_eval(node),)
    except (ValueError, TypeError, OverflowError):
        return None
