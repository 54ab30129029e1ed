"""Tiny courses, which load at once, and solutions to them."""

import json

from tests.helpers import write_course

SMALL = "{function: f, checks: [{id: a, cases: [{args: [1]}]}]}"
WITH_EXAMPLE = "{function: f, checks: [{id: a, cases: [{args: [1], public: true}]}]}"
THIRDS = SMALL.replace("cases: [", "partial: true, cases: [{args: [null]}, {args: [2]}, ")
IDENTITY = "def f(x):\n    return x\n"
WRONG = "def f(x): return\n"
DOUBLE_G = "def g(x):\n    return 2 * x\n"  # the second task of `write_homework`

# Only the feedback on a wrong answer draws small cases, so only that makes the grader fail.
FAULTY = "{function: f, checks: [{id: a, generator: draw}]}"
FAULTY_CHECKS = "def draw(rng, size):\n    return (1 // (size > 4),)\n"


def write(course, files):
    """Writes the files in order, and each whole, since a server may be looking at any moment."""
    for name, text in files.items():
        (course / name).parent.mkdir(parents=True, exist_ok=True)
        (unseen := course / "unfinished").write_bytes(text.encode(errors="surrogateescape"))
        unseen.replace(course / name)
    return course


def exercise(name, reference=IDENTITY, yaml=SMALL):
    """The files for `write`. The one that makes it an exercise comes last."""
    return {f"reference/{name}.py": reference, f"cases/{name}/exercise.yaml": yaml}


def faulty_exercise(name):
    return {f"cases/{name}/checks.py": FAULTY_CHECKS} | exercise(name, yaml=FAULTY)


def write_homework(root):
    """The exercises `task` and `double`, and the homework `hw` that has both."""
    texts = {
        "cases/double/statement.md": "Double it.",
        "cases/task/statement.md": "Keep it.",
        "cases/hw/homework.yaml": "{title: Week one, exercises: {task: 2, double: 3}}",
    }
    double = exercise("double", DOUBLE_G, SMALL.replace("function: f", "function: g"))
    return write(write_course(root, SMALL), double | texts)


def notebook(*sources, picture_bytes=0):
    outputs = [{"output_type": "display_data", "data": {"image/png": "A" * picture_bytes}}]
    cells = [{"cell_type": "code", "source": each, "outputs": []} for each in sources]
    cells[0]["outputs"] = outputs
    return json.dumps({"nbformat": 4, "cells": cells})
