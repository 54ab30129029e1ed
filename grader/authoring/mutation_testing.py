"""Mutation testing: would the cases notice a small mistake in the reference?

The mutation tools on PyPI bring a test runner, a database or a UI along, and lack the swaps of
`min`, `all` and `abs` that students' mistakes resemble most.
"""

import ast
import contextlib
import copy
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice, takewhile
from typing import Any, NamedTuple

from grader.authoring.verification import Result, Verification
from grader.course.build.builder import Builder
from grader.course.build.cases import Draft
from grader.course.build.example_pools import case_key
from grader.course.format.spec import CheckSpec, InputSpec
from grader.course.format.written_values import WrittenArray, scalar_of
from grader.course.format.yaml_dialect import flow
from grader.errors import CourseError
from grader.hints.edit import Code, Edit, Kind, behaviour
from grader.hints.expression_edits import OTHER_SIGNS, SIGNS
from grader.model.case import Case
from grader.model.exercise import CaseCheck, Exercise, Task
from grader.model.values.arrays import Array, Scalar
from grader.submission.statements import NameGraph, Statement, is_main_guard, statements

_OPERATORS = {sign: operator for operator, sign in SIGNS.items()}
_SWAP_COUNTS = {"<": 2, "<=": 2, ">": 2, ">=": 2, "/": 2, "//": 2, "@": 0}  # other signs have one
_OTHER_FUNCTION = {"min": "max", "max": "min", "all": "any", "any": "all", "sum": "max"}
_DROPPED_CALLS = ("abs", "round", "reversed", "sorted")
_DROPPED_METHODS = ("lower", "upper", "casefold", "strip", "lstrip", "rstrip", "replace")
_SIZES = [size for size in (1, 2, 3, 4, 6, 10, 20) for _ in range(8)]
_NEIGHBOURS_PER_CHECK = 300
_SMALL_BYTES = 2000  # a larger case is no use to paste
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


def mutation_test(verification: Verification) -> Result:
    """Runs each mutant on the cases. For one that survives, it looks for a case to add."""
    exercise, files, sharing = verification.exercise, verification.files, _Sharing(verification)
    graded = sorted(exercise.cases, key=lambda case: case.size)  # most mutants die on a small one

    def killers(stage: str, tried: list[Mutant], cases: list[Case]) -> dict[Mutant, Case | None]:
        run = partial(verification.killer, verification.for_reference, cases=cases)
        found = verification.each(stage, run, [mutant.source for mutant in tried])
        return dict(zip(tried, found, strict=True))

    every = mutants(verification.reference, exercise.environment.names, _observed(graded))
    used = [*filter(sharing.is_used, every)]
    survivors = [mutant for mutant, case in killers("mutants", used, graded).items() if not case]
    further = _further_inputs(verification.builder, exercise) if survivors else []
    marks = [(mark.line, mark.becomes) for mark in files.spec.equivalent_mutants]
    problems, equivalent = [], 0
    for mutant, killer in killers("survivors", survivors, further).items():
        marked = (mutant.line, mutant.becomes) in marks
        if marked and not killer:
            equivalent += 1
        elif killer or not sharing.is_anothers(mutant):
            problems.append("\n".join(_survivor(verification, mutant, killer, marked)))
    killed = len(used) - len(survivors)
    counts = f"{killed} of {killed + equivalent + len(problems)} killed"
    changes = {(mutant.line, mutant.becomes) for mutant in survivors}
    for index, mark in enumerate(marks):
        if mark not in changes:
            cause = "no surviving mutant matches this mark: remove it"
            problems.append(str(files.document.fault(("equivalent_mutants", index), cause)))
    return Result(f"Mutants of the reference: {counts}, {equivalent} marked equivalent", problems)


def _observed(cases: list[Case]) -> ComparedEffects:
    def raising_lines(among: Iterable[Case]) -> set[int]:
        return {line for case in among for each in case.expected.outcomes for line in each.lines}

    return ComparedEffects(
        prints=any(c.comparison.printed or "printed" in c.steps.recalls for c in cases),
        raising_lines=raising_lines(cases),
        message_lines=raising_lines(
            case for case in cases if case.comparison.message or "raised" in case.steps.recalls
        ),
        prompts=any(case.comparison.prompts for case in cases),
        files=any(case.comparison.files for case in cases),
    )


