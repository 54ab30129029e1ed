"""The small edits of a piece of code: those of its statements, and of the expressions in them."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from grader.hints import expression_edits
from grader.hints.edit import Code, Edit, Kind, behaviour
from grader.hints.expression_edits import OTHER_SIGNS, SIGNS, Scope, Speller, Variants
from grader.submission.statements import bound_by, read_by, statements

_EMPTY_ANSWERS = ("0", "[]", "None", "False", "True", "-1", "()", "''")
_LOOPS = (ast.For, ast.While)
_MOST_VARIABLES = 10


def small_edits(code: Code, most: int) -> list[Edit]:
    """Each edit once, with the likelier kinds first. Some give text that does not compile.

    Their number can grow as the square of the code's size, so only the first `most` are made.
    """
    made = islice(_edits(code), most)
    edits = {edit[:3]: edit for edit in sorted(made, key=_rank, reverse=True)}
    changing = (e for e in edits.values() if code.source[e.start : e.end] != e.text.encode())
    return sorted(changing, key=_rank)


def _rank(edit: Edit) -> tuple[int, int]:
    return edit.kind.value, edit.line


def _edits(code: Code) -> Iterator[Edit]:
    scopes: dict[ast.AST, tuple[list[str], list[str]]] = {}
    speller, unchanging = Speller(code), _unchanging(code)
    for node in behaviour(code.tree):
        scope = node
        while not isinstance(scope, Scope):
            scope = code.parent[scope]
        if scope not in scopes:
            scopes[scope] = _variables(scope)
            yield from speller.respellings(scope, scopes[scope][0])
        variables, parameters = scopes[scope]
        if isinstance(node, ast.FunctionDef):
            yield from _additions(code, node, variables, parameters)
        elif isinstance(node, ast.expr):
            for text, kind in expression_edits.variants(code, node, variables):
                yield code.replace(node, text, kind)
        else:
            for text, kind in _variants(code, node, variables, parameters):
                yield code.replace(node, text, kind)
            yield from _moves(code, node)
        if isinstance(node, (*_LOOPS, ast.If, ast.FunctionDef)):
            yield from _missing_updates(code, node, variables, unchanging)


def _variables(scope: ast.AST) -> tuple[list[str], list[str]]:
    """The scope's variables, with its parameters first, and the parameters alone."""
    own = ast.walk(scope.args) if isinstance(scope, ast.FunctionDef) else ()
    parameters = [each.arg for each in own if isinstance(each, ast.arg) and each.arg != "self"]
    stored = (
        ast.unparse(node)
        for node in ast.walk(scope)
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store)
    )
    return [*dict.fromkeys([*parameters, *stored])][:_MOST_VARIABLES], parameters


