"""Runs a solution only for its student to look at: on their own steps, or through an example."""

import ast
import builtins
import pickle
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from grader.assistance import Trace, TraceStep, TriedStep, Tryout
from grader.course.build.steps import StepCompiler
from grader.escaping import one_line, visible
from grader.feedback.errors import failure_message
from grader.feedback.examples import argument_names, case_source, shown_input, traceback_text
from grader.feedback.files import files_id
from grader.feedback.pictures import pictures_of_call
from grader.feedback.rejections import rejection, too_long_steps, unreadable_steps
from grader.model.case import Case, Experiment, as_shown
from grader.model.environment import MIB
from grader.model.exercise import Assignment, Exercise
from grader.model.observation import FATAL, Ending, Outcome
from grader.model.values.comparing import difference
from grader.model.values.encoding import Foreign
from grader.model.values.printing import show
from grader.report import Example
from grader.sandbox.launchers import Sandbox
from grader.sandbox.session import Session
from grader.submission.layout import locate
from grader.submission.source import source_line
from grader.submission.statements import read_by, statements

MOST_CHARACTERS = 10_000
_MOST_STEPS = 100
_REPLY_BYTES = 8 * MIB  # for all the steps together
_SHOWN_LENGTH = 4000
_IN_EXAMPLES = {"np": "numpy", "torch": "torch"}  # examples use these without an import
_PARTS = 4  # see `_parts`


def exercise_for(assignment: Assignment, code: str) -> Exercise:
    """The task whose names the steps use most. Its modules, given code and limits apply."""
    used = set(_names_used(code))
    return max(
        assignment.exercises,
        key=lambda each: (len(used.intersection(each.environment.names)), len(each.modules)),
    )


def try_steps(exercise: Exercise, sandbox: Sandbox, source: str, code: str) -> Tryout:
    """The reference and the cases play no part. For a program, `code` is its input."""
    if len(code) > MOST_CHARACTERS:
        return Tryout(too_long_steps(MOST_CHARACTERS))
    environment, compiler = exercise.environment, StepCompiler((), "", records=False)
    if environment.names:
        try:
            written = compiler.run(code.strip(), ()).sources
            steps = compiler.run(_watched(exercise, code.strip()), ())
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            return Tryout(unreadable_steps(error))
        room = _REPLY_BYTES // len(steps.sources)
        case = Case(steps, pickle.dumps(()), public=True, answer_bytes=room)
        # A student may try their helpers too.
        tried = tuple(name for name in _names_used(code) if name not in environment.names)
        environment = environment._replace(names=environment.names + tried, tried_names=tried)
    else:
        case = Case(compiler.program(), pickle.dumps(()), stdin=code, public=True)
    case = _with_files(exercise, case)
    with Session(sandbox, environment, source, limits=environment.limits.loosened()) as session:
        loading = session.start()
        if loading.last.ending is not Ending.RETURNED:
            return Tryout(rejection(exercise, source, loading))
        outcomes = [each for _case, seen in session.run_public([case]) for each in seen.outcomes]
    if case.steps.is_program:
        return Tryout(None, (_tried(exercise, source, "python solution.py", outcomes),))
    outcomes = outcomes[1:] or outcomes  # the imports matter only if they ended the child
    groups = (outcomes[at : at + _PARTS] for at in range(0, len(outcomes), _PARTS))
    triples = zip(written, ast.parse(code.strip()).body, groups, strict=False)
    return Tryout(None, tuple(_tried_statement(exercise, source, *each) for each in triples))


def _with_files(exercise: Exercise, case: Case) -> Case:
    """A try may name the exercise's files, and those of its public cases."""
    if (workspace := exercise.environment.workspace) is None:
        return case
    public = (each for each in reversed(exercise.cases) if each.public)
    files = {file.name: file for each in public for file in each.files}
    # One case's file may have the name of another's folder.
    folders = {name[:at] for name in files for at, sign in enumerate(name) if sign == "/"}
    own = tuple(file for name, file in files.items() if name not in folders)
    return replace(case, files=own, common_files=workspace.files)


def _names_used(code: str) -> list[str]:
    """The names that some steps take from the solution. Steps that cannot be read use none."""
    try:
        body = ast.parse(code[:MOST_CHARACTERS].strip()).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return sorted(read_by(statements(body)) - vars(builtins).keys())


def _watched(exercise: Exercise, code: str) -> str:
    """One step of imports, and then the parts of each statement."""
    body, used = ast.parse(code).body, _names_used(code)
    if len(body) > _MOST_STEPS:
        raise ValueError(f"> {_MOST_STEPS}")
    imports = ", ".join(
        f"{module} as {name}"
        for name, module in _IN_EXAMPLES.items()
        if name in used and module in exercise.environment.packages
    )
    parts = (part for number, node in enumerate(body) for part in _parts(node, number))
    return "\n".join([f"import {imports}" if imports else "pass", *parts])


