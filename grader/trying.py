"""Runs a student's own steps on their solution. The reference and the cases play no part."""

import ast
import builtins
import pickle
from dataclasses import replace

from grader.course.steps import StepCompiler
from grader.escaping import one_line, visible
from grader.feedback.failures import failure_message
from grader.feedback.findings import traceback_text
from grader.feedback.rejections import rejection
from grader.i18n import _
from grader.model.case import Case, Steps
from grader.model.exercise import Exercise
from grader.model.homework import Assignment
from grader.model.observation import Ending, Outcome
from grader.report import Problem, TriedStep, Tryout
from grader.sandbox.hurry import Hurry
from grader.sandbox.launchers import Sandbox
from grader.sandbox.session import Session
from grader.submission.statements import statements

MOST_CHARACTERS = 10_000
_MOST_STEPS = 100
# Any object can be looked at this way, where only plain values could be sent.
_SHOWN = "(lambda value: None if value is None else repr(value)[:4000])(0)"


def exercise_for(assignment: Assignment, code: str) -> Exercise:
    """The task whose names the steps use most. Its modules, given code and limits apply."""
    used = set(names_used(code))
    return max(
        assignment.exercises,
        key=lambda each: (len(used.intersection(each.environment.names)), len(each.modules)),
    )


def try_steps(
    exercise: Exercise, sandbox: Sandbox, source: str, code: str, hurry: Hurry | None = None
) -> Tryout:
    """For a program, `code` is its input."""
    if len(code) > MOST_CHARACTERS:
        message = _("The input is longer than {count} characters.").format(count=MOST_CHARACTERS)
        return Tryout(Problem("steps", message))
    environment, compiler = exercise.environment, StepCompiler((), "", records=False)
    if environment.names:
        try:
            steps, used = _steps(compiler, code)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            cause = one_line(str(getattr(error, "msg", error)))
            return Tryout(
                Problem("steps", _("Python cannot read your call: {cause}").format(cause=cause))
            )
        case = Case(steps, pickle.dumps(()), public=True)
        # A student may try their helpers too.
        environment = environment._replace(names=tuple(dict.fromkeys([*environment.names, *used])))
    else:
        case = Case(compiler.program(), pickle.dumps(()), stdin=code, public=True)
    with Session(
        sandbox, environment, source, limits=environment.limits.loosened(), hurry=hurry
    ) as session:
        loading = session.start()
        if loading.last.ending is not Ending.RETURNED:
            return Tryout(rejection(exercise, source, loading))
        outcomes = [each for _case, seen in session.run_public([case]) for each in seen.outcomes]
    shown = ("python solution.py",) if case.steps.is_program else case.steps.sources
    pairs = zip(shown, outcomes, strict=False)
    return Tryout(None, tuple(_tried(exercise, source, *pair) for pair in pairs))


def names_used(code: str) -> list[str]:
    """The names that some steps take from the solution. Steps that cannot be read use none."""
    try:
        body = ast.parse(code[:MOST_CHARACTERS].strip()).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return sorted(
        {name for each in statements(body) for name in each.reads} - vars(builtins).keys()
    )


def _steps(compiler: StepCompiler, code: str) -> tuple[Steps, list[str]]:
    written = compiler.run(code.strip(), ())
    if len(written.sources) > _MOST_STEPS:
        raise ValueError(f"> {_MOST_STEPS}")
    tree = ast.parse(code.strip())
    for node in tree.body:
        if isinstance(node, ast.Expr):
            shown = ast.parse(_SHOWN, mode="eval").body
            vars(shown)["args"] = [node.value]
            node.value = shown
    steps = compiler.run(ast.unparse(tree), ())
    return steps._replace(sources=written.sources), names_used(code)


def _tried(exercise: Exercise, source: str, code: str, outcome: Outcome) -> TriedStep:
    step = TriedStep(visible(code), printed=visible(outcome.printed))
    if outcome.ending is not Ending.RETURNED:
        error = visible(failure_message(exercise, outcome))
        return replace(step, error=error, traceback=traceback_text(source, outcome))
    return replace(step, value=visible(outcome.value)) if type(outcome.value) is str else step