def _variants(
    code: Code, node: Any, variables: Sequence[str], parameters: Sequence[str]
) -> Variants:
    """What else the statement could have been."""
    match node:
        case ast.Return(value):
            for answer in _answers(variables, parameters):
                yield f"return {answer}", Kind.RESULT
            yield from (("break", Kind.STATEMENT), ("pass", Kind.STATEMENT))
            if isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
                owner = code.text(value.func.value)  # a method that works in place gives None
                yield f"{code.text(value)}; return {owner}", Kind.CALL
                yield code.text(value), Kind.STATEMENT
        case ast.Expr(ast.Call(ast.Name("print"), [value])):
            yield f"return {code.text(value)}", Kind.MISSING_RETURN
            yield "pass", Kind.STATEMENT
        case ast.Expr(value):
            yield f"return {code.text(value)}", Kind.MISSING_RETURN
            names = [each.id for each in ast.walk(value) if isinstance(each, ast.Name)]
            for name in dict.fromkeys(name for name in names if name in variables):
                yield f"{name} = {code.text(value)}", Kind.UNUSED_RESULT
            match value:
                case ast.Call(ast.Attribute(target, "append" | "remove" as method), [item]):
                    sign = "not in" if method == "append" else "in"
                    test = f"{code.operand(item)} {sign} {code.text(target)}"
                    yield f"if {test}: {code.text(value)}", Kind.STATEMENT
            if isinstance(value, ast.Compare) and isinstance(value.ops[0], ast.Eq):
                yield code.text(value).replace("==", "=", 1), Kind.OPERATOR
            yield "pass", Kind.STATEMENT
        case ast.Assign([target], value):
            for sign in "+-":
                yield f"{code.text(target)} {sign}= {code.text(value)}", Kind.OPERATOR
            yield f"{code.text(target)}[:] = {code.text(value)}", Kind.COPY
            if isinstance(value, ast.Call | ast.Compare | ast.BoolOp):  # a flag that is overwritten
                name = code.text(target)
                for sign in ("or", "and"):
                    yield f"{name} = {name} {sign} {code.operand(value)}", Kind.STATEMENT
            if isinstance(value, ast.Call):
                yield code.text(value), Kind.CALL
            else:
                yield f"{code.text(value)} = {code.text(target)}", Kind.ARGUMENTS
            yield "pass", Kind.STATEMENT
        case ast.AugAssign(target, operator, value):
            for sign in ("", *OTHER_SIGNS[SIGNS[type(operator)]].split(",")):
                yield f"{code.text(target)} {sign}= {code.text(value)}", Kind.OPERATOR
            if isinstance(operator, ast.Add):
                yield f"{code.text(target)}.append({code.text(value)})", Kind.VALUE
            yield "pass", Kind.STATEMENT
        case ast.Break() | ast.Continue() | ast.Pass():
            yield from ((word, Kind.STATEMENT) for word in ("break", "continue", "pass"))


def _moves(code: Code, node: Any) -> Iterator[Edit]:
    """Edits of a statement's place, and of the keyword that opens it."""
    start, parent = code.span(node)[0], code.parent[node]
    block = next(each for _, each in ast.iter_fields(parent) if type(each) is list and node in each)
    at, indent, line = block.index(node), code.indent(node), node.lineno
    if code.source.startswith(b"elif", start):
        yield Edit(start, start + 2, "", line, Kind.CONDITION)
        return
    if node.col_offset != len(indent.encode()):  # it shares its line
        return
    span, before = code.line_span(line, node.end_lineno), block[at - 1] if at else None
    if isinstance(node, ast.If):
        yield Edit(start, start + 2, "while", line, Kind.LOOP)
        if isinstance(before, ast.If):
            yield Edit(start, start, "el", line, Kind.CONDITION)
    if isinstance(node, (*_LOOPS, ast.If)):
        yield Edit(*span, f"{indent}pass", line, Kind.STATEMENT)
    if isinstance(node, _LOOPS):
        yield from _missing_steps(code, node)
    if before:
        earlier = code.line_span(before.lineno, before.end_lineno)
        swapped = f"{_lines(code, node, indent)}\n{_lines(code, before, indent)}"
        yield Edit(earlier[0], span[1], swapped, line, Kind.STATEMENT)
    inner = before
    while isinstance(inner, (*_LOOPS, ast.If)):  # into the block above
        inner = (inner.orelse or inner.body)[-1]
        yield Edit(*span, _lines(code, node, code.indent(inner)), line, Kind.INDENTATION)
    if 0 < at < len(block) - 1 and isinstance(parent, (*_LOOPS, ast.If)) and not parent.orelse:
        rest = "\n".join(_lines(code, each, code.indent(parent)) for each in block[at:])
        yield Edit(*code.line_span(line, block[-1].end_lineno), rest, line, Kind.INDENTATION)
    outer = parent
    while isinstance(outer, (*_LOOPS, ast.If)):  # out of the blocks around it
        head, tail = code.line_span(outer.lineno, outer.end_lineno or 0)
        gap = f"{indent}pass" if len(block) == 1 else ""
        above, below = code.source[head : span[0]], code.source[span[1] : tail]
        rest = f"{above.decode()}{gap}{below.decode()}".rstrip()
        moved = _lines(code, node, code.indent(outer))
        yield Edit(head, tail, f"{rest}\n{moved}", line, Kind.INDENTATION)
        if isinstance(node, ast.Assign) and isinstance(outer, _LOOPS):
            yield Edit(head, tail, f"{moved}\n{rest}", line, Kind.INDENTATION)
        outer = code.parent[outer]
    if isinstance(node, ast.Assign):  # a value that must start afresh in each round
        for loop in (each for each in block[at + 1 :] if isinstance(each, _LOOPS)):
            yield _insert_before(code, loop.body[0], code.text(node), line, Kind.INDENTATION)
    if node is block[-1] and isinstance(parent, ast.If) and not isinstance(node, ast.Return):
        yield _insert_after(code, node, "break", line, Kind.LOOP)


