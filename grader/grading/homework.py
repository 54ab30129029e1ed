"""Grades each task of a homework on its own, and joins the results."""

import ast
import re
from collections.abc import Callable, Collection
from dataclasses import replace

from grader.grading.grade import grade, not_loaded
from grader.i18n import _, localised
from grader.model.exercise import Exercise
from grader.model.homework import Assignment, Homework, Task
from grader.report import CheckResult, Problem, TaskResult, line_name, total
from grader.sandbox.launchers import Sandbox
from grader.sandbox.session import Session
from grader.submission.notebook import is_sliced, pieces
from grader.submission.source import read_source
from grader.submission.statements import statements

UNCOMPILED = ("syntax", "encoding", "too_deep", "too_large")  # kinds of `Problem`
_Graded = tuple[Problem | None, tuple[CheckResult, ...]]


def grade_assignment(
    assignment: Assignment,
    sandbox: Sandbox,
    submitted: str | bytes,
    staff: bool,
    filename: str | None = None,
    must_compile: bool = False,
) -> tuple[Problem | None, tuple[CheckResult, ...], tuple[TaskResult, ...]]:
    """Like `grade`, with a homework's tasks too. Each task has its own child and its own limits.

    With `must_compile`, a syntax error anywhere rejects the file before any of it runs.
    """
    source = read_source(submitted, filename)
    if must_compile and isinstance(source, str):
        source = _syntax_error(assignment.exercises[0], sandbox, source) or source
    if not isinstance(assignment, Homework):
        if isinstance(source, Problem):
            return source, not_loaded(assignment), ()
        return *grade(assignment, sandbox, source, staff), ()
    graded: dict[Task, _Graded]
    if isinstance(source, Problem):
        graded = {task: (None, not_loaded(task.exercise)) for task in assignment.tasks}
    else:
        graded = _grade_tasks(
            assignment, source, lambda each, text: grade(each, sandbox, text, staff)
        )
    every: list[CheckResult] = []
    tasks = []
    for task, (problem, own) in graded.items():
        checks = _in_homework(task, _blaming(problem, task, own) if problem else own)
        every += checks
        title, score = localised(task.alone.title), total(check.score for check in checks)
        ids = tuple(check.id for check in checks)
        tasks.append(TaskResult(task.alone.id, title, score, task.points, ids, problem))
    if isinstance(source, Problem):
        return source, tuple(every), tuple(tasks)
    problems = [task.problem for task in tasks if task.problem]
    problems.sort(key=lambda each: each.kind == "missing_function")  # a fault says more than a gap
    return problems[0] if len(problems) == len(tasks) else None, tuple(every), tuple(tasks)


def _syntax_error(exercise: Exercise, sandbox: Sandbox, source: str) -> Problem | None:
    """Only a file that runs in parts can have one and still be graded."""
    from grader.feedback.rejections import rejection

    if not is_sliced(source, exercise.environment):
        return None
    environment = exercise.environment._replace(only_compiles=True)
    with Session(sandbox, environment, source) as session:
        loading = session.start()
    return rejection(exercise, source, loading) if loading.last.ending.value in UNCOMPILED else None


def _grade_tasks(
    homework: Homework, source: str, run: Callable[[Exercise, str], _Graded]
) -> dict[Task, _Graded]:
    """One task may be given a helper that another asks for, as `nms` is given `iou`.

    The student's own then hides the given one. If it is wrong, that must not cost both tasks.
    """
    graded = {task: run(task.exercise, source) for task in homework.tasks}
    failing = [
        task for task, (_problem, own) in graded.items() if any(c.verdict != "passed" for c in own)
    ]
    unsolved = {name for task in failing for name in task.alone.environment.names}
    for task in failing:
        environment = task.alone.environment
        given = {
            name for each in statements(ast.parse(environment.given).body) for name in each.binds
        }
        hidden = (given & unsolved) - set(environment.names)
        if hidden and (rest := _without_definitions(source, hidden)) != source:
            tries = run(task.exercise, rest), graded[task]
            graded[task] = max(tries, key=lambda each: sum(check.score for check in each[1]))
    return graded


def _without_definitions(source: str, names: Collection[str]) -> str:
    """Blanks their lines, so that the others keep their numbers."""
    name = "|".join(map(re.escape, names))
    defines = re.compile(rf"^(?:(?:def|class) +(?:{name})\b|(?:{name}) *=(?!=))", re.MULTILINE)
    lines = source.split("\n")
    for piece in pieces(source):
        if defines.search(piece.text):
            for index in range(piece.line - 1, piece.line + piece.text.count("\n")):
                lines[index] = lines[index] if lines[index].startswith("#") else ""
    return "\n".join(lines)


def _blaming(problem: Problem, task: Task, own: tuple[CheckResult, ...]) -> tuple[CheckResult, ...]:
    """The first check gives the cause, for those who read only checks. The rest point to it."""
    summary = _("Not run: the task {id} could not be loaded.").format(id=task.alone.id)
    lines = [summary, problem.message]
    if problem.line:
        place = line_name(problem.line, problem.cell)
        lines.insert(1, _("line {line}: {code}").format(line=place, code=problem.code))
    first, *rest = own
    return (
        replace(first, message="\n".join(lines)),
        *(replace(check, message=summary, same_as=first.id) for check in rest),
    )


def _in_homework(task: Task, own: tuple[CheckResult, ...]) -> list[CheckResult]:
    return [
        replace(
            result,
            id=check.id,
            score=check.points if result.verdict == "passed" else 0,
            max_score=check.points,
            mistake=result.mistake and task.qualified(result.mistake),
            same_as=result.same_as and task.qualified(result.same_as),
        )
        for check, result in zip(task.checks, own, strict=True)
    ]
