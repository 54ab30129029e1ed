"""Edits of one expression, and of a name that is misspelt."""

import ast
import builtins
import difflib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from grader.hints.edit import Code, Edit, Kind
from grader.submission.statements import bound_by, read_by, statements

Variants = Iterator[tuple[str, Kind]]
Scope = ast.FunctionDef | ast.Module

SIGNS: dict[type, str] = {
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
    ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in",
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Pow: "**", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<",
    ast.RShift: ">>", ast.MatMult: "@", ast.And: "and", ast.Or: "or",
}  # fmt: skip
# What each sign is mistaken for, the nearest first. Mutation testing takes the first one or two.
OTHER_SIGNS = {
    "<": "<=,>,>=,==,!=", "<=": "<,>=,>,==", ">": ">=,<,<=,==,!=", ">=": ">,<=,<,==",
    "==": "!=,<=,>=,<,>,in", "!=": "==,<,>,not in", "is": "is not,==", "is not": "is,!=",
    "in": "not in,==", "not in": "in,!=", "+": "-,*", "-": "+", "*": "+,/,**,@", "/": "*,//,%",
    "//": "*,/,%", "%": "//,/", "**": "*", "&": "|", "|": "&", "^": "|,**", "<<": ">>", ">>": "<<",
    "@": "*", "and": "or", "or": "and",
}  # fmt: skip
# These only suggest edits. A real grade decides whether one is a repair.
_OTHER_NAMES = {
    "min": "max", "max": "min", "all": "any", "any": "all", "sum": "max len", "len": "sum",
    "int": "float round", "float": "int", "round": "int", "list": "tuple sorted",
    "reversed": "sorted", "insert": "append", "tuple": "list",
    "set": "list dict.fromkeys", "sorted": "list", "append": "extend add", "extend": "append",
    "add": "append", "remove": "pop", "pop": "remove", "index": "count", "count": "index",
    "lower": "upper", "upper": "lower", "keys": "values items", "values": "keys items",
    "items": "keys values", "floor": "ceil", "ceil": "floor", "minimum": "maximum",
    "maximum": "minimum", "argmin": "argmax", "argmax": "argmin", "sort": "reverse",
    "reverse": "sort", "startswith": "endswith", "endswith": "startswith",
}  # fmt: skip
_BUILT_IN = sorted(name for name in vars(builtins) if not name.startswith("_"))
_METHODS = sorted({name for kind in (list, str, dict, set) for name in dir(kind) if name[0] != "_"})
_MOST_LOOKUPS, _LONGEST_NAME = 100, 40  # comparing spellings is slow, and quadratic in their length


def variants(code: Code, node: Any, variables: Sequence[str]) -> Variants:
    """What else the expression could have been. `variables` are those in its scope."""
    if isinstance(node, ast.Name):
        yield from _names(code, node, variables)
    if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        return
    yield from _operators(code, node)
    yield from _literals(code, node, variables)
    if isinstance(node, ast.Call):
        yield from _calls(code, node, variables)
    yield from _by_role(code, node, variables)


def _names(code: Code, node: ast.Name, variables: Sequence[str]) -> Variants:
    if code.is_called(node):
        yield from ((name, Kind.CALL) for name in _OTHER_NAMES.get(node.id, "").split())
    elif isinstance(node.ctx, ast.Load) or not isinstance(code.parent[node], ast.Tuple):
        yield from ((name, Kind.VARIABLE) for name in variables if name != node.id)


