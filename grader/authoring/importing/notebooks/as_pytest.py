"""Writes a notebook's test cell as a pytest function that can stand alone."""

import ast
import re
from copy import deepcopy
from typing import Any, NamedTuple

from grader.authoring.importing.doctest_cases import last_printed
from grader.authoring.importing.moved import Unmovable
from grader.authoring.importing.notebooks.questions import Test
from grader.authoring.importing.notebooks.rehearsal import NOSE
from grader.authoring.importing.notebooks.solution import LAST_VALUES, Solution, needed
from grader.submission.notebook import CellStatement
from grader.submission.statements import (
    STAR,
    Statement,
    bound_by,
    dependencies,
    read_by,
    statements,
)

# The namespace of a student's notebook, for a test that looks into it or replaces a name there.
NAMESPACE = "notebook_names"
_TRUTHS = {"True": "{}", "np.True_": "{}", "False": "not ({})", "np.False_": "not ({})"}


class Function(NamedTuple):
    """A test, or the part of it that students see."""

    imports: list[str]
    body: list[tuple[str, int]]  # each statement, with its line in the cell, or else 0
    names: set[str]  # those that it takes from a student's notebook
    is_public: bool


def functions(test: Test, solution: Solution) -> list[Function]:
    """The whole test comes last. Raises Unmovable."""
    code = test.cell.statements
    if re.search(r"(?m)^ *#.*\bAUTOTEST\b", test.cell.text):
        raise Unmovable("nbgrader generates it from AUTOTEST: write its assertions out")
    if error := next((each.error for each in code if each.error), None):
        raise Unmovable(f"Python cannot read it: {error.args[0]}")
    if code and test.style == "script" and solution.outcomes[code[-1]].is_number:
        raise Unmovable("it ends with a number, which nbgrader takes for partial credit")
    if failure := "".join(solution.outcomes[each].error for each in code if each.module):
        raise Unmovable(f"it stops with {failure}")
    shown = [each for each in code if solution.is_shown(each)]
    parts = [shown, code] if shown and shown != code else [code]
    return [_function(test, part, solution) for part in parts]


def _function(test: Test, code: list[CellStatement], solution: Solution) -> Function:
    earlier = solution.before(test.cell)
    if test.style != "script":  # otter gives each test its own copy of the notebook's names
        earlier = [each for each in earlier if not solution.is_test(each)]
    theirs = solution.students_names(test.cell)
    plain = _Plain([each for each in solution.every if each.module == "nose"], test)
    nodes = [deepcopy(each.node) for each in code]
    if test.style == "function":
        nodes = _function_body(nodes)
    elif test.style == "doctest":
        nodes = _as_assertions(test, solution, theirs | bound_by(e for e in code if e.acts))
    body = statements(map(plain.visit, nodes))

    own = [
        e for e in earlier if e.module or solution.is_test(e) or not theirs & (e.binds | e.changes)
    ]
    lead_in = needed(own, _taken(body) - theirs)
    before = statements(plain.visit(_without_verdict(each.node)) for each in lead_in)
    names = (_taken(before + body) | plain.looked_up) & theirs
    later = solution.rebound_after(test.cell)
    for name in sorted(names & later.keys()):
        raise Unmovable(f"cell {later[name]} binds `{name}` again. {LAST_VALUES}")

    if solution.unrepeatable.intersection(code):
        raise Unmovable("it passes only where it stands, and fails once the whole notebook has run")

    # What a test binds is the notebook's own, which matters if the answers' functions read it.
    rebound = bound_by(each for each in before + body if not each.module) & theirs
    answers = [each for each in earlier if each.has_function and not solution.is_test(each)]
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
        solution.is_shown(e) for e in lead_in + code if solution.is_test(e) and not e.module
    )
    return Function(imports, lines, names, is_public)


def _taken(code: list[Statement]) -> set[str]:
    """The names that the code reads before it has bound them itself."""
    taken, bound = set[str](), set[str]()
    for each in code:
        is_loop = isinstance(each.node, ast.For)
        targets = statements([ast.Expr(vars(each.node)["target"])]) if is_loop else []
        taken |= each.reads - bound - bound_by(targets)
        bound |= each.binds
    return taken


def _function_body(nodes: list[Any]) -> list[Any]:
    """Its parameters stand for the notebook's names, and the cell's own call is left out."""
    if not (nodes and isinstance(nodes[0], ast.FunctionDef)):
        raise Unmovable("with `ok_format: false`, a test must begin with a function")
    return nodes[0].body


def _as_assertions(test: Test, solution: Solution, variables: set[str]) -> list[Any]:
    """Only the last statement may show anything, and that must be the stored output."""
    code, stored = test.cell.statements, test.cell.stored
    has_value = code and solution.outcomes[code[-1]].has_value
    prints = any(solution.outcomes[each].prints for each in code)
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
        case ast.Expr(ast.Call(ast.Name(name), values)) if name in NOSE:
            return ast.parse(f"_ = {ast.unparse(ast.List(values))}").body[0]
    return node


class _Plain(ast.NodeTransformer):
    """Writes nose's assertions as unittest's, and otter's `env` as the names in it."""

    def __init__(self, nose: list[CellStatement], test: Test) -> None:
        self._nose, self._has_env = bound_by(nose), test.style == "function"
        self.looked_up: set[str] = set()

    def visit(self, node: Any) -> Any:
        match node:
            case ast.Name("env") if self._has_env:
                return ast.Name(NAMESPACE, ast.Load())
            case ast.Call(ast.Name("globals")):
                return ast.Name(NAMESPACE, ast.Load())
            case ast.Subscript(ast.Name("env"), ast.Constant(str(name)), ast.Load()) if (
                self._has_env
            ):
                return ast.Name(name, ast.Load())
            case ast.Compare(ast.Constant(str(name)), [ast.In()]) | ast.Call(
                ast.Attribute(ast.Name("env")), [ast.Constant(str(name)), *_]
            ) if re.search(r"\b(env|globals)\b", ast.unparse(node)):
                self.looked_up.add(name)
            case ast.Name(name) | ast.Attribute(attr=name) if name in NOSE:
                root = ast.unparse(node).partition(".")[0]
                if root in self._nose or (STAR in self._nose and root == name):
                    return ast.parse(f"TestCase().{NOSE[name]}", mode="eval").body
        return self.generic_visit(node)


class _Renaming(ast.NodeTransformer):
    def __init__(self, spellings: dict[str, str]) -> None:
        self._spellings = spellings

    def source(self, node: ast.AST) -> str:
        text, name = ast.unparse(self.visit(node)), getattr(node, "name", "")
        return f"{text}\n{self._spellings[name]} = {name}" if name in self._spellings else text

    def visit_Name(self, node: ast.Name) -> ast.Name:
        return ast.Name(self._spellings.get(node.id, node.id))
