"""A hand-in's syntax trees in a plain form: one spelling for each thing, and no dead code.

Dead code is found by names alone. A wrong guess costs a little evidence, and is the same in a copy.
"""

import ast
import builtins
import operator
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import Any

from grader.submission.layout import every_file
from grader.submission.notebook import CellPiece, pieces
from grader.submission.statements import DEFINITIONS, NameGraph

_MOST_REPAIRS = 10  # in one top-level statement
_OPPOSITES: dict[type, type] = {ast.Eq: ast.NotEq, ast.In: ast.NotIn, ast.Is: ast.IsNot}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_MIRRORED: dict[type, type] = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_OPERATIONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
}

_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_EXITS = (ast.Return, ast.Raise, ast.Break, ast.Continue)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_NEW_OBJECTS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
_ACTING_BUILTINS = ("print", "exit", "quit", "next", "setattr")


def parse(source: str) -> tuple[list[ast.stmt], list[CellPiece]]:
    """The top-level statements of all the files and cells, and the pieces that are past repair."""
    body: list[ast.stmt] = []
    unread = []
    respelling = _Respelling()
    for file in every_file(source):
        for piece in pieces(file.text, file.line):
            if tree := _repaired(piece.text):
                respelling.lines_above = piece.line - 1
                respelling.visit(tree)
                body += tree.body
            else:
                unread.append(piece)
    respelling.settle_conditions()
    return body, unread


def _repaired(code: str) -> ast.Module | None:
    """A line with a syntax error gives way to one that does nothing, so that the rest counts."""
    lines = code.split("\n")
    for _ in range(_MOST_REPAIRS):
        try:
            return ast.parse("\n".join(lines))
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
        indent = _indent(lines[at])
        below = next((line for line in lines[at + 1 :] if line.strip()), "")
        blank = indent + ("if _:" if len(_indent(below)) > len(indent) else "pass")
        lines[at] = "" if lines[at] == blank else blank
    return None


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


class _Respelling:
    """Rewrites a tree from its leaves up, and numbers its lines as in the whole text."""

    def __init__(self) -> None:
        self.lines_above = 0
        self._bound: list[str] = []
        self._constants: list[tuple[str, ast.Constant]] = []
        self._conditions: list[ast.If | ast.While] = []

    def settle_conditions(self) -> None:
        """A flag that never changes, as in `if debug:`, gives way to its value."""
        flags = dict(self._constants)
        same = (name for name, each in self._constants if each.value == flags[name].value)
        for name in Counter(self._bound) - Counter(same):
            flags.pop(name, None)
        for each in self._conditions if flags else ():
            if isinstance(test := _settled(each.test, flags), ast.Constant):
                each.test = test

    def visit(self, node: ast.AST) -> ast.AST:
        fields = vars(node)
        if "lineno" in fields:
            fields["lineno"] += self.lines_above
            fields["end_lineno"] += self.lines_above
        match node:
            case ast.Name(_, ast.Load()) | ast.Constant():
                return node
            case ast.Name(name) | ast.arg(name):
                self._bound.append(name)
        for name in node._fields:
            value = fields.get(name)
            if name in ("annotation", "returns"):
                fields[name] = None
            elif isinstance(value, list):
                fields[name] = [self.visit(e) if isinstance(e, ast.AST) else e for e in value]
            elif isinstance(value, ast.AST) and value._fields:
                fields[name] = self.visit(value)
        plain = _respelt(node)
        match plain:
            case ast.Assign([ast.Name(name)], ast.Constant() as constant):
                self._constants.append((name, constant))
            case ast.If() | ast.While():
                self._conditions.append(plain)
        return plain if plain is node else ast.copy_location(plain, node)


def _settled(test: ast.expr, flags: dict[str, ast.Constant]) -> Any:
    match test:
        case ast.Name(name):
            return flags.get(name, test)
        case ast.UnaryOp(sign, operand):
            return _respelt(ast.UnaryOp(sign, _settled(operand, flags)))
        case ast.BoolOp(sign, values):
            return _respelt(ast.BoolOp(sign, [_settled(each, flags) for each in values]))
        case ast.Compare(left, [sign], [right]):
            return _comparison(_settled(left, flags), sign, _settled(right, flags))
    return test


