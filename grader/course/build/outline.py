"""The outline of a reference: its public signatures, with nothing of how it works."""

import ast
import builtins
import copy
import inspect
import textwrap
from collections.abc import Collection, Iterator
from enum import Enum, Flag
from importlib.util import decode_source
from typing import Any

from grader.course.format.exercise_files import ExerciseFiles
from grader.submission.statements import bound_by, statements

_LINE_WIDTH = 80
_INDENT = "    "
# These change how a definition is used. Others, such as a cache, are part of the solution.
_INTERFACE_DECORATORS = {
    *("property", "cached_property", "setter", "deleter", "staticmethod", "classmethod"),
    *("dataclass", "contextmanager"),
}
_WRAPPERS = {"property", "staticmethod", "classmethod"}
_PLAIN_DEFAULTS = (type(None), bool, int, str)
_CODE = (ast.Lambda, ast.comprehension, ast.NamedExpr)
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def declaration(files: ExerciseFiles) -> str:
    """The outline: Python in which each `def` lacks its body. The reference must have each name."""
    values = {}
    for name in files.environment.names:
        where = ("names",) if name in files.spec.names else ("function",)
        is_called = name in files.environment.functions
        values[name] = files.defined(files.reference_path, name, where, callable_only=is_called)
    if not values:
        return ""
    outline = _Outline(files)
    parts = []
    for name in sorted(values, key=outline.line_of):  # a base class comes before its heirs
        match outline.definitions.get(name):
            case ast.ClassDef() as node:
                parts.append(outline.of_class(node, values[name]))
            case ast.FunctionDef() | ast.AsyncFunctionDef() as node:
                parts.append(outline.of_function(node))
            case _ if name in outline.given:
                continue
            case ast.Assign(value=ast.Name(other)) if (
                callable(values.get(other)) and other not in outline.undeclared
            ):
                parts.append(f"{name} = {other}")
            case _ if name in files.environment.functions or inspect.isroutine(values[name]):
                parts.append(_header(name, values[name]))  # as in `f = cache(g)`
            case _:
                parts.append(f"{name} = ...")
        outline.undeclared.discard(name)
    imports = sorted(outline.imports, key=lambda line: (line.startswith("from "), line))
    return "\n\n".join(filter(None, ["\n".join(imports), *parts]))


class _Private(Exception):
    """An expression cannot be written without a private part of the reference."""