def _missing_steps(code: Code, loop: ast.For | ast.While) -> Iterator[Edit]:
    """What a round may forget to do before the next one."""
    last = loop.body[-1]
    steps = []
    for node in ast.walk(loop):
        match node:  # an item for which no place is found belongs at the end
            case ast.Call(ast.Attribute(owner, "insert"), [_, item]) if not loop.orelse:
                rest = f"else: {code.text(owner)}.append({code.text(item)})"
                yield _insert_after(code, loop, rest, loop.lineno, Kind.LOOP)
    if isinstance(loop, ast.While):
        tested = (each.id for each in ast.walk(loop.test) if isinstance(each, ast.Name))
        steps += [f"{name} {sign}= 1" for name in tested if name != "len" for sign in "+-"]
    sources = []
    for node in ast.walk(loop):
        match node:
            case ast.For(iter=ast.Name(items)) | ast.Call(
                ast.Name("max" | "min"), [ast.Name(items)]
            ) if node is not loop:
                sources.append(items)
    for statement in loop.body:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(_, "append"), [taken])):
                steps += [f"{items}.remove({code.text(taken)})" for items in sources]
    for step in steps:
        yield _insert_after(code, last, step, last.end_lineno or 0, Kind.LOOP)


def _unchanging(code: Code) -> dict[str, ast.expr]:
    """The variables that seem never to get past a first value, each with that value."""
    first, changes = {}, Counter[str]()
    for node in behaviour(code.tree):
        match node:
            case ast.Assign([ast.Name() | ast.Attribute() as target], value):
                if not read_by(statements([node])) - {"self", "float", "list", "set"}:
                    first[code.text(target)] = value
            case ast.Expr(ast.Call(ast.Attribute(owner))) | ast.Subscript(owner, ctx=ast.Store()):
                changes[code.text(owner)] += 1
            case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                changes[code.text(node)] += 1
    # A flag has two values, so more assignments do not show that it is set wherever it should be.
    return {
        name: value
        for name, value in first.items()
        if changes[name] == 1 or code.text(value) in ("True", "False")
    }


def _missing_updates(
    code: Code, header: Any, variables: Sequence[str], unchanging: dict[str, ast.expr]
) -> Iterator[Edit]:
    """Changes such a variable at the end of a block."""
    last = header.body[-1]
    for name, value in unchanging.items():
        is_in_sight = name.startswith("self.") or (name in variables and value.lineno < last.lineno)
        for step in _updates(code, header, name, value, variables) if is_in_sight else ():
            if isinstance(last, ast.Return | ast.Break | ast.Continue | ast.Raise):
                yield _insert_before(code, last, step, last.lineno, Kind.MISSING)
            else:
                yield _insert_after(code, last, step, last.end_lineno, Kind.MISSING)