def _respelt(node: ast.AST) -> Any:
    match node:
        case ast.AnnAssign(target, value=value):
            return ast.Assign([target], value) if value else ast.Pass()
        case ast.AugAssign(target, sign, value):
            old = ast.Name(target.id, ast.Load()) if isinstance(target, ast.Name) else target
            return _respelt(ast.Assign([target], _respelt(ast.BinOp(old, sign, value))))
        case ast.Assign([ast.Name(name)], ast.Name(same)) if name == same:
            return ast.Pass()
        case ast.BinOp(left, sign, right) if constant := _folded(left, sign, right):
            return constant
        case ast.BinOp(left, ast.Add() | ast.Sub(), ast.Constant(0)):
            return left
        case ast.BinOp(left, ast.Mult(), ast.Constant(1)):
            return left
        case ast.Call(ast.Name("list"), [], []):
            return ast.List([], ast.Load())
        case ast.Call(ast.Name("dict"), [], []):
            return ast.Dict([], [])
        case ast.Call(ast.Name("range") as name, [ast.Constant(0), stop]):
            return ast.Call(name, [stop], [])
        case ast.Compare(left, signs, others):
            links = [*map(_comparison, [left, *others], signs, others)]
            return links[0] if len(links) == 1 else ast.BoolOp(ast.And(), links)
        case ast.UnaryOp(ast.Not(), operand):
            return _negated(operand) or node
        case ast.BoolOp(sign, values):
            decisive = isinstance(sign, ast.Or)
            if any(isinstance(e, ast.Constant) and e.value is decisive for e in values):
                return ast.Constant(decisive)
    return node


def _comparison(left: ast.expr, sign: ast.cmpop, right: ast.expr) -> ast.expr:
    if type(sign) in _MIRRORED:
        left, sign, right = right, _MIRRORED[type(sign)](), left
    match left, right:
        case ast.Call(ast.Name("len")), ast.Constant(0) if isinstance(sign, ast.Lt):
            return ast.Constant(False)
    return _folded(left, sign, right) or ast.Compare(left, [sign], [right])


def _folded(left: ast.expr, sign: ast.AST, right: ast.expr) -> ast.Constant | None:
    """What two integers give, or two strings that are compared."""
    if type(left) is ast.Constant and type(right) is ast.Constant and type(sign) in _OPERATIONS:
        kinds = {type(left.value), type(right.value)}
        if kinds <= {int, bool} or (kinds == {str} and isinstance(sign, ast.cmpop)):
            return ast.Constant(_OPERATIONS[type(sign)](left.value, right.value))
    return None


def _negated(test: ast.expr) -> ast.expr | None:
    match test:
        case ast.Constant(value):
            return ast.Constant(not value)
        case ast.Compare(left, [ast.Lt()], [right]):
            return ast.Compare(right, [ast.LtE()], [left])
        case ast.Compare(left, [ast.LtE()], [right]):
            return ast.Compare(right, [ast.Lt()], [left])
        case ast.Compare(left, [sign], others):
            return ast.Compare(left, [_OPPOSITES[type(sign)]()], others)
    return None


def header(statement: ast.AST) -> list[ast.AST]:
    """The parts of a statement, without the statements in it."""
    values = (value for name, value in ast.iter_fields(statement) if name not in _BLOCKS)
    parts = (each for value in values for each in (value if isinstance(value, list) else [value]))
    return [each for each in parts if isinstance(each, ast.AST)]


def inner(statement: ast.AST) -> list[ast.AST]:
    """The statements and the clauses directly in it."""
    return [each for block in _BLOCKS for each in getattr(statement, block, ())]