def _yaml(case: Case) -> str:
    written = _as_written(case, case.values)
    keys: dict[str, Any] = {"args": written.args, "run": written.run or None}
    keys |= {"inputs": written.inputs or None, "stdin": written.stdin, "files": written.files}
    keys = {key: value for key, value in keys.items() if value is not None}
    if raised := sorted({name for each in case.expected.outcomes for name in each.classes}):
        keys["raises"] = raised
    elif case.steps.function and not case.comparison.judge:
        keys["expect"] = case.answer
    return "{" + ", ".join(f"{key}: {flow(value)}" for key, value in keys.items()) + "}"


def _survivor(
    verification: Verification, mutant: Mutant, killer: Case | None, marked: bool
) -> Iterator[str]:
    but = " (it is marked as equivalent, but is not)" if marked else ""
    yield f"{verification.exercise.reference_path}:{mutant.number}: this mutant survives{but}"
    yield f"- {mutant.line}"
    yield f"+ {mutant.becomes}"
    if killer:
        yield f"This case kills it. If the input is valid, add it to the cases of `{killer.check}`:"
        yield f"  - {_yaml(killer)}"
    else:
        yield "No generated input kills it. Write a case that does, or mark it in exercise.yaml:"
        yield "  equivalent_mutants:"
        yield f"    - line: {flow(mutant.line)}"
        yield f"      becomes: {flow(mutant.becomes)}"
        yield "      reason:  # why no valid input can tell them apart"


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
        case ast.Call(ast.Name("input" | "TypeVar" as name)):
            return not (name == "input" and observed.prompts)
        case ast.arguments() | ast.keyword("flush" | "encoding" | "slots" | "frozen"):
            return True
        case ast.If(ast.Name("TYPE_CHECKING") | ast.Compare(ast.Name("__name__"))):
            return True
        case ast.Assign([ast.Name("__all__" | "__slots__")]):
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
        values = (True,) if is_guard else (True, False)
        return [(node.test, ast.Constant(value)) for value in values]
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


def _further_inputs(builder: Builder, exercise: Exercise) -> list[Case]:
    """More cases than the exercise has, the smallest first.

    Without a generator, they are written cases with one part changed.
    """
    files, maker = builder.files, builder.maker
    has_generators = any(spec.generator for spec in files.spec.checks)
    found: dict[object, Case] = {}
    for spec, check in zip(files.spec.checks, exercise.checks, strict=True):
        if not isinstance(check, CaseCheck):
            continue
        cases = [*exercise.pool(check), *maker.drawn(check.id, "further", _SIZES)]
        if not spec.generator and (check.is_on_topic or not has_generators):
            drafts = files.guarded(partial(_neighbour_drafts, builder, spec, check))
            cases += maker.answered(drafts, or_drop=True)
        for case in cases:
            if case.size < _SMALL_BYTES:
                found.setdefault(case_key(case), replace(case, time_factor=check.time_factor))
    return sorted(found.values(), key=lambda case: case.size)


def _as_written(case: Case, values: tuple[Any, ...]) -> InputSpec:
    """How an author would write the case, with these values."""
    steps, files = case.steps, {each.name: _text_if_any(each.read()) for each in case.files} or None
    if steps.function:
        return InputSpec(args=list(values), stdin=case.stdin, files=files)
    run = "" if steps.is_program else "\n".join(filter(None, steps.sources))
    inputs = dict(zip(steps.inputs, values, strict=True))
    return InputSpec(run=run, inputs=inputs, stdin=case.stdin, files=files)


def _text_if_any(content: bytes) -> str | bytes:
    try:
        return content.decode()
    except UnicodeDecodeError:
        return content


def _neighbour_drafts(builder: Builder, spec: CheckSpec, check: CaseCheck) -> list[Draft]:
    drafts = []
    # A `then` is about its own case, so it cannot judge a changed one.
    small = (c for c in check.cases if c.size < _SMALL_BYTES and not c.comparison.then)
    neighbours = ((case, values) for case in small for values in _neighbours(case.values))
    for case, values in islice(neighbours, _NEIGHBOURS_PER_CHECK):
        with contextlib.suppress(Exception):  # the property or the annotations refuse it
            if not check.is_on_topic or check.is_on_topic(*values):
                written, origin = _as_written(case, values), "a written case, changed"
                drafts.append(builder.maker.draft(spec, written, True, origin, CourseError))
    return drafts


