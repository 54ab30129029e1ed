"""What a student begins with: a file or a notebook, and the exercise's public files.

Unless the author has written a starter, it is made from the outline of the reference: its public
signatures, with nothing of how it works.
"""

import ast
import builtins
import copy
import inspect
import io
import json
import re
import textwrap
from collections.abc import Collection, Iterator
from enum import Enum, Flag
from importlib.util import decode_source
from typing import TYPE_CHECKING, Any

from grader.course import statement
from grader.i18n import _
from grader.model.environment import MIB, WorkFile
from grader.model.exercise import Assignment, Exercise, Homework, questions_of
from grader.submission.statements import bound_by, statements

if TYPE_CHECKING:
    from grader.course.format.exercise_files import ExerciseFiles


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
# An outline has no bodies, so a `def` ends at the first line that ends with a colon.
_HEADER = re.compile(r"^( *)(?:async )?def .*?:$", re.MULTILINE | re.DOTALL)
_BEFORE_A_GAP = re.compile(
    r"^(?!class | *@).+\n(?=    (?:@|def |async def ))|^ +raise .+\n(?= )", re.MULTILINE
)
_BETWEEN_DEFINITIONS = re.compile(r"\n\n(?=@|def |async def |class )")


def starter(assignment: Assignment) -> str:
    """The file that a student begins with. A homework's joins those of its tasks and questions."""
    code = _code_starter(assignment)
    if blanks := _answer_blanks(assignment, code):
        return "\n\n\n".join([code.rstrip(), *blanks]) + "\n"
    return code


def _answer_blanks(assignment: Assignment, code: str) -> list[str]:
    """A place for each answer that the author's own starter has none for."""
    blanks = []
    for question in questions_of(assignment):
        if not re.search(rf"(?m)^{question.id} *[:=]", code):
            asked = textwrap.wrap(statement.wording(question), _LINE_WIDTH - 2)
            advice = _("Write your answer between the quotes. A teacher marks it by hand.")
            comment = "".join(f"# {line}\n" for line in (*asked, advice))
            blanks.append(f'{comment}{question.id} = r"""\n\n"""')
    return blanks


def _code_starter(assignment: Assignment) -> str:
    path = assignment.folder / "starter.py"
    if path.is_file():
        return statement.read_text(path)
    if not isinstance(assignment, Homework):
        return _skeleton(assignment)
    return "\n\n".join(
        f"# {statement.heading(each)}\n\n{code}".strip() + "\n"
        for each, code in _task_starters(assignment)
    )


def _task_starters(homework: Homework) -> Iterator[tuple[Exercise, str]]:
    """Tasks on one class have it once, or a later stub would replace the student's work."""
    seen = set()
    for exercise in homework.exercises:
        code = starter(exercise).strip()
        yield exercise, "" if code in seen and exercise.environment.names else code
        seen.add(code)


def _skeleton(exercise: Exercise) -> str:
    """Functions raise NotImplementedError, constants are `...`, and a program does nothing."""
    if not exercise.environment.names:
        advice = _("Write your program here. Read with input(), and answer with print().")
        return f"# {advice}\n"
    comment = _("Replace the next line with your solution.")
    body = f"{_INDENT}# {comment}\n{_INDENT}raise NotImplementedError"
    code = _HEADER.sub(lambda m: f"{m[0]}\n{textwrap.indent(body, m[1])}", exercise.declaration)
    return _BETWEEN_DEFINITIONS.sub("\n\n\n", _BEFORE_A_GAP.sub("\\g<0>\n", code)) + "\n"


def starter_notebook(assignment: Assignment, course: str | None = None) -> str:
    """The notebook's JSON. Its last cell names `course`, unless that is the bundled one."""
    arguments = json.dumps(assignment.id, ensure_ascii=False)
    arguments += f", course={json.dumps(course, ensure_ascii=False)}" if course else ""
    cells = [
        *_work(assignment),
        _markdown("## " + _("Check your work")),
        _code(f"from grader import check_notebook\n\ncheck_notebook({arguments})"),
    ]
    notebook = {
        "cells": [{"id": f"cell-{number}", **cell} for number, cell in enumerate(cells, 1)],
        "metadata": {
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
            "language_info": {"name": "python"},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, ensure_ascii=False, indent=1) + "\n"


def _work(assignment: Assignment) -> Iterator[dict[str, Any]]:
    if not isinstance(assignment, Homework):
        yield _markdown(_task_text("#", assignment))
        yield _code(starter(assignment))
        return
    yield _markdown(f"# {statement.heading(assignment)}\n\n{statement.own_statement(assignment)}")
    has_own_starter = (assignment.folder / "starter.py").is_file()
    for exercise, code in _task_starters(assignment):
        yield _markdown(_task_text("##", exercise))
        if code and not has_own_starter:
            yield _code(code)
    whole = _code_starter(assignment)
    if has_own_starter:
        yield _code(whole)
    yield from map(_code, _answer_blanks(assignment, whole))


def _task_text(level: str, exercise: Exercise) -> str:
    parts = [f"{level} {statement.heading(exercise)}", statement.statement(exercise).strip()]
    if examples := statement.examples(exercise):
        parts.append(f"**{_('Examples')}**")
    for example in examples:
        lines = "\n".join(statement.example_lines(example)).split("\n")
        parts.append("\n".join(f"    {line}" for line in lines))  # no text can close an indent
    return "\n\n".join(filter(None, parts))


def _markdown(text: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "metadata": {}, "source": text.strip().splitlines(True)}


def _code(text: str) -> dict[str, Any]:
    return _markdown(text) | {"cell_type": "code", "execution_count": None, "outputs": []}


def public_files(assignment: Assignment) -> dict[str, WorkFile]:
    """By name. A case's own files are never among them."""
    workspaces = (each.environment.workspace for each in assignment.exercises)
    return {file.name: file for workspace in workspaces if workspace for file in workspace.files}


def pieces(file: WorkFile) -> Iterator[bytes]:
    """Its content, of which little is in memory at once."""
    with file.original.open("rb") if file.original else io.BytesIO(file.content) as stream:
        while piece := stream.read(MIB):
            yield piece


class _Outlet(io.RawIOBase):
    """Holds what was written, until that is taken."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, content: bytes) -> int:  # type: ignore[override]
        self._written += content
        return len(content)

    def take(self) -> bytes:
        taken, self._written = self._written, bytearray()
        return bytes(taken)


def zip_pieces(assignment: Assignment) -> Iterator[bytes]:
    """A zip of them all, made as it is sent. Anyone may ask, so no time goes into compressing."""
    import zipfile  # slow to import, and only a server needs it

    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        for name, file in public_files(assignment).items():
            with archive.open(name, "w") as member:
                for piece in pieces(file):
                    member.write(piece)
                    yield outlet.take()
    yield outlet.take()


def declaration(files: "ExerciseFiles") -> str:
    """The outline: Python in which each `def` lacks its body. The reference must have each name."""
    values = {
        name: files.defined(
            files.reference_path,
            name,
            ("names",) if name in files.spec.names else ("function",),
            callable_only=name in files.environment.functions,
        )
        for name in files.environment.names
    }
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

    def __init__(self, files: "ExerciseFiles") -> None:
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