class _Outline:
    """Writes definitions in terms of built-ins, allowed imports, `given` and `names` alone."""

    def __init__(self, files: ExerciseFiles) -> None:
        source = decode_source(files.module(files.reference_path).content)
        given, own = (statements(ast.parse(text).body) for text in (files.spec.given, source))
        self._names = {*files.environment.names}
        self._importable = {
            name: ast.unparse(each.node)
            for each in given + own
            for name in each.binds
            if each.module in files.environment.packages
        }
        self.given = bound_by(given)
        self.definitions = {name: each.node for each in own for name in each.binds}
        self.undeclared = {*self._names}
        self.imports: set[str] = set()

    def line_of(self, name: str) -> int:
        return getattr(self.definitions.get(name), "lineno", 0)

    def of_function(self, node: _Function) -> str:
        arguments = copy.deepcopy(node.args)
        arguments.defaults = [self._default(each) for each in arguments.defaults]
        arguments.kw_defaults = [each and self._default(each) for each in arguments.kw_defaults]
        named = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
        for each in filter(None, [*named, arguments.vararg, arguments.kwarg]):
            each.annotation = self._annotation(each.annotation)
        returns = self._annotation(node.returns)
        opening = f"{'async ' * isinstance(node, ast.AsyncFunctionDef)}def {node.name}("
        closing = f") -> {ast.unparse(returns)}:" if returns else "):"
        parameters = list(_parameters(arguments))
        lines = [opening + ", ".join(parameters) + closing]
        if len(lines[0]) > _LINE_WIDTH:
            lines = [opening, *(f"{_INDENT}{each}," for each in parameters), closing]
        return "\n".join([*self._decorators(node), *lines])

    def of_class(self, node: ast.ClassDef, real: Any) -> str:
        decorators = self._decorators(node)
        bases, body = self._flattened(node)
        has_fields = any("dataclass" in each or "NamedTuple" in each for each in decorators + bases)
        members: dict[tuple[str, ...], str] = {}  # a later one overrides
        for member in body:
            match member:
                case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                    if _is_public(name):
                        members[name, *self._decorators(member)] = self.of_function(member)
                case ast.AnnAssign(ast.Name(name), annotation, value) if name[0] != "_":
                    hint = ast.unparse(self._annotation(annotation) or ast.Name("object"))
                    default = self._default(value) if value and has_fields else ast.Constant(...)
                    members[name,] = f"{name}: {hint}" + f" = {ast.unparse(default)}" * bool(value)
                case ast.Assign([ast.Name("__slots__")]) if body != node.body:
                    continue  # they would lack those of the private base
                case ast.Assign(_, value):
                    for name in filter(_is_public, _assigned(member)):
                        declared = {key[0] for key in members}
                        if name not in declared and _only_renames(value, declared, real):
                            members[name,] = f"{name} = {ast.unparse(value)}"
                        elif line := self._attribute(name, real):
                            members[name,] = line
        heading = f"class {node.name}({', '.join(bases)}):" if bases else f"class {node.name}:"
        inside = textwrap.indent("\n".join(members.values()) or "pass", _INDENT)
        return "\n".join([*decorators, heading, inside])

    def _attribute(self, name: str, real: Any) -> str:
        """Declares what a class has got by assignment, without saying how it was made."""
        value = inspect.getattr_static(real, name, ...)
        if isinstance(real, type) and issubclass(real, Enum) and name in real.__members__:
            if not issubclass(real, int | float | str | Flag):
                return f"{name} = ..."
            self.imports.add("from enum import auto")  # such a class refuses `...`
            return f"{name} = auto()"
        if isinstance(value, property):
            lines = ["@property", f"def {name}(self):"]
            lines += [f"@{name}.setter", f"def {name}(self, value):"] if value.fset else []
            lines += [f"@{name}.deleter", f"def {name}(self):"] if value.fdel else []
            return "\n".join(lines)
        if isinstance(value, staticmethod | classmethod):
            return f"@{type(value).__name__}\n{_header(name, value.__func__)}"
        if callable(value) and inspect.isroutine(value):
            return _header(name, value)
        if not name.startswith("_"):
            return f"{name} = ..."
        # As in `__hash__ = None` and `__slots__ = ("x", "y")`. Private names are the solution's.
        is_names = type(value) in (tuple, list) and all(
            type(each) is str and _is_public(each) for each in value
        )
        return f"{name} = {value!r}" if value is None or is_names else ""

    def _flattened(self, node: ast.ClassDef) -> tuple[list[str], list[ast.stmt]]:
        """A class's bases and members, with those of a private base class as its own."""
        bases: list[str] = []
        body: list[ast.stmt] = []
        for base in node.bases:
            parent = self.definitions.get(ast.unparse(base))
            if public := self._public(base):
                bases.append(ast.unparse(public))
            elif isinstance(parent, ast.ClassDef) and parent.lineno < node.lineno:
                inherited_bases, inherited = self._flattened(parent)
                bases, body = bases + inherited_bases, inherited + body
        return list(dict.fromkeys(bases)), body + node.body

    def _decorators(self, node: _Function | ast.ClassDef) -> list[str]:
        lines = []
        for each in node.decorator_list:
            owner, _dot, last = ast.unparse(each).partition("(")[0].rpartition(".")
            if last in _INTERFACE_DECORATORS and (owner == node.name or self._public(each)):
                lines.append(f"@{ast.unparse(each)}")
        return lines

    def _default(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Name) and node.id not in self._names:
            constant = getattr(self.definitions.get(node.id), "value", None)
            node = constant if isinstance(constant, ast.Constant) else node
        return self._public(node) or ast.Constant(...)

    def _annotation(self, node: ast.expr | None) -> ast.expr | None:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            try:
                node = ast.parse(node.value, mode="eval").body
            except SyntaxError:
                return None
        if not (public := node and self._public(node, with_aliases=True)):
            return None
        unknown_yet = self.undeclared | (self.given - self._importable.keys())
        return ast.Constant(ast.unparse(public)) if _used(public) & unknown_yet else public

    def _public(self, node: ast.expr, with_aliases: bool = False) -> ast.expr | None:
        """The expression if a solution could have it too. Its imports are then noted."""
        try:
            public = self._expanded(node, with_aliases)
        except (_Private, RecursionError):  # an alias may name itself
            return None
        assert isinstance(public, ast.expr)
        self.imports |= {self._importable[name] for name in _used(public) & {*self._importable}}
        return public

    def _expanded(self, node: ast.AST, with_aliases: bool) -> ast.AST:
        if isinstance(node, _CODE) or (with_aliases and isinstance(node, ast.Call)):
            raise _Private
        if isinstance(node, ast.Name):
            if node.id in self._names or node.id in self._importable:
                return node
            definition = self.definitions.get(node.id)
            if not definition and (node.id in self.given or hasattr(builtins, node.id)):
                return node
            alias = getattr(definition, "value", None)
            if not (with_aliases and alias):
                raise _Private
            return self._expanded(alias, with_aliases)
        changed = copy.copy(node)
        for field, value in ast.iter_fields(node):
            parts = [
                self._expanded(each, with_aliases) if isinstance(each, ast.AST) else each
                for each in (value if isinstance(value, list) else [value])
            ]
            setattr(changed, field, parts if isinstance(value, list) else parts[0])
        return changed