class Scope:
    """The statements of a module or a function, and which of them need which."""

    def __init__(self, body: list[ast.stmt]) -> None:
        """The functions in it lose their dead code at once."""
        self.body = _reachable(body)
        self.bound: set[str] = set()
        self._links: list[tuple[Collection[object], Collection[object]]] = []
        self._effects: list[ast.AST] = []
        self._prints: list[ast.AST] = []
        self._changes: list[tuple[str, ast.AST]] = []
        self._private: dict[str, bool] = {}  # whether a name only ever holds a new container
        self._returns = False
        for statement in self.body:
            self._add(statement, None, None)
        self._graph = NameGraph(self._links)

    def needed_for(self, names: Collection[str]) -> set[object]:
        """The statements and the names on which these names depend."""
        return self._graph.reached_from(names)

    def needed_to_run(self) -> set[object]:
        """Those on which its effects depend. Where a value is returned, printing is debugging."""
        seen_outside = (each for name, each in self._changes if not self._private.get(name))
        prints = [] if self._returns else self._prints
        effects = [*self._effects, *seen_outside, *prints]
        # With no effect at all, a `return` was forgotten, and any variable may be the result.
        return self._graph.reached_from(effects or self.bound)

    def _add(self, statement: ast.AST, parent: ast.AST | None, loop: ast.AST | None) -> None:
        nodes = [node for part in header(statement) for node in ast.walk(part)]
        reads = {e.id for e in nodes if type(e) is ast.Name and type(e.ctx) is ast.Load}
        reads |= {e.attr for e in nodes if type(e) is ast.Attribute}  # as in `tools.helper`
        binds = {e.id for e in nodes if type(e) is ast.Name and type(e.ctx) is ast.Store}
        if isinstance(statement, DEFINITIONS):
            reads |= _prune_definition(statement)
            binds = {statement.name}
        elif children := inner(statement):
            binds = set()  # a loop is needed only for what it holds
            for child in children:
                self._add(child, statement, statement if isinstance(statement, _LOOPS) else loop)
        elif any(isinstance(node, ast.Yield | ast.YieldFrom | ast.Await) for node in nodes):
            self._effects.append(statement)
        else:
            self._note(statement, binds, loop)
        self.bound |= binds
        self._links += [(binds, [statement]), ([statement], [*reads, parent])]

    def _note(self, statement: ast.AST, binds: set[str], loop: ast.AST | None) -> None:
        changed: list[ast.expr] = []
        match statement:
            case ast.Break() | ast.Continue():  # needed if its loop is
                self._links.append(([loop], [statement]))
            case ast.Return() | ast.Raise():
                self._effects.append(statement)
                self._returns |= isinstance(statement, ast.Return) and bool(statement.value)
            case ast.Global(names) | ast.Nonlocal(names):
                self._links.append(([None], names))  # every outermost statement leads to None
                self._effects.append(statement)
            case ast.ImportFrom(names=aliases):
                self._links += [([each.asname], [each.name]) for each in aliases if each.asname]
            case ast.Expr(ast.Call(ast.Name("print"), keywords=options)):
                if all(each.arg != "file" for each in options):
                    self._prints.append(statement)
            case ast.Expr(ast.Call(ast.Name(name))):
                if name in _ACTING_BUILTINS or not hasattr(builtins, name):
                    self._effects.append(statement)
            case ast.Expr(ast.Call(ast.Attribute() as method)):
                changed = [method]
            case ast.Assign(targets, value):
                changed = targets
                for name in binds:
                    self._private[name] = _is_new(value) and self._private.get(name, True)
            case ast.Delete(targets):
                changed = targets
        for name in _owners(changed):
            self._changes.append((name, statement))
            self._links.append(([name], [statement]))


def _is_new(value: ast.expr) -> bool:
    """Whether nothing else can refer to it."""
    match value:
        case ast.Call(ast.Name("list" | "set" | "dict" | "sorted")) | ast.Constant(str()):
            return True
        case ast.BinOp(left):
            return _is_new(left)
    return isinstance(value, _NEW_OBJECTS)


def _owners(targets: list[ast.expr]) -> Iterator[str]:
    """The names whose items or attributes these are."""
    for target in targets:
        if isinstance(target, ast.Tuple | ast.List):
            yield from _owners(target.elts)
        elif not isinstance(target, ast.Name | ast.Starred):
            while isinstance(target, ast.Attribute | ast.Subscript):
                target = target.value
            yield getattr(target, "id", "")


def _prune_definition(
    definition: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef,
) -> set[str]:
    """Returns the names from outside that it still reads."""
    scope = Scope(definition.body)
    if isinstance(definition, ast.ClassDef):
        needed = scope.needed_for(scope.bound)
    else:
        needed = scope.needed_to_run() - {each.arg for each in definition.args.args}
    definition.body = only(scope.body, needed)
    return {each for each in needed if isinstance(each, str)} - scope.bound


def only(body: list[ast.stmt], needed: set[object]) -> list[ast.stmt]:
    """The needed statements. They lose the others that they hold."""
    kept = [statement for statement in body if statement in needed]
    for statement in kept:
        if not isinstance(statement, DEFINITIONS):
            for block in vars(statement).keys() & _BLOCKS:
                setattr(statement, block, only(getattr(statement, block), needed))
    return kept


def _is_empty(test: ast.expr) -> bool:
    match test:
        case ast.List([]) | ast.Tuple([]) | ast.Call(ast.Name("range"), [ast.Constant(0)]):
            return True
    return isinstance(test, ast.Constant) and not test.value


def _reachable(body: list[ast.stmt]) -> list[ast.stmt]:
    kept: list[ast.stmt] = []
    for statement in body:
        match statement:
            case ast.If(ast.Constant(constant)) if constant:
                kept += _reachable(statement.body)
            case ast.If(test) | ast.While(test) | ast.For(_, test) if _is_empty(test):
                kept += _reachable(statement.orelse)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                singles = (ast.Assign([t], v) for t, v in zip(targets, values, strict=True))
                kept += [ast.copy_location(each, statement) for each in singles]
            case _:
                if not isinstance(statement, DEFINITIONS):
                    for block in vars(statement).keys() & _BLOCKS:
                        setattr(statement, block, _reachable(getattr(statement, block)))
                kept.append(statement)
        if kept and isinstance(kept[-1], _EXITS):
            break
    return kept
