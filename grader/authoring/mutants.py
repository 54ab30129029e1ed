"""Makes small changes to a reference, one at a time.

The mutation tools on PyPI bring a test runner, a database or a UI along, and lack the swaps of
`min`, `all` and `abs` that students' mistakes resemble most.
"""

import ast
import copy
from collections.abc import Collection, Container, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from grader.hints.edit import Code, Edit, Kind, behaviour
from grader.hints.expression_edits import OTHER_SIGNS, SIGNS
from grader.submission.statements import NameGraph, is_main_guard

_OPERATORS = {sign: operator for operator, sign in SIGNS.items()}
_SWAP_COUNTS = {"<": 2, "<=": 2, ">": 2, ">=": 2, "/": 2, "//": 2, "@": 0}  # other signs have one
_OTHER_FUNCTION = {"min": "max", "max": "min", "all": "any", "any": "all", "sum": "max"}
_DROPPED_CALLS = ("abs", "round", "reversed", "sorted")
_DROPPED_METHODS = ("lower", "upper", "casefold", "strip", "lstrip", "rstrip", "replace")
_NAMING = (ast.Name, ast.FunctionDef, ast.ClassDef, ast.Lambda, ast.JoinedStr)


class Mutant(NamedTuple):
    """A solution with one small edit, and the line that the edit changes."""

    source: str
    number: int  # of the first changed line
    line: str
    becomes: str


class ComparedEffects(NamedTuple):
    """What the cases compare, beside values. Code that affects nothing else is left alone."""

    prints: bool = False
    raising_lines: Container[int] = ()
    message_lines: Container[int] = ()  # those of them whose exception's message counts
    files: bool = False
    prompts: bool = False


_ONLY_VALUES = ComparedEffects()


def mutants(
    source: str, names: Collection[str], observed: ComparedEffects = _ONLY_VALUES
) -> list[Mutant]:
    """The changes to the code that the given names can reach. With no names, it is a program."""
    code = Code(source.encode())
    tree = code.tree
    seen, found = {ast.dump(tree)}, []
    for node in _reachable(tree, names, observed):
        changes = [(node, variant) for variant in _variants(node)]
        for place, variant in changes + _forced_conditions(node):
            changed = _replaced(code, place, variant)
            if (dump := _dump(changed)) and dump not in seen:
                seen.add(dump)
                found.append(_mutant(source, changed))
    return sorted(found, key=lambda mutant: mutant.number)


def _reachable(tree: ast.Module, names: Collection[str], observed: ComparedEffects) -> list[Any]:
    """Leaves out each function and class that no reachable code names."""
    if not names:  # a program runs the body of its main guard
        bodies = (vars(node)["body"] if is_main_guard(node) else [node] for node in tree.body)
        tree = ast.Module([node for body in bodies for node in body], [])
    everything = list(_behaviour(tree, set(), observed))
    classes = (node for node in everything if isinstance(node, ast.ClassDef))
    members = {member for each in classes for member in each.body}
    definitions = {node for node in everything if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    # Python calls methods without naming them, and a decorator may register a function.
    on_demand = {each for each in definitions - members if not each.decorator_list}
    always = _behaviour(tree, on_demand, observed)
    named = (name for node in always if isinstance(node, _NAMING) for name in _names_in(node))
    graph = NameGraph(([each.name], _names_in(each)) for each in on_demand)
    used = graph.reached_from([*names, *named])
    return list(_behaviour(tree, {each for each in on_demand if each.name not in used}, observed))


def _names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _behaviour(
    node: ast.AST, unused: Container[ast.AST], observed: ComparedEffects
) -> Iterator[Any]:
    """The nodes that valid inputs can exercise."""
    raises = (each for each in ast.walk(node) if isinstance(each, ast.Raise))
    unread = (each for each in raises if each.lineno not in observed.message_lines)
    messages = {part for each in unread for part in ast.iter_child_nodes(each)}
    uncompared = messages | {*_enum_members(node)}
    return behaviour(node, lambda n: n in unused or n in uncompared or _is_aside(n, observed))


def _enum_members(tree: ast.AST) -> Iterator[ast.stmt]:
    """They are compared by their names, whatever their values are."""
    for node in ast.walk(tree):
        bases = map(ast.unparse, getattr(node, "bases", ()))
        if any(base.endswith(("Enum", "Flag")) for base in bases):
            yield from (each for each in vars(node)["body"] if isinstance(each, ast.Assign))


def _is_aside(node: ast.AST, observed: ComparedEffects) -> bool:
    match node:
        case ast.Raise():
            return node.lineno not in observed.raising_lines
        case ast.Expr(ast.Call(ast.Name("print"), keywords=keywords)):
            is_written = observed.files and any(each.arg == "file" for each in keywords)
            is_error = any("stderr" in ast.unparse(each.value) for each in keywords)
            return is_error or not (observed.prints or is_written)
        case ast.Expr(ast.Call(ast.Attribute(_, "close"), [])):  # Python closes a dropped file
            return True
        case ast.arguments():
            return True
        case ast.Call(ast.Name("input" | "TypeVar" as name)):
            return not (name == "input" and observed.prompts)
        case ast.keyword("flush" | "encoding" | "slots" | "frozen"):
            return True
        case ast.If(ast.Name("TYPE_CHECKING")):
            return True
        case ast.If(ast.Compare(ast.Name("__name__"))) | ast.Assign(
            [ast.Name("__all__" | "__slots__")]
        ):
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
            for other in _swaps(node.op):
                yield _with(node, op=other())
        case ast.Compare(ops=ops):
            for index, op in enumerate(ops):
                for other in _swaps(op):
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
        case ast.Expr(ast.Call() | ast.Yield() | ast.YieldFrom()) | ast.Raise():
            yield ast.Pass()
        case ast.Return(None | ast.Constant(None)):
            yield ast.Return(ast.Constant(0))
        case ast.Return():
            yield ast.Return(ast.Constant(None))


def _swaps(operator: ast.AST) -> list[type]:
    sign = SIGNS[type(operator)]
    return [_OPERATORS[each] for each in OTHER_SIGNS[sign].split(",")[: _SWAP_COUNTS.get(sign, 1)]]


def _forced_conditions(node: Any) -> list[tuple[Any, ast.AST]]:
    """These survive where no case takes a branch, or none needs a filter."""
    if isinstance(node, ast.If):
        is_guard = isinstance(node.body[-1], ast.Raise)  # dropping the `raise` tests that branch
        return [
            (node.test, ast.Constant(value)) for value in (True, False) if value or not is_guard
        ]
    filters = (test for loop in getattr(node, "generators", ()) for test in loop.ifs)
    return [(test, ast.Constant(True)) for test in filters]


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _replaced(code: Code, node: Any, variant: ast.AST) -> str:
    """Edits the text, not the tree, so that a diff shows the author's own lines."""
    text = ast.unparse(variant)
    edits = (Edit(*code.span(node), each, node.lineno, Kind.VALUE) for each in (text, f"({text})"))
    bare, bracketed = (edit.apply(code.source).decode() for edit in edits)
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
