"""Describes a hand-in by a set of hashes, each of which stands for a small fact about its code.

An expression has a *shape*, in which all variables look alike, and a *value*, in which each
variable stands for what was assigned to it. Both are features. So is a statement's shape together
with that of the statement around it, or of one that gave it a variable. None depends on a name, on
the order of independent statements, or on what stands between them.
"""

import ast
import builtins
import keyword
import re
from collections import ChainMap, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from grader.similarity.normalising import Scope, header, inner, only, parse
from grader.submission.notebook import CellPiece
from grader.submission.statements import COMPREHENSIONS, DEFINITIONS, at_any_depth

_BUILTINS = frozenset(vars(builtins))
_VARIABLE = 0  # the shape of every one
_UNORDERED = (ast.Add, ast.Mult, ast.BitAnd, ast.BitOr, ast.Eq, ast.NotEq, ast.And, ast.Or)
_LEAVES = (ast.Name, ast.Constant)  # what is made of these alone is no feature by itself
_TOKEN = re.compile(r"#.*|\w+|\S")
_TOKEN_RUN = 4


class Description(NamedTuple):
    """All that is compared of one hand-in."""

    features: Sequence[int]
    lines: Sequence[Sequence[int]]  # on which the statements with each feature begin
    spans: Sequence[tuple[int, int]]  # the first and last lines of those that take several
    tasks: Sequence[Sequence[int]]  # the features of each required name, if there are several
    spelling: int  # a hash of the live lines as they are written, without names and layout
    text: int  # a hash of the text, without its layout


class _Variable(NamedTuple):
    value: int
    origin: int  # the shape of the statement that assigned it


_Variables = ChainMap[str, _Variable]


def handed_out(sources: Iterable[str]) -> set[int]:
    """The shapes of the course's statements. What is dead in a starter may come to life."""
    shapes: set[int] = set()
    for source in sources:
        body, unread = parse(source)
        reader = _Reader(body, ())
        reader.block(body, ChainMap(), 0)
        shapes |= reader.shapes | _token_runs(unread).keys()
    return shapes


def describe(source: str, required: Sequence[str], given: Collection[int]) -> Description:
    """`required` are the names that a solution defines, and `given` is from `handed_out`."""
    body, unread = parse(source)
    module = Scope(body)
    tasks = [module.needed_for([name]) for name in required]
    needed = set[object]().union(*tasks)
    if not required:
        needed = module.needed_to_run()
    elif not module.bound.issuperset(required):  # the work may stand under another name
        needed |= module.needed_for([e.name for e in module.body if isinstance(e, DEFINITIONS)])
        if module.bound.isdisjoint(required):
            needed |= module.needed_to_run()
    body = only(module.body, needed)
    reader, variables = _Reader(body, given), _Variables()
    lines = defaultdict(set, {f: at for f, at in _token_runs(unread).items() if f not in given})
    by_task: list[set[int]] = [set() for _ in tasks if len(required) > 1]
    written, spellings = source.split("\n"), []
    for statement in body:
        reader.found = []
        reader.block([statement], variables, 0)
        if live := sorted({at for _, at in reader.found}):
            spellings.append(_spelling(written[at - 1] for at in (statement.lineno, *live)))
        for feature, at in reader.found:
            lines[feature].add(at)
        for features, task in zip(by_task, tasks, strict=False):
            if statement in task:
                features.update(feature for feature, _ in reader.found)
    hashes = hash(frozenset(spellings)), hash("".join(source.split()))
    starts = [sorted(each) for each in lines.values()]
    return Description([*lines], starts, reader.spans, [*map(sorted, by_task)], *hashes)


def _spelling(lines: Iterable[str]) -> int:
    tokens = (token for line in lines for token in _TOKEN.findall(line))
    return hash(tuple("" if _is_own_name(e) else e for e in tokens if e[0] not in "#()'\""))


def _token_runs(unread: Iterable[CellPiece]) -> dict[int, set[int]]:
    """The features of code that has no tree: a few tokens in a row, with all names alike."""
    found = defaultdict(set)
    for piece in unread:
        tokens = [
            ("" if _is_own_name(token) else token, number)
            for number, line in enumerate(piece.text.split("\n"), piece.line)
            for token in _TOKEN.findall(line)
            if not token.startswith("#")
        ]
        for start in range(len(tokens) - _TOKEN_RUN + 1):
            run, numbers = zip(*tokens[start : start + _TOKEN_RUN], strict=True)
            found[hash(run)].update(numbers)
    return found


def _is_own_name(token: str) -> bool:
    return token.isidentifier() and not (keyword.iskeyword(token) or token in _BUILTINS)


