"""Divides a source notebook's code into a reference, provided code, and tests that stand alone.

The notebook runs once, to see what each statement does. Each test is then a pytest function.
"""

import ast
import io
import os
import re
import shutil
import sys
from collections.abc import Collection
from contextlib import redirect_stdout
from copy import deepcopy
from numbers import Real
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest import TestCase

from grader.authoring.importing.doctests import last_printed
from grader.authoring.importing.moved import Unmovable
from grader.authoring.importing.notebook_marks import Cell, TestCell
from grader.authoring.importing.teachers_code import apart, defined_by, taken_by
from grader.sandbox.child.stand_ins import DRAWING
from grader.submission.notebook import CellStatement
from grader.submission.slicing import NeededStatements, connected
from grader.submission.statements import (
    STAR,
    NameGraph,
    bound_by,
    dependencies,
    read_by,
    statements,
)

_LAST_VALUES = "A homework grades each name's last value, so give the later value another name"
_NOT_FOR_ANSWERS = {*DRAWING, "IPython", "ipywidgets", "nose", "otter", "tqdm"}
# The assertions of `nose.tools`, and the methods of unittest that they are.
_NOSE = {"eq_": "assertEqual", "ok_": "assertTrue", "assert_equals": "assertEqual"} | {
    re.sub("[A-Z]", r"_\g<0>", name).lower(): name for name in dir(TestCase) if "assert" in name
}
# The namespace of a student's notebook, for a test that looks into it or replaces a name there.
NAMESPACE = "notebook_names"
_TRUTHS = {"True": "{}", "np.True_": "{}", "False": "not ({})", "np.False_": "not ({})"}


class NotebookCode:
    """Making one runs the notebook, in a copy of those files beside it that it mentions."""

    def __init__(self, cells: list[Cell], notebook: Path) -> None:
        self._cells = {each: cell for cell in cells for each in cell.statements}
        self.every = [each for each in self._cells if not each.piece.written]
        self.files = _mentioned_files(notebook, list(self._cells))
        tests = [each for each in self.every if self._cells[each].stays]
        effects = apart(_rehearse, [e.error or e.node for e in self.every + tests], self.files)
        self.effects = dict(zip(self.every, effects, strict=False))
        # In a student's notebook these have run once, before the homework's cases run them again.
        again = zip(tests, effects[len(self.every) :], strict=True)
        self.unrepeatable = {e for e, last in again if last.error and not self.effects[e].error}
        self._running = [each for each in self.every if not self.effects[each].error]
        self._code = [each for each in self._running if not self._cells[each].is_test]
        self._variables = defined_by(self.every)

    def before(self, cell: Cell) -> list[CellStatement]:
        """What has run by then."""
        return [each for each in self._running if each.piece.cell < cell.number]

    def is_test(self, statement: CellStatement) -> bool:
        """Whether it stands in a test."""
        return self._cells[statement].is_test

    def students_names(self, cell: Cell) -> set[str]:
        """What a test there must take from a student's notebook. It can make the other names.

        These are the answers, what is made from them, and what they may change.
        """
        earlier = (each for each in self.every if each.piece.cell < cell.number)
        code = [each for each in earlier if not (each.module or self.is_test(each))]
        answers = [each for each in code if self._cells[each].is_answer]
        reached = dependencies(code).reached_from(read_by(answers)) & bound_by(code)
        changed = (self._made(each) for each in answers if each.acts)
        making = NameGraph((each.reads, self._made(each)) for each in code)
        made = making.reached_from(bound_by(answers).union(*changed))
        return made | (reached - self.rebound_after(cell).keys())

    def _made(self, statement: CellStatement) -> set[str]:
        return statement.binds | (statement.changes & self._variables)

    def rebound_after(self, cell: Cell) -> dict[str, int]:
        """The names that a later cell of a student's notebook binds, with that cell's number."""
        later = [each for each in self.every if each.piece.cell > cell.number]
        tests = [each for each in later if self._is_handed_out(each)]
        saved = {ast.unparse(e.node.value) for e in tests if isinstance(e.node, ast.Assign)}
        code = [each for each in later if not self.is_test(each)]
        rebound = {name: each.piece.cell for each in tests for name in each.binds - saved}
        return rebound | {name: each.piece.cell for each in code for name in each.binds}

    def is_shown(self, statement: CellStatement) -> bool:
        """Whether a student sees this statement of a test."""
        cell = self._cells[statement]
        end = getattr(statement.node, "end_lineno", statement.line)
        lines = slice(statement.line - cell.number - 1, end - cell.number)
        return cell.shown.split("\n")[lines] == cell.text.split("\n")[lines]

    def _is_handed_out(self, statement: CellStatement) -> bool:
        """Whether it is a part of a test that stays in a student's notebook, as nbgrader's do."""
        return self._cells[statement].stays and self.is_shown(statement)

    def troubles(self, cell: Cell, names: Collection[str]) -> list[str]:
        """What may explain why a test there fails on the reference."""
        if not names:
            return ["Nothing that it uses comes from a cell that is marked as a solution"]
        code = [each for each in self.every if not self.is_test(each)]
        for each in sorted(_needed(code, names), key=lambda each: each.line):
            if each.binds and (error := self.effects[each].error):
                return [f"Cell {each.piece.cell} fails here, with {error}"]
            if each.piece.cell > cell.number and each.acts:
                return [f"Cell {each.piece.cell} may change what it tests. {_LAST_VALUES}"]
        return []

    def reference(self, names: Collection[str]) -> str:
        """All that may affect these names, as for a student's notebook, but for what only shows."""
        lacking = read_by(self._code) - bound_by(self._code)  # a test may have imported it
        tests = [each for each in self._running if self._is_handed_out(each)]
        chosen = {*self._code, *_needed(tests, lacking)}
        code = [each for each in self._running if each in chosen]
        showing = self._showing(code)
        kept = {*_needed(code, names)} | {
            each
            for each in connected(code, names, set())
            if showing.isdisjoint(each.binds | each.reads)
        }
        # A call that shows something, and that can reach no variable, only demonstrates an answer.
        variables = bound_by(e for e in code if e.acts).union(*(e.declares_global for e in code))
        stateful = dependencies(code).leading_to(variables)
        for each in (each for each in code if isinstance(each.node, ast.Expr)):
            if self.effects[each].has_value and not (each.changes or each.reads & stateful):
                kept.discard(each)
        return _source([each for each in code if each in kept and not _only_shows(each)])

    def given(self, names: Collection[str], cell: Cell) -> str:
        """The provided code up to a cell that the answers use, in case a solution comes alone."""
        code = [each for each in self.before(cell) if not self.is_test(each)]
        withheld, provided, reads = self._showing(code), [], dependencies(code)
        for each in code:
            is_answer = self._cells[each].is_answer and not each.module
            if is_answer or withheld & (each.binds | reads.reached_from(each.reads)):
                withheld |= self._made(each)
            elif not self._cells[each].is_answer:
                provided.append(each)
        answers = [each for each in _needed(code, names) if self._cells[each].is_answer]
        used = _needed(provided, read_by(answers))
        return _source([each for each in used if not _only_shows(each)], with_comments=False)

    def _showing(self, code: list[CellStatement]) -> set[str]:
        imported = bound_by(each for each in code if each.module in _NOT_FOR_ANSWERS)
        return dependencies(code).leading_to(imported)