def _is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")


def _assigned(node: ast.Assign) -> list[str]:
    names = (each for target in node.targets for each in ast.walk(target))
    return [each.id for each in names if isinstance(each, ast.Name) and type(each.ctx) is ast.Store]


def _only_renames(value: ast.expr, declared: Collection[str], real: Any) -> bool:
    """Whether it is one of a class's declared methods, or something like a property of those."""
    match value:
        case ast.Name(name) if name in declared:
            return hasattr(inspect.getattr_static(real, name, None), "__get__")
        case ast.Call(ast.Name(wrapper), arguments, keywords) if wrapper in _WRAPPERS:
            parts = [*arguments, *(each.value for each in keywords)]
            return all(_only_renames(each, declared, real) for each in parts)
    return False


def _header(name: str, function: Any) -> str:
    """The `def` of a function that has none of its own in the reference."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # some built-in ones do not tell
        return f"def {name}(*args):"
    bare = []
    for each in parameters:
        is_shown = each.default is each.empty or type(each.default) in _PLAIN_DEFAULTS
        bare.append(each.replace(annotation=each.empty, default=each.default if is_shown else ...))
    return f"def {name}{inspect.Signature(bare)}:".replace("=Ellipsis", "=...")


def _used(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _parameters(arguments: ast.arguments) -> Iterator[str]:
    def written(parameter: ast.arg, default: ast.expr | None = None) -> str:
        equals = " = " if parameter.annotation else "="
        return ast.unparse(parameter) + (equals + ast.unparse(default) if default else "")

    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    for count, (parameter, default) in enumerate(zip(positional, defaults, strict=True), 1):
        yield written(parameter, default)
        if count == len(arguments.posonlyargs):
            yield "/"
    if arguments.vararg or arguments.kwonlyargs:
        yield "*" + (written(arguments.vararg) if arguments.vararg else "")
    yield from map(written, arguments.kwonlyargs, arguments.kw_defaults)
    if arguments.kwarg:
        yield "**" + written(arguments.kwarg)
