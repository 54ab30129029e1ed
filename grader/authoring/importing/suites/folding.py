"""Turns a test's many small steps back into statements such as its teacher wrote."""

import ast
import builtins
import keyword
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

from grader.authoring.importing.moved import Unmovable
from grader.authoring.importing.suites.script import (
    Script,
    Step,
    is_variable,
    names_in,
    substituted,
    variables,
)

Origins = dict[ast.AST, str]  # the variable that a folded expression was the value of

_REPEATING = (ast.Lambda, ast.comprehension, ast.For, ast.While, ast.FunctionDef, ast.ClassDef)
_RESERVED = {*vars(builtins), *keyword.kwlist, "answer", "printed", "raised"}


def assigned(step: Step) -> tuple[str, ast.expr] | None:
    """The variable and the value of a step that is a plain assignment."""
    match step.node:
        case ast.Assign([ast.Name(name)], value) if not step.raises:
            return name, value
    return None


def with_shared(script: Script, own: list[Step], shared: list[Step]) -> list[Step]:
    """A test's steps, after those of its file, class and fixtures that it needs."""
    needed, chosen = {name for step in own for name in variables(step.node)}, []
    for step in reversed(shared):
        targets = step.node.targets if isinstance(step.node, ast.Assign) else [step.node]
        made = {name for target in targets for name in variables(target)}
        is_change = isinstance(targets[0], ast.Attribute | ast.Subscript)
        is_effect = is_change or not made.isdisjoint(script.dropped)
        if isinstance(step.node, ast.Assert):
            is_effect, made = bool(step.owner), set()  # those of the file itself are a test apart
        if is_effect or made & needed:
            needed |= {*variables(step.node)}
            chosen.append(step)
    if {script.makers[name] for name in needed} - {step.owner for step in (*own, *shared)}:
        raise Unmovable("it uses a value that an earlier test has made")
    return [*chosen[::-1], *own]


def folded(script: Script, steps: list[Step]) -> tuple[list[Step], Origins]:
    """A variable that is read once gives way to its value, if that keeps the order of all."""
    steps = [replace(each, node=deepcopy(each.node)) for each in _without_idle(script, steps)]
    uses = Counter(name for step in steps for name in variables(step.node))
    origins: Origins = {}
    literals: dict[str, Step] = {}
    done: list[Step] = []
    for step in steps:
        values = {}
        for name in reversed(step.operands):
            last = next((each for each in reversed(done) if not each.is_literal), None)
            if last and uses[name] == 2 and (made := assigned(last)) and made[0] == name:
                values[name] = made[1]
                step.stdin, step.files = last.stdin + step.stdin, step.files | last.files
                _remove(done, last)
        for name in _read_once(step.node):
            if name in literals and uses[name] == 2:
                values[name] = vars(literals[name].node)["value"]
                _remove(done, literals[name])
        origins |= {value: name for name, value in values.items()}
        step.node = substituted(step.node, values)
        if made := assigned(step):
            if uses[made[0]] == 1:
                step.node, origins[made[1]] = ast.Expr(made[1]), made[0]
            elif step.is_literal:
                literals[made[0]] = step
        done.append(step)
    return done, origins


def _remove(steps: list[Step], step: Step) -> None:
    del steps[next(at for at in reversed(range(len(steps))) if steps[at] is step)]


def _read_once(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name):
        yield node.id
    children = [*ast.iter_child_nodes(node)]
    if not any(isinstance(each, _REPEATING) for each in (node, *children[-1:])):
        for child in children:
            yield from _read_once(child)


def _without_idle(script: Script, steps: list[Step]) -> list[Step]:
    """Drops the steps whose value nobody reads, if they cannot fail and change nothing."""
    read: set[str] = set()
    kept: list[Step] = []
    streams: set[bool] = set()  # those that a later step reads, by whether each is of errors
    first_call = next((at for at, each in enumerate(steps) if not _is_idle(script, each)), 0)
    for at, step in reversed([*enumerate(steps)]):
        name, value = assigned(step) or ("", None)
        is_needed = name in read or not _is_idle(script, step)
        if isinstance(value, ast.Call) and names_in(value) == ["printed"]:
            stream = "errors" in ast.unparse(value)
            is_needed = is_needed or (stream in streams and at > first_call)  # it clears the text
            streams |= {stream} if is_needed else set()
        if is_needed:
            read.update(variables(step.node))
            kept.append(step)
    return kept[::-1]


def _is_idle(script: Script, step: Step) -> bool:
    match assigned(step):
        case _, ast.Call(ast.Name("printed" | "raised" | "type" as name)):
            return name not in script.asked
        case _, (
            ast.JoinedStr()
            | ast.Call(ast.Attribute(ast.Constant(str()), "format"))
            | ast.BinOp(ast.Constant(str()), ast.Mod())
        ):
            return script.plain.issuperset(step.operands)  # a message for a failed assertion
    return step.is_literal


def readable_names(script: Script, nodes: list[ast.stmt]) -> dict[str, str]:
    """For each variable, the teacher's name for it, or one like it that means nothing else."""
    mentioned = [name for node in nodes for name in names_in(node)]
    parameters = {e.arg for node in nodes for e in ast.walk(node) if isinstance(e, ast.arg)}
    taken = {*_RESERVED, *mentioned, *parameters, *script.provided}
    chosen: dict[str, str] = {}
    repeats: Counter[str] = Counter()
    for variable in dict.fromkeys(filter(is_variable, mentioned)):
        name = stem = script.labels.get(variable, "value")
        while name in taken:
            repeats[stem] += 1
            name = f"{stem}_{repeats[stem] + 1}"
        taken.add(name)
        chosen[variable] = name
    return chosen
