"""Splits an assertion into a value that a step gives, and a verdict on it outside the sandbox."""

import ast
from collections import Counter
from typing import Any, NamedTuple, cast

from grader.authoring.importing.suites.embedding import ApproxBase
from grader.authoring.importing.suites.folding import Origins
from grader.authoring.importing.suites.script import (
    Script,
    Step,
    crossed,
    is_plain,
    is_variable,
    source_of,
    variables,
)
from grader.model.values.arrays import Array
from grader.model.values.comparing import parts
from grader.model.values.tables import Table

EQUAL = {"compare": ["python"]}
_SAME: dict[str, Any] = {}
_ANY_ORDER = EQUAL | {"ignore": ["order"]}
_APPROX_DEFAULTS = 1e-12, 1e-6
_OF_THE_ORIGINAL = ("id", "type", "shares_memory", "may_share_memory")
_FINE = 0.01  # below it, no answer lies exactly on a bound, so `<` is as good as `<=`


class Observed(NamedTuple):
    """A step's expression, and the keys of a case that judge its value."""

    value: ast.expr
    options: dict[str, Any]
    expect: Any = None
    then: list[ast.stmt] | None = None


class _Inside(Exception):
    """Only the solution's own objects can decide."""


class Splitter:
    """For the folded steps of one test."""

    def __init__(self, script: Script, steps: list[Step], origins: Origins) -> None:
        self._script, self._origins = script, origins
        self._literals = {variables(s.node)[0]: s.node for s in steps if s.is_literal}
        self._mentions = Counter(name for step in steps for name in {*variables(step.node)})
        self.moved_out: set[ast.stmt] = set()  # literals that only a verdict needs

    def asserts(self, node: ast.stmt) -> bool:
        """Whether a step is there to judge."""
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            return False
        helpers = (self._script.provided.get(name, "") for name in self._script.reached(node))
        return any(
            isinstance(part, ast.Assert)
            or (isinstance(part, ast.Raise) and code is node)
            or getattr(part, "attr", getattr(part, "id", "")).lower().startswith("assert")
            for code in (node, *map(ast.parse, helpers))
            for part in ast.walk(code)
        )

    def split(self, node: ast.stmt, with_tolerance: bool = True) -> Observed | None:
        """None if the step must stay as it is."""
        match node:
            case ast.Assert(test) | ast.Expr(test) if found := self._compared(test):
                if with_tolerance or "tolerance" not in found.options:
                    return found
        if isinstance(node, ast.Assert) and not self._is_predicate(_unnegated(node.test)):
            return self._truth(node.test)
        try:
            return self._judged(node)
        except _Inside:
            return self._truth(node.test) if isinstance(node, ast.Assert) else None

    def is_constant(self, value: ast.expr) -> bool:
        """Whether later steps cannot change the reference's value of an expression."""
        found = (self._script.names.get(self._variable(e)) for e in getattr(value, "elts", [value]))
        return all(isinstance(each, int | float | str) for each in found)

    def _compared(self, test: ast.expr) -> Observed | None:
        """For the assertions that a case's own keys can make."""
        match test:
            case ast.UnaryOp(ast.Not(), ast.Compare(left, [ast.NotEq()], [right])):
                return self._compared(ast.Compare(left, [ast.Eq()], [right]))
            case ast.Compare(left, [ast.Is()], [ast.Constant(None | True | False as wanted)]):
                options = EQUAL if wanted is None else _SAME
                return Observed(left, options, wanted) if self._is_answer(left) else None
            case ast.Compare(left, [ast.Eq()], [right]) if sides := self._sides(left, right):
                return self._equal(*sides)
            case ast.Call(ast.Name("assert_same_items"), [left, right]):
                if (sides := self._sides(left, right)) and is_plain(sides[1]):
                    return Observed(sides[0], _ANY_ORDER, crossed(sides[1]))
            case ast.Call(ast.Name("isinstance" | "assert_type"), [left, kind]):
                # A copy may be of another class, so the sandbox says this, and only this.
                return Observed(ast.Call(ast.Name("isinstance"), [left, kind], []), EQUAL, True)
            case ast.Call(ast.Name("assert_near"), [left, right, ast.Constant(margin)]):
                return self._near(self._sides(left, right), margin)
            case ast.Compare(
                ast.Call(ast.Name("abs"), [ast.BinOp(left, ast.Sub(), right)]),
                [ast.Lt() | ast.LtE() as operator],
                [ast.Constant(int(margin) | float(margin))],
            ) if isinstance(operator, ast.LtE) or margin < _FINE:
                return self._near(self._sides(left, right), margin)
        return None

    def _sides(self, left: ast.expr, right: ast.expr) -> tuple[ast.expr, Any] | None:
        """The solution's expression and the teacher's value, whichever way round they stand."""
        for answer, wanted in ((left, right), (right, left)):
            if not self._involves(wanted) and self._is_answer(answer):
                return answer, eval(source_of(wanted), self._script.names)
        return None

    def _equal(self, answer: ast.expr, wanted: Any) -> Observed | None:
        if isinstance(wanted, ApproxBase) and not wanted.nan_ok:
            absolute = _APPROX_DEFAULTS[0] if wanted.abs is None else wanted.abs
            relative = _APPROX_DEFAULTS[1] if wanted.rel is wanted.abs is None else wanted.rel or 0
            return self._near((answer, wanted.expected), absolute, relative, with_items=True)
        return Observed(answer, EQUAL, crossed(wanted)) if _is_simple(wanted) else None

    def _near(
        self, sides: Any, absolute: Any, relative: Any = 0, with_items: bool = False
    ) -> Observed | None:
        if not sides or not {type(absolute), type(relative)} <= {int, float}:
            return None
        answer, wanted = sides
        kinds = (int, float, complex, *(list, tuple, dict) * with_items)
        found = self._script.names.get(self._variable(answer))
        if not (isinstance(wanted, kinds) and _is_simple(wanted) and _is_simple(found)):
            return None
        options = {"compare": ["python", "expect"], "tolerance": absolute}
        options |= {"relative_tolerance": relative} if relative else {}
        options |= {"ignore": ["sequence_types"]} if isinstance(wanted, list | tuple) else {}
        return Observed(answer, options, crossed(wanted))

    def _truth(self, test: ast.expr) -> Observed | None:
        value = _unnegated(test)
        if _decides(value) or (isinstance(value, ast.Call) and not self._involves(value.func)):
            return None
        return Observed(ast.Call(ast.Name("bool"), [value], []), EQUAL, value is test)

    def _is_predicate(self, test: ast.expr) -> bool:
        """Whether it is the teacher's code that says yes or no, and not the solution's."""
        if isinstance(test, ast.Call):
            owner = test.func.value if isinstance(test.func, ast.Attribute) else test.func
            return not self._involves(owner) or self._variable(owner) in self._script.plain
        return _decides(test)

    def _variable(self, node: ast.AST) -> str:
        return node.id if isinstance(node, ast.Name) else self._origins.get(node, "")

    def _involves(self, node: ast.AST) -> bool:
        reached = self._script.reached(node) - self._script.provided.keys()
        asked = self._script.asked | {"printed", "raised"}
        return any(is_variable(name) or name in asked for name in reached)

    def _is_answer(self, node: ast.expr) -> bool:
        """Whether all of it is for the solution to compute, and can then leave the sandbox."""
        operands: list[ast.expr] = []
        try:
            self._outside(node, operands, None)
        except _Inside:
            return False
        items = node.elts if isinstance(node, ast.Tuple | ast.List) else [node]
        return operands in ([node], items)

    def _judged(self, node: ast.stmt) -> Observed:
        mentioned = Counter(variables(node))
        own = {name for name in mentioned if self._mentions[name] == 1}
        literals = [n for n in mentioned if n in self._literals and self._mentions[n] == 2]
        targets = (e for e in ast.walk(node) if isinstance(getattr(e, "ctx", None), ast.Store))
        bound = {name for each in targets for name in variables(each)}
        if isinstance(node, ast.Assign) or not own.issuperset(bound):
            raise _Inside  # later steps need what it makes
        operands: list[ast.expr] = []
        self._outside(node, operands, {*own, *literals}, is_top=True)
        given = {name for each in operands for name in variables(each)}  # so it may be changed
        literals, operands = [name for name in literals if name not in given], []
        code = self._outside(node, operands, {*own, *literals}, is_top=True)
        # A student may choose any object for a constant that is only told from others.
        is_chosen = any(getattr(e, "id", "") in self._script.asked for e in operands)
        is_chosen &= any(
            isinstance(e, ast.Eq | ast.NotEq | ast.In | ast.NotIn) for e in ast.walk(node)
        )
        if not operands or (is_chosen and operands[1:]):
            raise _Inside
        for part in ast.walk(code):
            if isinstance(part, ast.Name) and part.id.startswith("answer[") and not operands[1:]:
                part.id = "answer"
        before = [self._literals[name] for name in literals]
        self.moved_out.update(before)
        value = ast.Tuple(operands) if operands[1:] else operands[0]
        return Observed(value, EQUAL, then=[*before, code])

    def _outside(
        self, node: Any, operands: list[ast.expr], own: set[str] | None, is_top: bool = False
    ) -> Any:
        """A copy with `answer[n]` for each part that a step must compute.

        `own` are the variables that only the copy has. With None, as little as can be is copied.
        """
        if isinstance(node, list):
            return [self._outside(each, operands, own, is_top) for each in node]
        if not isinstance(node, ast.AST) or not self._involves(node):
            return node
        variable = self._variable(node)
        if isinstance(node, ast.Name) and variable in (own or ()):
            return node
        if _asks_for_identity(node):
            raise _Inside
        if not isinstance(node, ast.Name) and (is_top or self._opens(node, own is not None)):
            count = len(operands)
            is_still_top = is_top and isinstance(node, ast.Assert | ast.Expr | ast.UnaryOp)
            try:
                fields = dict(ast.iter_fields(node)).items()
                copied = {key: self._outside(v, operands, own, is_still_top) for key, v in fields}
                return type(node)(**copied)
            except _Inside:
                del operands[count:]
                if is_top or _decides(node):
                    raise
        if variable not in self._script.plain:
            raise _Inside
        known = [self._variable(each) for each in operands]
        if variable not in known:
            known.append(variable)
            operands.append(cast(ast.expr, node))
        return ast.Name(f"answer[{known.index(variable)}]")

    def _opens(self, node: ast.AST, with_oracles: bool) -> bool:
        """Whether an operation belongs to the verdict, and not to the answer."""
        if not (variable := self._variable(node)) or _holds_verdict(node):
            return True
        if variable not in self._script.plain:  # such as `zip` or `approx` of plain values
            return True
        # An oracle, such as `sorted(data)`, works on the teacher's data alone.
        is_teachers = self._script.asked.isdisjoint(self._script.reached(node))
        return with_oracles and is_teachers and self._literals.keys() >= {*variables(node)} > set()


def _unnegated(test: ast.expr) -> ast.expr:
    return test.operand if isinstance(test, ast.UnaryOp) and type(test.op) is ast.Not else test


def _decides(node: ast.AST) -> bool:
    return isinstance(node, ast.Compare | ast.BoolOp) or isinstance(getattr(node, "op", 0), ast.Not)


def _holds_verdict(node: ast.AST) -> bool:
    """A difference, as in `abs(f(1) - 3.14)`, has the expected value in it too."""
    return any(_decides(part) or isinstance(part, ast.Sub) for part in ast.walk(node))


def _asks_for_identity(node: ast.AST) -> bool:
    """A copy would not have it."""
    match node:
        case ast.Compare(_, [ast.Is()], [ast.Constant()]):
            return False
        case ast.Compare(_, operators):
            return any(isinstance(each, ast.Is | ast.IsNot) for each in operators)
    function = getattr(node, "func", None)
    return getattr(function, "id", getattr(function, "attr", "")) in _OF_THE_ORIGINAL


def _is_simple(value: Any) -> bool:
    """An array's `==` gives no single answer."""
    return is_plain(value) and {Array, Table}.isdisjoint(map(type, parts(crossed(value))))