def _operators(code: Code, node: Any) -> Variants:
    match node:
        case ast.Compare(left, operators, rest):
            parts = [code.operand(left)]
            for operator, each in zip(operators, rest, strict=True):
                parts += [SIGNS[type(operator)], code.operand(each)]
            for at in range(1, len(parts), 2):
                for sign in OTHER_SIGNS[parts[at]].split(","):
                    is_membership = sign.endswith("in") and not parts[at].endswith("in")
                    kind = Kind.VALUE if is_membership else Kind.COMPARISON
                    yield " ".join([*parts[:at], sign, *parts[at + 1 :]]), kind
            yield from _tests(code, node)
        case ast.BinOp(left, operator, right):
            first, sign, second = code.operand(left), SIGNS[type(operator)], code.operand(right)
            for other in OTHER_SIGNS[sign].split(","):
                yield f"{first} {other} {second}", Kind.OPERATOR
            yield f"{second} {sign} {first}", Kind.ARGUMENTS
            is_one = getattr(right, "value", None) == 1
            yield first, Kind.OFF_BY_ONE if is_one else Kind.OPERATOR
            yield second, Kind.OPERATOR
            if isinstance(left, ast.BinOp):  # the brackets in another place
                a, b = code.operand(left.left), code.operand(left.right)
                yield f"{a} {SIGNS[type(left.op)]} ({b} {sign} {second})", Kind.OPERATOR
            if isinstance(right, ast.BinOp):
                a, b = code.operand(right.left), code.operand(right.right)
                yield f"({first} {sign} {a}) {SIGNS[type(right.op)]} {b}", Kind.OPERATOR
            if sign == "-":
                yield f"abs({first} - {second})", Kind.OPERATOR
                yield f"max(0, {first} - {second})", Kind.OPERATOR
        case ast.BoolOp(operator, values):
            sign, parts = SIGNS[type(operator)], [code.operand(each) for each in values]
            yield f" {OTHER_SIGNS[sign]} ".join(parts), Kind.CONDITION
            yield f" {sign} ".join(parts[::-1]), Kind.CONDITION
            match values:  # as in `x == 1 or 2`
                case [
                    ast.Compare(left, [test]),
                    ast.Constant() | ast.List() | ast.Tuple() | ast.Name(),
                ]:
                    again = f"{code.operand(left)} {SIGNS[type(test)]} {parts[1]}"
                    yield f"{parts[0]} {sign} {again}", Kind.COMPARISON
            for at in range(len(parts)):
                yield f" {sign} ".join(parts[:at] + parts[at + 1 :]), Kind.CONDITION
        case ast.UnaryOp(operator, operand):
            kind = Kind.CONDITION if isinstance(operator, ast.Not) else Kind.OPERATOR
            yield code.operand(operand), kind
        case ast.Attribute(owner, name):
            for other in _OTHER_NAMES.get(name, "").split():
                yield f"{code.operand(owner)}.{other}", Kind.CALL
            if not code.is_called(node):
                yield f"{code.text(node)}()", Kind.CALL
        case ast.Subscript(owner, index):
            yield code.operand(owner), Kind.VALUE
            if not isinstance(index, ast.Slice) and isinstance(owner, ast.Attribute):
                yield f"{code.text(owner)}({code.text(index)})", Kind.CALL
            if not isinstance(index, ast.Slice | ast.Tuple):
                yield code.operand(index), Kind.VALUE
                yield f"{code.operand(owner)}[:{code.operand(index)}]", Kind.VALUE
                if isinstance(owner, ast.Name) and not isinstance(index, ast.Constant):
                    yield f"{owner.id}.get({code.text(index)}, 0)", Kind.VALUE
        case ast.Slice(lower, upper, None) if bool(lower) != bool(upper):
            yield f":{code.text(lower)}" if lower else f"{code.text(upper or node)}:", Kind.VALUE


def _tests(code: Code, node: ast.Compare) -> Variants:
    """Changes to more than the sign of a comparison."""
    left, right = code.operand(node.left), code.operand(node.comparators[0])
    match node.comparators:
        case [ast.List([]) | ast.Tuple([]) | ast.Constant(None | False | "")]:
            yield from ((f"not {left}", Kind.COMPARISON), (f"bool({left})", Kind.COMPARISON))
        case [ast.Constant(int(value))] if 0 <= value <= 2:
            for sign, other in itertools.product(("==", "!="), (value - 1, value + 1)):
                yield f"{left} {sign} {other}", Kind.CONDITION
        case [ast.Name() | ast.Subscript()] if isinstance(node.left, ast.Name | ast.Subscript):
            for index in (1, 0):  # whole records are compared, where one field should be
                yield f"{left}[{index}] {SIGNS[type(node.ops[0])]} {right}[{index}]", Kind.VALUE


