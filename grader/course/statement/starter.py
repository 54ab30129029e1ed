"""A starter as a Jupyter notebook: statements, cells to fill in, and one that checks the work."""

import json
from collections.abc import Iterator
from typing import Any

from grader.course.statement import markdown
from grader.i18n import _
from grader.model.exercise import Exercise
from grader.model.homework import Assignment, Homework


def starter_notebook(assignment: Assignment, course: str | None = None) -> str:
    """The notebook's JSON. Its last cell names `course`, unless that is the bundled one."""
    arguments = json.dumps(assignment.id, ensure_ascii=False)
    arguments += f", course={json.dumps(course, ensure_ascii=False)}" if course else ""
    cells = [
        *_work(assignment),
        _markdown("## " + _("Check your work")),
        _code(f"from grader import check_notebook\n\ncheck_notebook({arguments})"),
    ]
    notebook = {
        "cells": [{"id": f"cell-{number}", **cell} for number, cell in enumerate(cells, 1)],
        "metadata": {
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
            "language_info": {"name": "python"},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, ensure_ascii=False, indent=1) + "\n"


def _work(assignment: Assignment) -> Iterator[dict[str, Any]]:
    if not isinstance(assignment, Homework):
        yield _markdown(_task_text("#", assignment))
        yield _code(markdown.starter(assignment))
        return
    yield _markdown(f"# {markdown.heading(assignment)}\n\n{markdown.own_statement(assignment)}")
    has_own_starter = (assignment.folder / "starter.py").is_file()
    for exercise in assignment.exercises:
        yield _markdown(_task_text("##", exercise))
        if not has_own_starter:
            yield _code(markdown.starter(exercise))
    if has_own_starter:
        yield _code(markdown.starter(assignment))


def _task_text(level: str, exercise: Exercise) -> str:
    parts = [f"{level} {markdown.heading(exercise)}", markdown.statement(exercise).strip()]
    if examples := markdown.examples(exercise):
        parts.append(f"**{_('Examples')}**")
    for example in examples:
        lines = "\n".join(markdown.example_lines(example)).split("\n")
        parts.append("\n".join(f"    {line}" for line in lines))  # no text can close an indent
    return "\n\n".join(filter(None, parts))


def _markdown(text: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "metadata": {}, "source": text.strip().splitlines(True)}


def _code(text: str) -> dict[str, Any]:
    return _markdown(text) | {"cell_type": "code", "execution_count": None, "outputs": []}