def _needed(code: list[CellStatement], names: Collection[str]) -> list[CellStatement]:
    """The statements that make these names, in their order."""
    making = NeededStatements(code, names, set()).making if names else set()
    return [each for each in code if each in making]


def _only_shows(statement: CellStatement) -> bool:
    match statement.node:
        case ast.Expr(ast.Call(ast.Name("print"))):
            return True
        case ast.Expr(value):
            return not any(isinstance(each, ast.Call) for each in ast.walk(value))
    return isinstance(statement.node, ast.Pass)


def _source(code: list[CellStatement], with_comments: bool = True) -> str:
    """A piece is written anew if it has several statements, since not all may be kept."""
    text = ""
    for each in code:
        is_whole = with_comments and not each.module and ";" not in each.piece.text
        part = each.piece.text.rstrip() if is_whole else ast.unparse(each.node)
        text += f"\n\n{part}\n\n\n" if each.is_definition else f"{part}\n"
    return re.sub(r"\n{4,}(?=def |class |@)", "\n\n\n", text).strip() + "\n" if text else ""


class _Effect(NamedTuple):
    """What came of one statement, when all the cells ran in order."""

    error: str = ""
    has_value: bool = False
    prints: bool = False
    is_number: bool = False


def _mentioned_files(notebook: Path, code: list[CellStatement]) -> list[Path]:
    """A module that a cell writes may be the solution, so it is not among them."""
    text = "\n".join(each.piece.text for each in code)
    written = {f"{each.piece.written.module}.py" for each in code if each.piece.written}
    modules = {each.module for each in code}
    return [
        path
        for path in notebook.resolve().parent.iterdir()
        if path.name.removesuffix(".py") in modules
        or re.search(rf"""['"/]{re.escape(path.name)}['"/]""", text)
        if path.name not in written and path.suffix != ".ipynb"
    ]


def copy_files(paths: list[Path], folder: Path) -> None:
    """So that the code finds them there, and cannot change the teacher's own."""
    for path in paths:
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, folder / path.name)


