"""Moves a source notebook of otter-grader or nbgrader, as a homework with a task for each question.

`otter` or `nbgrader` finds the questions, `solution` runs the notebook once, and `as_pytest` writes
each test as a function, which `suites` then moves as it does any other.
"""

import re
from dataclasses import replace
from pathlib import Path

from grader.authoring.importing.moved import LeftTest, MovedHomework, Source
from grader.authoring.importing.notebooks import handout, nbgrader, otter
from grader.authoring.importing.notebooks.questions import Cell, Malformed, Notebook, read_cells
from grader.authoring.importing.notebooks.solution import Solution
from grader.authoring.importing.notebooks.task import TaskMover
from grader.errors import UsageError


def read(source: Source) -> MovedHomework:
    """The notebook holds its own solution."""
    path = source.tests
    notebook = _notebook(path)
    cells = [cell for question in notebook.questions for cell in question.cells]
    mover = TaskMover(path, Solution(cells, path), notebook.has_seeds)
    homework = MovedHomework(source.id, source.id, [])
    for test in notebook.by_hand:
        cause = f"it is graded by hand (points: {test.points:g})"
        homework.left.append(LeftTest(test.name, mover.place(test), cause))
    general: list[Cell] = []  # what the homework's own statement is made of
    waiting: list[Cell] = []  # what the next task's statement begins with
    unstarted: list[Cell] = []  # and its starter
    for question in notebook.questions:
        unstarted += question.cells
        if not question.name:
            (waiting if homework.exercises else general).extend(question.cells)
            continue
        task_id = re.sub(r"[^\w-]+", "_", f"{source.id}_{question.name}")[:90]
        if any(each.id.lower() == task_id.lower() for each in homework.exercises):
            task_id += f"_{len(homework.exercises) + 1}"
        task = mover.move(question, task_id)
        if task.checks:
            title, files = handout.statement(waiting + question.cells, path.parent)
            files["starter.py"] = handout.starter(unstarted)
            keys = {"title": title or question.name} | task.keys
            homework.exercises.append(replace(task, keys=keys, files=task.files | files))
            unstarted = []
        else:
            homework.left += task.left
            general += waiting + handout.labelled(question)
        waiting = []
    title, homework.files = handout.statement(general + waiting, path.parent)
    homework.title = title or source.id
    return homework


def _notebook(path: Path) -> Notebook:
    cells = read_cells(path)
    try:
        if otter.is_used(cells):
            return otter.read(cells, path.parent)
        if nbgrader.is_used(cells):
            return nbgrader.read(cells)
    except Malformed as error:
        cell, cause = error.args
        raise UsageError(f"{path}, cell {cell.number}: {cause}") from None
    raise UsageError(
        f"{path} has neither a raw `# BEGIN QUESTION` cell of otter-grader nor a graded cell of "
        "nbgrader. Give the notebook that has the solutions and the tests"
    )
