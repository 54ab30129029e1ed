"""Grades each task of a homework on its own, and joins the results."""

import ast
import re
from collections.abc import Callable, Collection
from dataclasses import replace

from grader.i18n import localised
from grader.model.exercise import Exercise, Homework, Task
from grader.report import CheckResult, Grade, Problem, TaskResult, share, total
from grader.submission.layout import SourceFile, files_of
from grader.submission.notebook import pieces
from grader.submission.statements import bound_by, statements

GradeExercise = Callable[[Exercise, str | Problem], Grade]


def grade_tasks(homework: Homework, source: str | Problem, grade: GradeExercise) -> Grade:
    """Each task has its own child and its own limits. The file is rejected only if none loads."""
    grades = {task: grade(task.exercise, source) for task in homework.tasks}
    if isinstance(source, Problem):  # the file's own, which no task is to blame for
        return _joined(source, {task: Grade(None, own.checks) for task, own in grades.items()})
    grades |= _with_given_helpers(grades, source, grade)
    problems = [each.problem for each in grades.values() if each.problem]
    problems.sort(key=lambda each: each.kind == "missing_function")  # a fault says more than a gap
    return _joined(problems[0] if len(problems) == len(grades) else None, grades)


def _with_given_helpers(
    grades: dict[Task, Grade], source: str, grade: GradeExercise
) -> dict[Task, Grade]:
    """One task may be given a helper that another asks for, as `nms` is given `iou`.

    The student's own then hides the given one. If it is wrong, that must not cost both tasks.
    """
    failing = [
        task for task, own in grades.items() if any(c.verdict != "passed" for c in own.checks)
    ]
    better = {}
    unsolved = {name for task in failing for name in task.alone.environment.names}
    for task in (each for each in failing if grades[each].attempted):
        environment = task.alone.environment
        given = bound_by(statements(ast.parse(environment.given).body))
        hidden = (given & unsolved) - set(environment.names)
        if hidden and (rest := _without_definitions(source, hidden)) != source:
            tries = grade(task.exercise, rest), grades[task]
            better[task] = max(tries, key=lambda each: sum(check.score for check in each.checks))
    return better


def _without_definitions(source: str, names: Collection[str]) -> str:
    """Blanks their lines, so that the others keep their numbers."""
    name = "|".join(map(re.escape, names))
    defines = re.compile(rf"^(?:(?:def|class) +(?:{name})\b|(?:{name}) *=(?!=))", re.MULTILINE)
    lines, several = source.split("\n"), files_of(source)
    for file in several or [SourceFile("", source)]:
        for piece in pieces(file.text, file.line):
            start, end = piece.line - 1, piece.line + piece.text.count("\n")
            if defines.search(piece.text):
                lines[start:end] = [each if each[:1] == "#" else "" for each in lines[start:end]]
            elif several and piece.text.startswith("from "):
                # Every module has this name, so the import still gives its other names.
                module, word, rest = piece.text.partition(" import ")
                rest = re.sub(rf"\b(?:{name})\b", "__doc__", rest)
                lines[start:end] = f"{module}{word}{rest}".split("\n")
    return "\n".join(lines)


def _joined(problem: Problem | None, grades: dict[Task, Grade]) -> Grade:
    every, tasks = [], []
    for task, own in grades.items():
        checks = _in_homework(task, own)
        every += checks
        title, score = localised(task.alone.title), total(check.score for check in checks)
        ids = tuple(check.id for check in checks)
        tasks.append(
            TaskResult(task.alone.id, title, score, task.points, ids, own.problem, own.attempted)
        )
    files = dict.fromkeys(path for own in grades.values() for path in own.graded_files)
    attempted = any(task.attempted for task in tasks)
    return Grade(problem, tuple(every), tuple(tasks), tuple(files), attempted)


def _in_homework(task: Task, own: Grade) -> list[CheckResult]:
    """A task's checks, with the ids and the points that they have in the homework."""
    results = own.checks
    if own.problem:
        from grader.feedback.rejections import task_not_loaded

        results = task_not_loaded(task.alone.id, own.problem, results)
    return [
        replace(
            result,
            id=check.id,
            score=_same_share(result, check.points),
            max_score=check.points,
            mistake=result.mistake and task.qualified(result.mistake),
            same_as=result.same_as and task.qualified(result.same_as),
        )
        for check, result in zip(task.checks, results, strict=True)
    ]


def _same_share(result: CheckResult, points: int | float) -> int | float:
    """As much of these points as the check has earned of its own."""
    if result.verdict == "passed":
        return points
    return share(points, result.score, result.max_score)