class _Reader:
    """Walks statements in order, and notes their features with the line of each."""

    def __init__(self, body: list[ast.stmt], given: Collection[int]) -> None:
        self.found: list[tuple[int, int]] = []
        self.spans: list[tuple[int, int]] = []
        self.shapes: set[int] = set()
        self._given = given
        self._own_attributes = set()  # which a student is free to rename
        for statement in at_any_depth(body):
            if isinstance(statement, DEFINITIONS):
                self._own_attributes.add(statement.name)
            for target in getattr(statement, "targets", ()):
                self._own_attributes.add(getattr(target, "attr", ""))
        self._parts: list[int] = []  # the features within the current statement
        self._origins: list[int] = []  # of the variables that it reads

    def block(self, body: Iterable[ast.AST], variables: _Variables, around: int) -> list[int]:
        """Returns the shapes of the statements, in an order of their own."""
        return sorted(self._statement(each, variables, around) for each in body)

    def _statement(self, node: ast.AST, variables: _Variables, around: int) -> int:
        if isinstance(node, DEFINITIONS):
            self._definition(node)
            variables[node.name] = _Variable(_VARIABLE, 0)
            return 0
        self._parts, self._origins = [], []
        parts = header(node)
        match node:
            case ast.If(ast.UnaryOp(ast.Not(), test)):  # its branches may have changed places
                parts = [test]
        read = [self._expression(part, variables) for part in parts]
        shape, value = _joined(type(node).__name__, read)
        self.shapes.add(shape)
        children = inner(node)
        ends = [getattr(part, "end_lineno", None) or 0 for part in (parts if children else [node])]
        first = getattr(node, "lineno", 0) or vars(parts[0])["lineno"]  # a `case` has no line
        if max(ends, default=0) > first:
            self.spans.append((first, max(ends)))
        if shape not in self._given:
            links = [hash((shape, other)) for other in (around, *self._origins) if other]
            self.found += [(feature, first) for feature in (value, *self._parts, *links)]
        match node:
            case ast.Assign(targets):
                for target in targets:
                    _bind(target, _Variable(read[-1][1], shape), variables)
            case ast.For(target):
                _bind(target, _Variable(value, shape), variables)
        if children:
            # What a branch assigns to an older variable stays in it, as it may never run.
            branch, otherwise = variables.new_child(), getattr(node, "orelse", [])
            held = self.block(children[: len(children) - len(otherwise)], branch, shape)
            self.block(otherwise, other := variables.new_child(), around)
            for name, variable in (*branch.maps[0].items(), *other.maps[0].items()):
                variables.setdefault(name, variable)
            if shape not in self._given:
                self.found.append((hash((shape, *held)), first))
        return shape

    def _definition(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        variables = _Variables()
        for place, each in enumerate([] if isinstance(node, ast.ClassDef) else node.args.args, 1):
            variables[each.arg] = _Variable(place, 0)
        self.block(node.body, variables, 0)

    def _expression(self, node: ast.AST, variables: _Variables) -> tuple[int, int]:
        """Its shape and its value."""
        label, ordered = type(node).__name__, True
        match node:
            case ast.Name(name, ast.Load()) if variable := variables.get(name):
                self._origins.append(variable.origin)
                return _VARIABLE, variable.value
            case ast.Name(name, context):
                is_builtin = isinstance(context, ast.Load) and name in _BUILTINS
                return (hash(name), hash(name)) if is_builtin else (_VARIABLE, _VARIABLE)
            case ast.Constant(constant):
                shape = hash(("constant", _essence(constant)))
                return shape, shape
            case ast.Attribute(_, name) if name not in self._own_attributes:
                label = name
            case ast.BinOp(op=sign) | ast.BoolOp(sign) | ast.UnaryOp(sign) | ast.Compare(_, [sign]):
                label, ordered = type(sign).__name__, not isinstance(sign, _UNORDERED)
            case ast.Call(ast.Name("min" | "max")):
                ordered = False
        parts = [part for part in ast.iter_child_nodes(node) if part._fields]
        if isinstance(node, (*COMPREHENSIONS, ast.Lambda)):  # their variables are their own
            own = (
                [e.target for e in node.generators] if hasattr(node, "generators") else [node.args]
            )
            variables = variables.new_child()
            for each in own:
                _bind(each, _Variable(_VARIABLE, 0), variables)
        shape, value = _joined(label, [self._expression(e, variables) for e in parts], ordered)
        if isinstance(node, ast.expr) and any(type(e) not in _LEAVES for e in parts):
            self._parts += [shape, value]
        return shape, value


def _joined(label: str, parts: list[tuple[int, int]], ordered: bool = True) -> tuple[int, int]:
    shapes, values = [shape for shape, _ in parts], [value for _, value in parts]
    if not ordered:
        shapes.sort()
        values.sort()
    return hash((label, *shapes)), hash((label, *values))


def _essence(constant: object) -> object:
    """A message is easily reworded, and `0.0` is as good as `0`."""
    if isinstance(constant, str):
        return "a message" if " " in constant.strip() else constant
    return constant if type(constant) in (int, float) else repr(constant)


def _bind(target: ast.AST, variable: _Variable, variables: _Variables) -> None:
    match target:
        case ast.Name(name) | ast.arg(name):
            variables[name] = variable
        case ast.Tuple(items) | ast.List(items) | ast.arguments(args=items):
            for place, item in enumerate(items):
                _bind(item, variable._replace(value=hash((variable.value, place))), variables)