def _rehearse(code: list[ast.AST | Exception], files: list[Path]) -> list[_Effect]:
    """Goes on after a failure, as a student's notebook does where the sandbox lacks something."""
    copy_files(files, Path.cwd())
    sys.path.insert(0, str(Path.cwd()))
    os.environ["MPLBACKEND"] = "Agg"
    tools = SimpleNamespace(**{name: getattr(TestCase(), own) for name, own in _NOSE.items()})
    # otter's own checks have no part in this, and nose no longer runs on today's Python.
    modules = {"otter": None, "nose": SimpleNamespace(tools=tools), "nose.tools": tools}
    vars(sys)["modules"].update(modules)
    names = {"__name__": "__main__"}
    effects = []
    for node in code:
        try:
            with redirect_stdout(output := io.TextIOWrapper(io.BytesIO(), "utf-8")):
                value = _run(node, names)
        except BaseException as error:
            effects.append(_Effect(f"{type(error).__name__}: {error}"[:200]))
        else:
            is_number = isinstance(value, Real) and not isinstance(value, bool)
            effects.append(_Effect("", value is not None, output.tell() > 0, is_number))
    return effects


def _run(node: ast.AST | Exception, names: dict[str, str]) -> object:
    if isinstance(node, Exception):
        raise node
    mode = "eval" if isinstance(node, ast.Expr) else "exec"
    return eval(compile(ast.unparse(node), "<cell>", mode), names)


class TestFunction(NamedTuple):
    """A test, or the part of it that students see."""

    imports: list[str]
    body: list[tuple[str, int]]  # each statement, with its line in the cell, or else 0
    names: set[str]  # those that it takes from a student's notebook
    is_public: bool


def as_functions(test: TestCell, notebook: NotebookCode) -> list[TestFunction]:
    """The whole test comes last. Raises Unmovable."""
    code = test.cell.statements
    if re.search(r"(?m)^ *#.*\bAUTOTEST\b", test.cell.text):
        raise Unmovable("nbgrader generates it from AUTOTEST: write its assertions out")
    if error := next((each.error for each in code if each.error), None):
        raise Unmovable(f"Python cannot read it: {error.args[0]}")
    if code and test.style == "script" and notebook.effects[code[-1]].is_number:
        raise Unmovable("it ends with a number, which nbgrader takes for partial credit")
    if failure := "".join(notebook.effects[each].error for each in code if each.module):
        raise Unmovable(f"it stops with {failure}")
    shown = [each for each in code if notebook.is_shown(each)]
    parts = [shown, code] if shown and shown != code else [code]
    return [_function(test, part, notebook) for part in parts]


def _function(test: TestCell, code: list[CellStatement], notebook: NotebookCode) -> TestFunction:
    earlier = notebook.before(test.cell)
    if test.style != "script":  # otter gives each test its own copy of the notebook's names
        earlier = [each for each in earlier if not notebook.is_test(each)]
    theirs = notebook.students_names(test.cell)
    plain = _Plain([each for each in notebook.every if each.module == "nose"], test)
    nodes: list[Any] = [deepcopy(each.node) for each in code]
    if test.style == "function":
        if not (nodes and isinstance(nodes[0], ast.FunctionDef)):
            raise Unmovable("with `ok_format: false`, a test must begin with a function")
        nodes = nodes[0].body  # its parameters stand for the notebook's names
    elif test.style == "doctest":
        nodes = _as_assertions(test, notebook, theirs | bound_by(e for e in code if e.acts))
    body = statements(map(plain.visit, nodes))

    own = [
        e for e in earlier if e.module or notebook.is_test(e) or not theirs & (e.binds | e.changes)
    ]
    lead_in = _needed(own, taken_by(body) - theirs)
    before = statements(plain.visit(_without_verdict(each.node)) for each in lead_in)
    names = (taken_by(before + body) | plain.looked_up) & theirs
    later = notebook.rebound_after(test.cell)
    for name in sorted(names & later.keys()):
        raise Unmovable(f"cell {later[name]} binds `{name}` again. {_LAST_VALUES}")

    if notebook.unrepeatable.intersection(code):
        raise Unmovable("it passes only where it stands, and fails once the whole notebook has run")

    # What a test binds is the notebook's own, which matters if the answers' functions read it.
    rebound = defined_by(before + body) & theirs
    answers = [each for each in earlier if each.has_function and not notebook.is_test(each)]
    used = dependencies(answers).reached_from(read_by(e for e in answers if e.binds & names))
    replaced = rebound & used if test.style == "script" else set()
    renaming = _Renaming(
        {name: f"own_{name}" for name in rebound & names}
        | {name: f"{NAMESPACE}[{name!r}]" for name in replaced}
    )
    lines = [(f"own_{name} = {name}", 0) for name in sorted(rebound & names - replaced)]
    for each in (each for each in before + body if not each.module):
        line = getattr(each.node, "lineno", 0) - test.cell.number if each in body else 0
        lines.append((renaming.source(each.node), line))
    imports = [ast.unparse(e.node) for e in before + body if e.module not in ("", "nose")]
    is_public = all(
        notebook.is_shown(e) for e in lead_in + code if notebook.is_test(e) and not e.module
    )
    return TestFunction(imports, lines, names, is_public)