def _literals(code: Code, node: Any, variables: Sequence[str]) -> Variants:
    match node:
        case ast.Constant(bool(value)):
            yield str(not value), Kind.CONSTANT
            if isinstance(code.parent[node], ast.Return):
                for name, test in itertools.product(variables, ("== 1", "> 0", "== 0")):
                    yield f"{name} {test}", Kind.RESULT
        case ast.Constant(int(value) | float(value)) if abs(value) < 1e18:
            is_offset = isinstance(getattr(code.parent[node], "op", None), ast.Add | ast.Sub)
            kind = Kind.OFF_BY_ONE if is_offset and value == 1 else Kind.CONSTANT
            others = dict.fromkeys([value + 1, value - 1, 0, 1, -1])
            yield from ((str(other), kind) for other in others if other != value)
            yield from ((name, Kind.VARIABLE) for name in variables)
            if isinstance(code.parent[node], ast.Assign):
                yield from ((f"float('{sign}inf')", Kind.CONSTANT) for sign in ("", "-"))
                yield "None", Kind.CONSTANT
        case ast.Constant(None) if isinstance(code.parent[node], ast.Assign):
            yield from ((each, Kind.CONSTANT) for each in ("0", "[]"))
        case ast.Constant(str(word)) if word.title() in ("True", "False") or word.isdecimal():
            yield word.title(), Kind.CONSTANT
        case ast.List([]) | ast.Tuple([]) | ast.Dict([]):
            yield from ((each, Kind.VALUE) for each in ("[]", "()", "{}", "set()"))
        case ast.List(items) | ast.Tuple(items):
            listed = ", ".join(map(code.text, items))
            yield f"({listed},)" if isinstance(node, ast.List) else f"[{listed}]", Kind.VALUE
            if len(items) == 1:
                yield code.operand(items[0]), Kind.VALUE
                yield "[]", Kind.VALUE
            yield from _swaps(code, node, items)


def _swaps(code: Code, node: ast.AST, items: Sequence[ast.expr]) -> Variants:
    start, end = code.span(node)
    for first, second in itertools.combinations(items[:4], 2):
        (a, b), (c, d), source = code.span(first), code.span(second), code.source
        swapped = source[start:a] + source[c:d] + source[b:c] + source[a:b] + source[d:end]
        yield swapped.decode(), Kind.ARGUMENTS