def _array_neighbours(array: Array) -> Iterator[Array]:
    """With rows dropped, reversed or repeated, or with one element changed."""
    for data in _neighbours(array.tolist()) if array.size else ():
        written = WrittenArray(array.library, data, None, array.dtype)
        with contextlib.suppress(ValueError):  # it is ragged, or the dtype cannot hold it
            if len((other := written.build()).shape) == len(array.shape):
                yield replace(other, requires_grad=array.requires_grad)


def _neighbours(value: Any) -> Iterator[Any]:
    if type(value) is Array:
        yield from _array_neighbours(value)
    elif type(value) is Scalar and value.dtype != "str":
        for other in _neighbours(value.value):
            with contextlib.suppress(ValueError):  # the dtype cannot hold it
                yield scalar_of(value.dtype, other)
    elif type(value) is bool:
        yield not value
    elif type(value) in (int, float):
        yield from map(type(value), (value + 1, value - 1, 0, 1, 2, -1, -value))
    elif type(value) in (str, list):
        yield from (value[:0], value[:1], value[1:], value[::-1], value + value[:1])
    if type(value) in (list, tuple):
        for index, item in enumerate(value):
            for other in _neighbours(item):
                yield type(value)([*value[:index], other, *value[index + 1 :]])


class _Sharing:
    """Says whose a mutant is, so that exercises that share a reference answer for their parts."""

    def __init__(self, verification: Verification) -> None:
        self._verification, self._id = verification, verification.exercise.id
        self._names = verification.sharers
        self._tree = ast.parse(verification.reference)
        self._statements = statements(self._tree.body)
        graph = NameGraph((_made_by(each), each.reads) for each in self._statements)
        self._reached = {id: graph.reached_from(names) for id, names in self._names.items()}
        self._runs = cache(self._fails_without)

    def is_used(self, mutant: Mutant) -> bool:
        """Whether it changes code that this exercise uses, or that none of them does."""
        return self._id in self._users(mutant.number)

    def is_anothers(self, survivor: Mutant) -> bool:
        """Whether a mutant that no input of this exercise kills is left to another exercise.

        Code is kept by the exercises that ask for it by name, or else by all that use it. The first
        of them answers for what none of them kills.
        """
        binds = self._statement_at(survivor.number).binds
        users = self._users(survivor.number)
        first, *others = _narrowed(users, lambda id: not binds.isdisjoint(self._names[id]))
        return first != self._id or any(self._fails(id, survivor.source) for id in others)

    def _users(self, line: int) -> list[str]:
        """The exercises whose names reach the line, and whose cases call its function."""
        made = _made_by(self._statement_at(line))
        is_program = {id: not names for id, names in self._names.items()}
        users = _narrowed([*self._names], lambda id: is_program[id] or made & self._reached[id])
        function = _function_at(self._tree, line)
        return _narrowed(users, lambda id: self._runs(id, function.lineno)) if function else users

    def _statement_at(self, line: int) -> Statement:
        return next(each for each in self._statements if vars(each.node)["end_lineno"] >= line)

    def _fails_without(self, exercise_id: str, line: int) -> bool:
        """Whether some case fails once the function on that line only raises."""
        tree = copy.deepcopy(self._tree)
        vars(_function_at(tree, line))["body"] = [ast.Raise(ast.Name("SystemExit"))]
        return self._fails(exercise_id, ast.unparse(tree))

    def _fails(self, exercise_id: str, source: str) -> bool:
        verification = self._verification
        try:
            (alone,) = verification.engine.exercise(exercise_id).exercises
        except CourseError:  # its own verification says why
            return False
        return bool(verification.killer(Task(alone, 1).exercise, source, alone.cases))


def _made_by(statement: Statement) -> set[str]:
    return statement.binds if statement.is_definition else statement.binds | statement.changes


def _narrowed(ids: list[str], fits: Callable[[str], object]) -> list[str]:
    """Those that fit, or all if none does."""
    return ids if len(ids) == 1 else [*filter(fits, ids)] or ids


def _function_at(scope: ast.Module | ast.ClassDef, line: int) -> ast.stmt | None:
    """The top-level function or the method that has the line."""
    match next(node for node in scope.body if (node.end_lineno or 0) >= line):
        case ast.ClassDef() as node:
            return _function_at(node, line)
        case ast.FunctionDef() | ast.AsyncFunctionDef() as node:
            return node
    return None