def _as_assertions(test: TestCell, notebook: NotebookCode, variables: set[str]) -> list[Any]:
    """Only the last statement may show anything, and that must be the stored output."""
    code, stored = test.cell.statements, test.cell.stored
    has_value = code and notebook.effects[code[-1]].has_value
    prints = any(notebook.effects[each].prints for each in code)
    if (has_value and not stored.value) or (prints and not stored.printed):
        raise Unmovable("it has no stored output: run the notebook, and save it")
    nodes: list[Any] = []
    for each in code:
        text, shown = ast.unparse(each.node), stored.value if each is code[-1] else ""
        if isinstance(each.node, ast.Expr):
            value = each.node.value
            if shown in _TRUTHS and _is_verdict(value, variables):
                text = "assert " + _TRUTHS[shown].format(text)
            elif shown:
                text = f"assert repr(({text})) == {shown!r}"
            elif _is_answer(value, variables) or not isinstance(value, ast.Call):
                text = f"assert ({text}) is None"
        nodes.append(ast.increment_lineno(ast.parse(text).body[0], each.line - 1))
    if stored.printed:
        pair = "capsys.readouterr().out", stored.printed
        output, wanted = pair if stored.value else last_printed(*pair)
        last = ast.parse(f"assert {output} == {wanted!r}").body[0]
        nodes.append(ast.increment_lineno(last, test.cell.number - 1))
    return nodes


def _is_answer(value: ast.expr, variables: set[str]) -> bool:
    source = value.func if isinstance(value, ast.Call) else value
    return not variables.isdisjoint(statements([ast.Expr(source)])[0].reads)


def _is_verdict(value: ast.expr, variables: set[str]) -> bool:
    """Whether it is a bool whatever a student gives. `a and b` is one of its operands."""
    if isinstance(value, ast.BoolOp):
        return all(_is_verdict(each, variables) for each in value.values)
    return isinstance(value, ast.Compare) or not _is_answer(value, variables)


def _without_verdict(node: Any) -> Any:
    """A test needs what an earlier one did, and does not need it to have passed."""
    match node := deepcopy(node):
        case ast.Assert(value):
            return ast.parse(f"_ = {ast.unparse(value)}").body[0]
        case ast.Expr(ast.Call(ast.Name(name), values)) if name in _NOSE:
            return ast.parse(f"_ = {ast.unparse(ast.List(values))}").body[0]
    return node


class _Plain(ast.NodeTransformer):
    """Writes nose's assertions as unittest's, and otter's `env` as the names in it."""

    def __init__(self, nose: list[CellStatement], test: TestCell) -> None:
        self._nose, self._has_env = bound_by(nose), test.style == "function"
        self.looked_up: set[str] = set()

    def visit(self, node: Any) -> Any:
        match node:
            case ast.Name("env") if self._has_env:
                return ast.Name(NAMESPACE, ast.Load())
            case ast.Call(ast.Name("globals")):
                return ast.Name(NAMESPACE, ast.Load())
            case ast.Subscript(ast.Name("env"), ast.Constant(str(id)), ast.Load()) if self._has_env:
                return ast.Name(id, ast.Load())
            case ast.Compare(ast.Constant(str(name)), [ast.In()]) | ast.Call(
                ast.Attribute(ast.Name("env")), [ast.Constant(str(name)), *_]
            ) if re.search(r"\b(env|globals)\b", ast.unparse(node)):
                self.looked_up.add(name)
            case ast.Name(name) | ast.Attribute(attr=name) if name in _NOSE:
                root = ast.unparse(node).partition(".")[0]
                if root in self._nose or (STAR in self._nose and root == name):
                    return ast.parse(f"TestCase().{_NOSE[name]}", mode="eval").body
        return self.generic_visit(node)


class _Renaming(ast.NodeTransformer):
    def __init__(self, spellings: dict[str, str]) -> None:
        self._spellings = spellings

    def source(self, node: ast.AST) -> str:
        text, name = ast.unparse(self.visit(node)), getattr(node, "name", "")
        return f"{text}\n{self._spellings[name]} = {name}" if name in self._spellings else text

    def visit_Name(self, node: ast.Name) -> ast.Name:
        return ast.Name(self._spellings.get(node.id, node.id))
