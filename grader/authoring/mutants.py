"""Makes small changes to a reference, one at a time.

The mutation tools on PyPI bring a test runner, a database or a UI along, and lack the swaps of
`min`, `all` and `abs` that students' mistakes resemble most.
"""

import ast
import copy
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

_SWAPS: dict[type, tuple[type, ...]] = {
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add,),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Mult, ast.Div),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.BitXor: (ast.BitOr,),
    ast.LShift: (ast.RShift,),
    ast.RShift: (ast.LShift,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
}
_OTHER_FUNCTION = {"min": "max", "max": "min", "all": "any", "any": "all", "sum": "max"}
_DROPPED_CALLS = ("abs", "round", "reversed", "sorted")
_DROPPED_METHODS = ("lower", "upper", "casefold", "strip", "lstrip", "rstrip", "replace")
_NOT_BEHAVIOUR = ("annotation", "returns", "decorator_list", "pattern", "type_params")


class Mutant(NamedTuple):
    source: str
    number: int  # of the first changed line
    line: str
    becomes: str


def mutants(source: str) -> list[Mutant]:
    tree = ast.parse(source)
    seen, found = {ast.dump(tree)}, []
    for node in _behaviour(tree):
        changes = [(node, variant) for variant in _variants(node)]
        for place, variant in changes + _forced_conditions(node):
            changed = _replaced(source, place, variant)
            if (dump := _dump(changed)) and dump not in seen:
                seen.add(dump)
                found.append(_mutant(source, changed))
    return sorted(found, key=lambda mutant: mutant.number)


def _behaviour(node: ast.AST) -> Iterator[Any]:
    """The nodes that valid inputs can exercise."""
    if _is_aside(node):
        return
    if isinstance(node, ast.expr | ast.stmt):
        yield node
    if isinstance(node, ast.JoinedStr):  # positions inside one are unreliable in Python 3.11
        return
    for field, value in ast.iter_fields(node):
        children = value if isinstance(value, list) else [value]
        for child in children if field not in _NOT_BEHAVIOUR else ():
            if isinstance(child, ast.AST):
                yield from _behaviour(child)


def _is_aside(node: ast.AST) -> bool:
    match node:
        case ast.Raise() | ast.Assert() | ast.arguments() | ast.If(body=[ast.Raise()], orelse=[]):
            return True
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
            return True
        case ast.If(ast.Compare(ast.Name("__name__"))) | ast.Assign([ast.Name("__all__")]):
            return True
        case ast.Assign(value=ast.Subscript(ast.Name("list" | "tuple" | "dict" | "set"))):
            return True  # a type alias
    return type(node).__name__ == "TypeAlias"


def _variants(node: Any) -> Iterator[ast.AST]:
    if isinstance(node, ast.Call) and any(each.arg == "key" for each in node.keywords):
        yield _with(node, keywords=[each for each in node.keywords if each.arg != "key"])
    match node:
        case ast.Call(ast.Attribute(value, method)) if method in _DROPPED_METHODS:
            yield value
        case ast.BinOp() | ast.BoolOp() | ast.AugAssign():
            for other in _SWAPS.get(type(node.op), ()):
                yield _with(node, op=other())
        case ast.Compare(ops=ops):
            for index, op in enumerate(ops):
                for other in _SWAPS[type(op)]:
                    yield _with(node, ops=[*ops[:index], other(), *ops[index + 1 :]])
        case ast.UnaryOp(ast.Not() | ast.USub() | ast.Invert(), operand):
            yield operand
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Constant(str(value)):
            yield ast.Constant(f"{value}?")
        case ast.Call(ast.Name(name), [argument, *_]) if name in _DROPPED_CALLS:
            as_list = ast.Call(ast.Name("list"), [argument], [])
            yield as_list if name in ("reversed", "sorted") else argument
        case ast.Call(ast.Name(name), arguments) if name in _OTHER_FUNCTION:
            yield _with(node, func=ast.Name(_OTHER_FUNCTION[name]))
            if name in ("min", "max") and len(arguments) > 1:
                yield from arguments
        case ast.IfExp(_, chosen, otherwise):
            yield from (chosen, otherwise)
        case ast.Continue():
            yield from (ast.Break(), ast.Pass())
        case ast.Break():
            yield ast.Continue()
        case ast.Expr(ast.Call()):
            yield ast.Pass()
        case ast.Return(None | ast.Constant(None)):
            yield ast.Return(ast.Constant(0))
        case ast.Return():
            yield ast.Return(ast.Constant(None))


def _forced_conditions(node: Any) -> list[tuple[Any, ast.AST]]:
    """These survive where no case takes a branch, or none needs a filter."""
    if isinstance(node, ast.If):
        return [(node.test, ast.Constant(value)) for value in (True, False)]
    filters = (test for loop in getattr(node, "generators", ()) for test in loop.ifs)
    return [(test, ast.Constant(True)) for test in filters]


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _replaced(source: str, node: Any, variant: ast.AST) -> str:
    """Edits the text, not the tree, so that a diff shows the author's own lines."""
    lines = source.encode().split(b"\n")  # column offsets count bytes
    before = b"\n".join([*lines[: node.lineno - 1], lines[node.lineno - 1][: node.col_offset]])
    after = b"\n".join(
        [lines[node.end_lineno - 1][node.end_col_offset :], *lines[node.end_lineno :]]
    )
    text = ast.unparse(variant)
    bare, bracketed = (f"{before.decode()}{each}{after.decode()}" for each in (text, f"({text})"))
    return bare if isinstance(node, ast.stmt) or _dump(bare) == _dump(bracketed) else bracketed


def _dump(source: str) -> str | None:
    try:
        return ast.dump(ast.parse(source))
    except SyntaxError:
        return None


def _mutant(source: str, changed: str) -> Mutant:
    old, new = source.split("\n"), changed.split("\n")
    start = _shared_start(old, new)
    end = _shared_start(old[start + 1 :][::-1], new[start + 1 :][::-1])
    line, becomes = (" ".join(map(str.strip, each[start : len(each) - end])) for each in (old, new))
    return Mutant(changed, start + 1, line, becomes)


def _shared_start(old: list[str], new: list[str]) -> int:
    return len([*takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))])
