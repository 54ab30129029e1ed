"""Makes a test's many small steps into statements, and takes each verdict out of them.

An assertion becomes a value that a step gives, and a verdict on it outside the sandbox.
"""

import ast
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple, cast

from grader.authoring.importing.moved import Unmovable
from grader.authoring.importing.suites.embedding import ApproxBase
from grader.authoring.importing.suites.script import (
    Script,
    Step,
    call_of,
    crossed,
    is_plain,
    is_variable,
    names_in,
    source_of,
    substituted,
    variables,
)
from grader.model.values.arrays import Array
from grader.model.values.comparing import parts
from grader.model.values.tables import Table

Origins = dict[ast.AST, str]  # the variable that a folded expression was the value of

EQUAL = {"compare": ["python"]}
_ANY_ORDER = EQUAL | {"ignore": ["order"]}
_APPROX_DEFAULTS = 1e-12, 1e-6
_OF_THE_ORIGINAL = ("id", "type", "shares_memory", "may_share_memory")
_FINE = 0.01  # below it, no answer lies exactly on a bound, so `<` is as good as `<=`
_REPEATING = (ast.Lambda, ast.comprehension, ast.For, ast.While, ast.FunctionDef, ast.ClassDef)


def _assigned(step: Step) -> tuple[str, ast.expr] | None:
    """The variable and the value of a step that is a plain assignment."""
    match step.node:
        case ast.Assign([ast.Name(name)], value) if not step.raises:
            return name, value
    return None


def with_shared(script: Script, own: list[Step], shared: list[Step]) -> list[Step]:
    """A test's steps, after those of its file, class and fixtures that it needs."""
    needed, chosen = {name for step in own for name in variables(step.node)}, []
    for step in reversed(shared):
        targets = step.node.targets if isinstance(step.node, ast.Assign) else [step.node]
        made = {name for target in targets for name in variables(target)}
        is_change = isinstance(targets[0], ast.Attribute | ast.Subscript)
        is_effect = is_change or not made.isdisjoint(script.dropped)
        if isinstance(step.node, ast.Assert):
            is_effect, made = bool(step.owner), set()  # those of the file itself are a test apart
        if is_effect or made & needed:
            needed |= {*variables(step.node)}
            chosen.append(step)
    if {script.makers[name] for name in needed} - {step.owner for step in (*own, *shared)}:
        raise Unmovable("it uses a value that an earlier test has made")
    return [*chosen[::-1], *own]


def folded(script: Script, steps: list[Step]) -> tuple[list[Step], Origins]:
    """A variable that is read once gives way to its value, if that keeps the order of all."""
    steps = [replace(each, node=deepcopy(each.node)) for each in _without_idle(script, steps)]
    uses = Counter(name for step in steps for name in variables(step.node))
    origins: Origins = {}
    literals: dict[str, Step] = {}
    done: list[Step] = []
    for step in steps:
        values = {}
        for name in reversed(step.operands):
            last = next((each for each in reversed(done) if not each.is_literal), None)
            if last and uses[name] == 2 and (made := _assigned(last)) and made[0] == name:
                values[name] = made[1]
                step.stdin, step.files = last.stdin + step.stdin, step.files | last.files
                _remove(done, last)
        for name in _read_once(step.node):
            if name in literals and uses[name] == 2:
                values[name] = vars(literals[name].node)["value"]
                _remove(done, literals[name])
        origins |= {value: name for name, value in values.items()}
        step.node = substituted(step.node, values)
        if made := _assigned(step):
            if uses[made[0]] == 1:
                step.node, origins[made[1]] = ast.Expr(made[1]), made[0]
            elif step.is_literal:
                literals[made[0]] = step
        done.append(step)
    return done, origins


def _remove(steps: list[Step], step: Step) -> None:
    del steps[next(at for at in reversed(range(len(steps))) if steps[at] is step)]


def _read_once(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name):
        yield node.id
    children = [*ast.iter_child_nodes(node)]
    if not any(isinstance(each, _REPEATING) for each in (node, *children[-1:])):
        for child in children:
            yield from _read_once(child)


def _without_idle(script: Script, steps: list[Step]) -> list[Step]:
    """Drops the steps whose value nobody reads, if they cannot fail and change nothing."""
    read: set[str] = set()
    kept: list[Step] = []
    streams: set[bool] = set()  # those that a later step reads, by whether each is of errors
    first_call = next((at for at, each in enumerate(steps) if not _is_idle(script, each)), 0)
    for at, step in reversed([*enumerate(steps)]):
        name, value = _assigned(step) or ("", None)
        is_needed = name in read or not _is_idle(script, step)
        if isinstance(value, ast.Call) and names_in(value) == ["printed"]:
            stream = "errors" in ast.unparse(value)
            is_needed = is_needed or (stream in streams and at > first_call)  # it clears the text
            streams |= {stream} if is_needed else set()
        if is_needed:
            read.update(variables(step.node))
            kept.append(step)
    return kept[::-1]


def _is_idle(script: Script, step: Step) -> bool:
    match _assigned(step):
        case _, ast.Call(ast.Name("printed" | "raised" | "type" as name)):
            return name not in script.asked
        case _, (
            ast.JoinedStr()
            | ast.Call(ast.Attribute(ast.Constant(str()), "format"))
            | ast.BinOp(ast.Constant(str()), ast.Mod())
        ):
            return script.plain.issuperset(step.operands)  # a message for a failed assertion
    return step.is_literal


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
                options = EQUAL if wanted is None else {}
                return Observed(left, options, wanted) if self._is_answer(left) else None
            case ast.Compare(left, [ast.Eq()], [right]) if sides := self._sides(left, right):
                return self._equal(*sides)
            case ast.Call(ast.Name("assert_same_items"), [left, right]):
                if (sides := self._sides(left, right)) and is_plain(sides[1]):
                    return Observed(sides[0], _ANY_ORDER, crossed(sides[1]))
            case ast.Call(ast.Name("isinstance" | "assert_type"), [left, kind]):
                # A copy may be of another class, so the sandbox says this, and only this.
                return Observed(call_of("isinstance", left, kind), EQUAL, True)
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
        return Observed(call_of("bool", value), EQUAL, value is test)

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