def _parts(node: ast.stmt, number: int) -> tuple[str, str, str, str]:
    """Steps that send a call's arguments, run the statement, and send them again and its value."""
    given, value, arguments = f"_given_{number}_", f"_value_{number}_", []

    def kept(argument: ast.expr) -> ast.expr:
        if isinstance(argument, ast.Starred):
            return ast.Starred(kept(argument.value))
        arguments.append(argument)
        return ast.Subscript(ast.Name(given), ast.Constant(len(arguments) - 1))

    if call := _call_in(node):
        call.args = [kept(each) for each in call.args]
        call.keywords = [ast.keyword(each.arg, kept(each.value)) for each in call.keywords]
    before, statement = f"({given} := {ast.unparse(ast.List(arguments))})", ast.unparse(node)
    if not isinstance(node, ast.Expr) or statement.startswith("print("):
        return before, statement, given, "None"
    answer = f"globals().get({value!r})"  # it must not raise too, or `raised()` would give that
    # Any object can be looked at this way, where only plain values could be sent.
    return before, f"repr({value} := ({statement}))[:{_SHOWN_LENGTH}]", given, answer


def _call_in(node: ast.stmt) -> ast.Call | None:
    """The call that a statement makes, if its arguments can be worked out before all else."""
    if isinstance(node, ast.Expr | ast.Assign) and isinstance(call := node.value, ast.Call):
        return None if any(isinstance(each, ast.Call) for each in ast.walk(call.func)) else call
    return None


def _tried(exercise: Exercise, source: str, code: str, outcomes: list[Outcome]) -> TriedStep:
    step = TriedStep(visible(code), printed=visible("".join(each.printed for each in outcomes)))
    if failed := next((each for each in outcomes if each.ending is not Ending.RETURNED), None):
        error = visible(failure_message(exercise, failed))
        return replace(step, error=error, traceback=traceback_text(source, failed))
    return step


def _tried_statement(
    exercise: Exercise, source: str, code: str, node: ast.stmt, outcomes: list[Outcome]
) -> TriedStep:
    step = _tried(exercise, source, code, outcomes)
    if step.error or len(outcomes) < _PARTS:
        return step
    before, text, after, value = (each.value for each in outcomes)
    given, changed = {}, {}
    if (call := _call_in(node)) and type(before) is type(after) is list:
        for name, old, new in zip(argument_names(exercise, call), before, after, strict=False):
            given[name] = old
            if _has_changed(old, new):
                changed[name] = new
    return replace(
        step,
        value=visible(text) if type(text) is str else None,
        changed={name: one_line(show(new, _SHOWN_LENGTH)) for name, new in changed.items()},
        pictures=pictures_of_call(given, changed | {"": value}),
    )


def _has_changed(old: Any, new: Any) -> bool:
    """An object that could not be sent equals nothing, so it alone shows no change."""
    found = difference(old, new)
    return bool(found and (type(found.expected) is not Foreign or show(old) != show(new)))


# Tracing a failing example, line by line

_MOST_TRACED = 300
_FUEL = 20_000  # the lines of comprehensions count too, though they are not recorded


def trace(
    exercise: Exercise,
    sandbox: Sandbox,
    source: str,
    example: Example,
) -> Trace | None:
    """The example is looked up among the cases that may be shown, so no hidden one is traced."""
    if not (
        found := next(
            _cases_shown_as(exercise, example.call, example.stdin, example.files_id), None
        )
    ):
        return None
    case, last_step = found
    traced = replace(case, experiment=Experiment(fuel=_FUEL, recorded_lines=_MOST_TRACED + 1))
    # An example that fails only after another call must be traced after it too.
    after = _cases_shown_as(exercise, example.after, None, None) if example.after else ()
    earlier = (each for each, _step in after if case_source(each) == example.after)
    limits = exercise.limits.loosened()
    with Session(sandbox, exercise.environment, source, limits=limits) as session:
        observed = dict(session.run_public([*islice(earlier, 1), traced]))
    outcomes = observed[traced].outcomes[: last_step + 1] if traced in observed else []
    steps = [
        step for each in outcomes for line in each.visited if (step := _trace_step(source, line))
    ]
    stopped = any(each.exception_name == "OutOfFuel" or each.ending in FATAL for each in outcomes)
    return (
        Trace(tuple(steps[:_MOST_TRACED]), stopped or len(steps) > _MOST_TRACED) if steps else None
    )


def _cases_shown_as(
    exercise: Exercise, call: str, stdin: str | None, files: str | None
) -> Iterator[tuple[Case, int]]:
    """The open cases that are shown like this, each with the step at which it then ends."""
    pools = (case for check in exercise.case_checks for case in exercise.pool(check))
    for case in pools:
        if shown_input(case) == stdin and _may_be(case, call) and files_id(case) == files:
            for shown in as_shown([case]).values():
                steps = reversed(range(len(shown.steps.sources)))
                yield from ((shown, at) for at in steps if case_source(shown, at) == call)


def _may_be(case: Case, call: str) -> bool:
    """Spares the other cases a replay. Whatever its setup, an example has its values."""
    bare = replace(case, steps=case.steps._replace(setup="", overridden=()))
    return case_source(bare, last_step=-1) in call


def _trace_step(source: str, record: Any) -> TraceStep | None:
    """A record is the child's own word, so its form is checked."""
    match record:
        case [int(line), str(function), list(pairs), str() | None as returned, int(depth)] if (
            0 < line < 2**24 and 0 <= depth <= _MOST_TRACED
        ):
            named = (
                each for each in pairs if type(each) is list and [*map(type, each)] == [str, str]
            )
            variables = {one_line(name): one_line(value) for name, value in named}
            number, cell, file = locate(source, line)
            code = one_line(source_line(source, line))
            value = returned and one_line(returned)
            return TraceStep(number, cell, code, one_line(function), variables, value, depth, file)
    return None