def _calls(code: Code, node: ast.Call, variables: Sequence[str]) -> Variants:
    name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
    arguments = [
        code.operand(each) if isinstance(each, ast.GeneratorExp) else code.text(each)
        for each in node.args
    ]
    keywords = {each.arg: code.text(each) for each in node.keywords}

    def call(*parts: str) -> str:
        return f"{code.text(node.func)}({', '.join(parts)})"

    yield from _swaps(code, node, node.args)
    is_lazy = name in ("filter", "map", "zip", "reversed", "range", "keys", "values", "items")
    if is_lazy and not hasattr(code.parent[node], "iter"):
        yield f"list({code.text(node)})", Kind.CALL
    for own in code.tree.body:
        if isinstance(own, ast.FunctionDef) and own.name == name and not keywords:
            lacking = len(own.args.args) - len(arguments)
            for at in range(len(arguments) + 1):
                for added in variables if lacking == 1 else ():
                    yield call(*arguments[:at], added, *arguments[at:]), Kind.CALL
                if lacking == -1:
                    yield call(*arguments[:at], *arguments[at + 1 :]), Kind.CALL
    if name in ("sort", "sorted") and "reverse" not in keywords:
        yield call(*arguments, *keywords.values(), "reverse=True"), Kind.ORDER
    if name in ("sort", "sorted", "min", "max") and "key" not in keywords:
        for key in ("lambda item: item[1]", "lambda item: -item[1]", "len"):
            yield call(*arguments, *keywords.values(), f"key={key}"), Kind.ORDER
    for dropped in keywords:
        rest = (text for key, text in keywords.items() if key != dropped)
        yield call(*arguments, *rest), Kind.ORDER if dropped in ("key", "reverse") else Kind.CALL
    if isinstance(node.func, ast.Attribute):
        owner = code.operand(node.func.value)
        yield owner, Kind.CALL
        if name == "sort":  # it gives None, where a sorted list is wanted
            yield f"sorted({', '.join([owner, *keywords.values()])})", Kind.CALL
        elif name == "reverse":
            yield f"{owner}[::-1]", Kind.CALL
        elif name in ("append", "extend") and arguments:
            yield f"{owner} + [{arguments[0]}]", Kind.CALL
            yield f"{owner}.insert(0, {arguments[0]})", Kind.CALL
            yield call(f"({', '.join(arguments)})"), Kind.CALL
        elif name in ("len", "length", "size", "sorted", "max", "min", "sum"):
            function = "len" if name in ("length", "size") else name
            yield f"{function}({', '.join([owner, *keywords.values()])})", Kind.CALL
        elif name == "pop" and len(arguments) == 1:
            yield call(), Kind.CALL
        elif name == "pop" and not arguments:
            yield call("0"), Kind.CALL
    elif len(arguments) == 1:
        yield code.operand(node.args[0]), Kind.CALL
        yield f"{name}[{arguments[0]}]", Kind.CALL
        if name in ("list", "tuple"):
            yield f"[{arguments[0]}]" if name == "list" else f"({arguments[0]},)", Kind.VALUE
        if name == "range":
            yield call("1", *arguments), Kind.OFF_BY_ONE
            yield f"range(len({arguments[0]}))", Kind.LOOP
    if name == "range" and len(arguments) == 3:
        yield from ((call(*part), Kind.LOOP) for part in (arguments[:2], arguments[1:]))
    if name == "range" and len(arguments) == 2:
        yield call(*arguments, "-1"), Kind.LOOP


