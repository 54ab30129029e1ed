"""The yardstick for notebooks: nbgrader, with a test cell for each task that runs our cases."""

import json
import os
import pickle
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks import common
from grader.model.case import Case
from grader.model.exercise import Exercise

Cell = dict[str, Any]

_TRIAL = """import ast, pickle
import numpy
def trial(scope, function, inputs, steps, pickled):
    values = pickle.loads(pickled)
    if function:
        return [scope[function](*values)]
    scope, results = scope | dict(zip(inputs, values)), []
    for step in steps:
        mode = "eval" if [type(node) for node in ast.parse(step).body] == [ast.Expr] else "exec"
        try:
            results.append(eval(compile(step, "case", mode), scope))
        except ValueError:
            results.append("ValueError")
    return results
"""
_TEST = """with open("{id}.pickle", "rb") as file:
    for case, expected in pickle.load(file):
        for answer, right in zip(trial(globals(), *case), expected):
            if right is None or isinstance(right, str):
                assert answer == right
            else:
                numpy.testing.assert_allclose(answer, right, rtol=1e-4, atol=1e-4)
"""


def code_cell(source: str, outputs: tuple[Cell, ...] = ()) -> Cell:
    empty: Cell = {"cell_type": "code", "metadata": {}, "execution_count": None}
    return empty | {"source": source, "outputs": outputs}


def notebook(cells: list[Cell]) -> str:
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4})


def all_steps(case: Case) -> tuple[str, ...]:
    return (case.steps.setup, *case.steps.sources)


def _test_cell(exercise: Exercise, source: Path) -> Cell:
    scope: dict[str, Any] = {}
    prelude = f"{exercise.environment.given}\n{_TRIAL}"
    exec(prelude + exercise.reference_path.read_text("utf-8"), scope)
    cases = [
        (each.steps.function, each.steps.inputs, all_steps(each), pickle.dumps(each.args))
        for each in exercise.cases
    ]
    answered = [(case, scope["trial"](scope, *case)) for case in cases]
    (source / f"{exercise.id}.pickle").write_bytes(pickle.dumps(answered))
    flags = {"grade": True, "locked": True, "solution": False, "task": False}
    marks = flags | {"grade_id": exercise.id, "points": 1, "schema_version": 3}
    return code_cell(prelude + _TEST.format(id=exercise.id)) | {"metadata": {"nbgrader": marks}}


def autograde(
    program: Path, folder: Path, exercises: tuple[Exercise, ...], sample: list[list[Cell]]
) -> tuple[float, float, list[float]]:
    """Seconds to start, seconds for the sample in two processes, and each student's tasks passed.

    What a class pays only once must not be scaled with the sample. So a first run fills the caches,
    such as that of Matplotlib's fonts, and the start is a run that finds every student graded.
    """
    paths = f"{program.parent}{os.pathsep}{os.environ['PATH']}"

    def run(course: Path, *words: str) -> None:
        done = subprocess.run(
            [program, *words, "hw"],
            cwd=course,
            env=os.environ | {"PATH": paths},
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise SystemExit(done.stderr)

    def prepare(half: int) -> Path:
        # One each, so that neither waits for the other's database.
        course = folder / f"course{half}"
        (source := course / "source/hw").mkdir(parents=True)
        tests = [_test_cell(exercise, source) for exercise in exercises]
        (source / "hw.ipynb").write_text(notebook(tests))
        run(course, "generate_assignment")
        for number, cells in enumerate(sample[half::2]):
            (own := course / f"submitted/s{number}/hw").mkdir(parents=True)
            (own / "hw.ipynb").write_text(notebook(cells + tests))
        run(course, "autograde")
        return course

    with ThreadPoolExecutor(2) as threads:
        courses = list(threads.map(prepare, range(2)))

        def seconds(*words: str) -> float:
            return common.seconds(lambda: [*threads.map(lambda each: run(each, *words), courses)])

        start, took = seconds("autograde"), seconds("autograde", "--force")
    scores = []
    for course in courses:
        with closing(sqlite3.connect(course / "gradebook.db")) as book:
            totals = book.execute("select sum(auto_score) from grade group by notebook_id")
            scores += [total for (total,) in totals]
    return start, took, sorted(scores)
