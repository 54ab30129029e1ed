"""Which part of an exercise's setup a case depends on. It goes by names, and runs nothing."""

import ast
from collections.abc import Collection

from grader.submission.statements import FUNCTIONS, Statement, dependencies, reached

_EVERY_STEP = ""  # in place of a variable, for setup such as `random.seed(n)`


class SetupUse:
    """The setup as the cases with these inputs see it. An input outlives a variable of its name."""

    def __init__(self, setup: list[Statement], inputs: Collection[str]) -> None:
        self._setup = setup
        self._modules = {name for each in setup if each.module for name in each.binds}
        bound = {name for each in setup for name in each.binds}
        self._variables = bound - self._modules | {*inputs}
        self.overridden = bound & {*inputs}
        self._made_from = {n: r for n, r in dependencies(setup).items() if n not in inputs}
        self._changes = {each: self._likely_changes(each) for each in setup}
        self._affected_by: dict[str, set[str]] = {}
        for each in setup:
            for name in self._possible_targets(each):
                self._affected_by.setdefault(name, set()).update(each.reads)

    def names(self, read: set[str]) -> set[str]:
        """The names that the steps read, and all that those are made from."""
        return reached(read, self._made_from)

    def shown(self, read: set[str]) -> list[Statement]:
        """What an example needs. In doubt it has less, as the rest may be hidden cases' data."""
        kept = set[Statement]()
        while found := self._needed(read, kept) - kept:
            kept |= found
        return [each for each in self._setup if each in kept]

    def _needed(self, read: set[str], known: set[Statement]) -> set[Statement]:
        """One pass from the steps backwards. What is `known` may also need later statements."""
        held = {name for each in known for name in each.reads - each.binds}
        late = {name for each in known for name in each.reads - each.reads_at_once}
        needed, kept = set(read), set()
        carried = set[str]()  # into a later block, which may have made them itself
        for each in reversed(self._setup):
            is_assignment = isinstance(each.node, ast.Assign | ast.AnnAssign)
            wanted = needed | late | (carried if is_assignment else set())
            made = each.binds - self.overridden
            if not (made & wanted or self._changes[each] & (wanted | held)):
                continue
            kept.add(each)
            if is_assignment:
                needed, carried = needed - made | each.reads, carried - made
            elif hasattr(each.node, "body"):
                needed, carried = needed | each.reads - made, carried | each.reads & made
            else:
                needed |= each.reads
        return kept

    def reaching(self, read: set[str]) -> frozenset[str]:
        """What can affect a step through the setup. In doubt it is more, to keep cases apart."""
        direct = [each for name in read | {_EVERY_STEP} for each in self._affected_by.get(name, ())]
        return frozenset(reached(direct, self._affected_by))

    def _likely_changes(self, statement: Statement) -> set[str]:
        if isinstance(statement.node, ast.Assign | ast.AnnAssign) and statement.binds - {"_"}:
            return set()  # as in `secret = items.copy()`
        changed = statement.changes | self._first_arguments(statement)
        seeds = any(getattr(n, "attr", "").endswith("seed") for n in ast.walk(statement.node))
        if not seeds and (statement.binds or changed & self._variables):
            changed -= self._modules  # as in `random.shuffle(secret)`
        return changed - self.overridden

    def _first_arguments(self, statement: Statement) -> set[str]:
        """What calls such as `random.shuffle(items)` are made to change."""
        found = set()
        for node in () if isinstance(statement.node, FUNCTIONS) else ast.walk(statement.node):
            match node:
                case ast.Expr(ast.Call(called, [ast.Name(name), *_])) | ast.Assign(
                    [ast.Name("_")], ast.Call(called, [ast.Name(name), *_])
                ):
                    owner, dot, method = ast.unparse(called).partition(".")
                    if not dot or (owner in self._modules and not method.endswith("seed")):
                        found.add(name)
        return found & statement.reads

    def _possible_targets(self, statement: Statement) -> set[str]:
        bound = statement.binds - self.overridden
        acts = any(isinstance(n, ast.Call | ast.AugAssign) for n in ast.walk(statement.node))
        if isinstance(statement.node, FUNCTIONS) or not (acts or statement.changes):
            return bound
        touched = self.names(statement.reads)
        return bound | (touched if touched <= self._variables else {_EVERY_STEP})
