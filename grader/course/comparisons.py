"""Rewrites the comparisons in a case's code, so that the judge learns how they went."""

import ast
from collections.abc import Collection
from copy import deepcopy
from functools import cache
from types import CodeType
from typing import Any

from grader.model.case import Site
from grader.values import operands

TAKE_RECORDS = compile("_operands_['take']()", "<step>", "eval")


@cache
def operands_loader() -> CodeType:
    """A step that runs `values/operands.py` in a namespace where no input hides a builtin."""
    loader: Any = operands.__spec__.loader
    module = loader.get_code(operands.__name__)
    source = "exec(..., _operands_ := {'__name__': 'operands'})\n"
    source += "_watching_ = _operands_['watching']"
    step = compile(source, "<step>", "exec")
    return step.replace(co_consts=tuple(module if c is ... else c for c in step.co_consts))


class ComparisonRewriter(ast.NodeTransformer):
    """Turns `a < b` into a call for as long as the step is watched, and lists each such site."""

    def __init__(self, inputs: Collection[str]) -> None:
        self._inputs = inputs
        self.sites: list[Site] = []

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        """It is mostly for the solution to call, as often as it likes."""
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        """No object has a say in `is`, so that alone stays as it is."""
        weights = [*map(self._weight, (node.left, *node.comparators))]
        as_written = deepcopy(node)
        self.generic_visit(node)
        if all(isinstance(each, ast.Is | ast.IsNot) for each in node.ops):
            return node
        links, left = [], node.left
        for index, (operator, right) in enumerate(zip(node.ops, node.comparators, strict=True)):
            site, symbol = len(self.sites), _symbol(operator)
            self.sites.append(Site(symbol, weights[index + 1] > weights[index]))
            if index + 1 < len(node.ops):
                right = _call("hold", ast.Constant(site), right)
            links.append(_call("compare", ast.Constant(site), ast.Constant(symbol), left, right))
            left = _expression(f"_operands_['held'][{site}]")
        watched = ast.BoolOp(ast.And(), links) if links[1:] else links[0]
        choice = ast.IfExp(_expression("_watching_"), watched, as_written)
        return ast.fix_missing_locations(choice)

    def _weight(self, side: ast.expr) -> tuple[bool, bool]:
        """How likely a side is to be the solution's answer. It decides only the wording."""
        nodes = list(ast.walk(side))
        names = {each.id for each in nodes if isinstance(each, ast.Name)}
        return bool(names.difference(self._inputs)), any(isinstance(n, ast.Call) for n in nodes)


def _symbol(operator: ast.cmpop) -> str:
    return ast.unparse(ast.Compare(ast.Name(""), [operator], [ast.Name("")])).strip()


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _call(function: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(_expression(f"_operands_[{function!r}]"), list(arguments), [])
