"""Which names can reach a step through an exercise's setup. It goes by names, and runs nothing."""

import ast
from collections.abc import Collection

from grader.submission.statements import FUNCTIONS, Statement, dependencies, reached

_EVERY_STEP = ""  # in place of a variable, for setup such as `random.seed(n)`


class SetupReach:
    """The setup as the cases with these inputs see it. An input outlives a variable of its name."""

    def __init__(self, setup: list[Statement], inputs: Collection[str]) -> None:
        modules = {name for each in setup if each.module for name in each.binds}
        bound = {name for each in setup for name in each.binds}
        self._variables = bound - modules | {*inputs}
        self.overridden = tuple(name for name in inputs if name in bound)
        self._made_from = {n: r for n, r in dependencies(setup).items() if n not in inputs}
        self._affected_by: dict[str, set[str]] = {}
        for each in setup:
            for name in self._possible_targets(each):
                self._affected_by.setdefault(name, set()).update(each.reads)

    def names(self, read: set[str]) -> set[str]:
        """The names that the steps read, and all that those are made from."""
        return reached(read, self._made_from)

    def reaching(self, read: set[str]) -> frozenset[str]:
        """What can affect a step through the setup. In doubt it is more, to keep cases apart."""
        direct = [each for name in read | {_EVERY_STEP} for each in self._affected_by.get(name, ())]
        return frozenset(reached(direct, self._affected_by))

    def _possible_targets(self, statement: Statement) -> set[str]:
        bound = statement.binds.difference(self.overridden)
        acts = any(isinstance(n, ast.Call | ast.AugAssign) for n in ast.walk(statement.node))
        if isinstance(statement.node, FUNCTIONS) or not (acts or statement.changes):
            return bound
        touched = self.names(statement.reads)
        return bound | (touched if touched <= self._variables else {_EVERY_STEP})