def _by_role(code: Code, node: Any, variables: Sequence[str]) -> Variants:
    """Edits that depend on where the expression stands."""
    parent, text = code.parent[node], code.operand(node)
    if isinstance(node, ast.Slice | ast.Starred | ast.Lambda) or code.is_called(node):
        return
    if getattr(parent, "test", None) is node or node in getattr(parent, "ifs", ()):
        yield f"not {text}", Kind.CONDITION
        if isinstance(parent, ast.While):
            yield from ((f"{name} and {text}", Kind.CONDITION) for name in variables)
        for part in ast.walk(node):
            match part:  # an index that nothing keeps inside the sequence
                case ast.Subscript(ast.Name(sequence), ast.Name() | ast.BinOp() as index):
                    yield f"{code.text(index)} < len({sequence}) and {text}", Kind.CONDITION
        return
    if getattr(parent, "iter", None) is node:
        yield f"list({text})", Kind.COPY
        yield f"reversed({text})", Kind.ORDER
        yield from ((f"range(len({text}))", Kind.LOOP), (f"enumerate({text})", Kind.LOOP))
        yield from ((f"range({text})", Kind.LOOP), (f"{text}[1:]", Kind.LOOP))
        match node:
            case ast.Call(ast.Name("range"), [*_, ast.Call(ast.Name("len"), [items])]):
                yield code.text(items), Kind.LOOP
        return
    is_plain = isinstance(node, ast.Name | ast.Subscript | ast.Call | ast.Attribute | ast.BinOp)
    if not is_plain or isinstance(parent, ast.Expr | ast.Attribute):
        return
    if getattr(parent, "value", None) is not node or not isinstance(parent, ast.Subscript):
        yield from ((f"{text} + 1", Kind.OFF_BY_ONE), (f"{text} - 1", Kind.OFF_BY_ONE))
    if isinstance(parent, ast.Tuple | ast.Lambda) or getattr(parent, "slice", None) is node:
        yield f"-{text}", Kind.ORDER
    if isinstance(node, ast.Name | ast.Subscript):
        if isinstance(parent, ast.Assign | ast.Return | ast.Call):
            yield from ((f"{text}.copy()", Kind.COPY), (f"list({text})", Kind.COPY))
            yield f"[row.copy() for row in {text}]", Kind.COPY
        yield from ((f"{text}[{index}]", Kind.VALUE) for index in (0, 1))
        yield f"len({text})", Kind.VALUE
        if isinstance(parent, ast.AugAssign | ast.BinOp | ast.Call):
            yield from ((f"[{text}]", Kind.VALUE), (f"({text},)", Kind.VALUE))
    if isinstance(node, ast.Name) and not isinstance(parent, ast.Subscript):
        parameters = variables[:3]
        yield from ((f"{name}[{text}]", Kind.VALUE) for name in parameters if name != text)
    if isinstance(parent, ast.Return):
        yield f"{text}[::-1]", Kind.ORDER
        yield from ((f"{name}({text})", Kind.RESULT) for name in ("list", "tuple", "int", "len"))
        yield from ((f"{text}[:{name}]", Kind.RESULT) for name in variables[:3])
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "input":
        yield f"int({text})", Kind.VALUE


class Speller:
    """Corrects the names in one piece of code."""

    def __init__(self, code: Code) -> None:
        self._code, self._lookups = code, itertools.count()
        body = code.tree.body
        self._functions = [each.name for each in body if isinstance(each, ast.FunctionDef)]
        self._known = {*_BUILT_IN, *bound_by(statements(body))}

    def respellings(self, scope: Scope, variables: Sequence[str]) -> Iterator[Edit]:
        """Replaces every use of an unknown name at once, and corrects the names of methods."""
        code, functions = self._code, self._functions
        own = statements(scope.body if isinstance(scope, ast.Module) else [scope])
        unbound = read_by(own) - bound_by(own) - self._known
        unknown: dict[str, list[ast.Name]] = {}
        targets: list[ast.Name] = []
        for node in ast.walk(scope):
            match node:
                case ast.Name(name) if name in unbound:
                    unknown.setdefault(name, []).append(node)
                case ast.Assign([ast.Name() as target]):
                    targets.append(target)
                case ast.Call(ast.Name(name) as called) if name in functions:
                    yield from (code.replace(called, other, Kind.CALL) for other in functions)
                case ast.Attribute(owner, name) if name not in _METHODS:
                    for other in self._close(name, _METHODS, 0.75):
                        yield code.replace(node, f"{code.operand(owner)}.{other}", Kind.NAME)
        for name, uses in unknown.items():
            yield from (code.replace(target, name, Kind.VARIABLE) for target in targets)
            spans = sorted(map(code.span, uses))
            between = [code.source[a[1] : b[0]].decode() for a, b in itertools.pairwise(spans)]
            close = self._close(name, [*variables, *functions, *_BUILT_IN], 0.6)
            for other in (*close, *(functions if code.is_called(uses[0]) else variables)):
                text = other.join(["", *between, ""])
                yield Edit(spans[0][0], spans[-1][1], text, min(u.lineno for u in uses), Kind.NAME)

    def _close(self, name: str, among: Sequence[str], likeness: float) -> list[str]:
        if len(name) > _LONGEST_NAME or next(self._lookups) >= _MOST_LOOKUPS:
            return []
        return difflib.get_close_matches(name, among, 2, likeness)