def _updates(
    code: Code, header: Any, name: str, first: ast.expr, variables: Sequence[str]
) -> list[str]:
    match first:
        case ast.Constant(bool(flag)):
            return [f"{name} = {not flag}"] if isinstance(header, ast.If) else []
        case ast.List() | ast.Call(ast.Name("list")):
            return [f"{name}.append({each})" for each in variables]
        case ast.Call(ast.Name("set")):
            return [f"{name}.add({each})" for each in variables]
    tests = behaviour(header.test) if isinstance(header, ast.If) else ()
    sides = [[each.left, *each.comparators] for each in tests if isinstance(each, ast.Compare)]
    rivals = [code.text(each) for row in sides if name in map(code.text, row) for each in row]
    return [f"{name} += 1", *(f"{name} = {each}" for each in (*rivals, *variables))]


def _additions(
    code: Code, function: ast.FunctionDef, variables: Sequence[str], parameters: Sequence[str]
) -> Iterator[Edit]:
    """Statements that a function may lack at its start or its end."""
    first, last = function.body[0], function.body[-1]
    if first.lineno == function.lineno:
        return
    for name in parameters:
        for answer in (*_EMPTY_ANSWERS, name):
            guard = f"if not {name}: return {answer}"
            yield _insert_before(code, first, guard, function.lineno, Kind.EMPTY_INPUT)
        for copy in (f"{name} = {name}.copy()", f"import copy; {name} = copy.deepcopy({name})"):
            yield _insert_before(code, first, copy, function.lineno, Kind.CHANGED_INPUT)
        yield _insert_before(code, first, f"{name} = list({name})", function.lineno, Kind.VALUE)
    for name, user in _maybe_unset(function).items():
        for value in (*_answers((), parameters), *parameters, "()", "{}"):
            yield _insert_before(code, user, f"{name} = {value}", user.lineno, Kind.FIRST_VALUE)
    if not isinstance(last, ast.Return):
        line = last.end_lineno or 0
        end = code.line_span(line, line)[1]
        for answer in _answers(variables, parameters):
            text = f"\n{code.indent(first)}return {answer}"
            yield Edit(end, end, text, line, Kind.MISSING_RETURN)


def _maybe_unset(function: ast.FunctionDef) -> dict[str, ast.stmt]:
    """The variables that may be read before they have a value, each with its first statement."""
    certain = {each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)}
    certain |= bound_by(statements(each for each in function.body if isinstance(each, ast.Assign)))
    users: dict[str, ast.stmt] = {}
    needed = []
    for statement in function.body:
        for node in ast.walk(statement):
            match node:
                case ast.Name(name):
                    users.setdefault(name, statement)
                case (
                    ast.AugAssign(ast.Name(name))
                    | ast.Return(ast.Name(name) | ast.BinOp(ast.Name(name)))
                    | ast.Attribute(ast.Name(name), "append" | "extend" | "add")
                    | ast.Subscript(ast.Name(name), ctx=ast.Store())
                ):
                    needed.append(name)
    return {name: users[name] for name in needed if name not in certain}


def _answers(variables: Sequence[str], parameters: Sequence[str]) -> list[str]:
    return [*variables, *(f"len({name})" for name in parameters), *_EMPTY_ANSWERS[:6]]


def _insert_before(code: Code, node: ast.stmt, text: str, line: int, kind: Kind) -> Edit:
    start = code.line_span(node.lineno, node.lineno)[0]
    return Edit(start, start, f"{code.indent(node)}{text}\n", line, kind)


def _insert_after(code: Code, node: ast.stmt, text: str, line: int, kind: Kind) -> Edit:
    end = code.line_span(node.lineno, node.end_lineno or 0)[1]
    return Edit(end, end, f"\n{code.indent(node)}{text}", line, kind)


def _lines(code: Code, node: Any, indent: str) -> str:
    """A statement's lines at another indentation."""
    lines = (each.decode() for each in code.lines[node.lineno - 1 : node.end_lineno])
    return "\n".join(indent + line.removeprefix(code.indent(node)) for line in lines)
