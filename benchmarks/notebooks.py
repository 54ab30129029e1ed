"""A class of notebooks beside nbgrader, and one notebook beside the same code in a `.py` file.

The yardstick runs if `nbgrader` is on the PATH. Install it apart, with NumPy and Matplotlib, and
put its folder last there.
"""

import base64
import json
import random
import shutil
import subprocess
import tempfile
import zipfile
from functools import partial
from pathlib import Path
from statistics import median

import yaml

from benchmarks import common
from benchmarks.nbgrader_course import Cell, all_steps, autograde, code_cell, notebook
from grader.engine import Engine
from grader.model.exercise import Exercise

HOMEWORK = "hw1"
PICTURE_BYTES = 40_000
ROUNDS, STUDENTS, NBGRADER_SAMPLE = 15, 200, 4

_SETUP = """%matplotlib inline
import numpy as np
from numpy import array, uint8
import matplotlib.pyplot as plt
picture = np.random.default_rng({seed}).integers(0, 256, (64, 64), dtype=uint8)
"""
_PLOT = """figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3))
left.imshow(picture, cmap="gray")
right.hist(picture.ravel(), bins=32)
plt.title("{title}")
plt.show()
"""


def solutions(exercise: Exercise, right: bool) -> list[str]:
    folder = common.ROOT / "submissions" / exercise.id
    declared = yaml.safe_load((folder / "verdicts.yaml").read_text("utf-8"))
    names = [
        n for n, verdicts in declared.items() if (not verdicts if right else "failed" in verdicts)
    ]
    return [(folder / name).read_text("utf-8") for name in names]


def demonstration(exercise: Exercise) -> str:
    case = exercise.cases[0]
    call = f"print({exercise.function}(*{case.args!r}))"
    return call if case.steps.function else "\n".join(all_steps(case))


def student(exercises: tuple[Exercise, ...], number: int) -> list[Cell]:
    """Each task has a solution, a call and a stored plot. Every fourth student has one wrong."""
    draw = random.Random(number)
    wrong = draw.choice(exercises) if number % 4 == 3 else None
    cells = [code_cell(_SETUP.format(seed=number))]
    for exercise in exercises:
        image = {"image/png": base64.b64encode(draw.randbytes(PICTURE_BYTES)).decode()}
        shown = {"output_type": "display_data", "data": image, "metadata": {}}
        cells += [
            {"cell_type": "markdown", "metadata": {}, "source": f"## {exercise.id}"},
            code_cell(common.distinct(draw.choice(solutions(exercise, exercise is not wrong)))),
            code_cell(demonstration(exercise)),
            code_cell(_PLOT.format(title=exercise.id), (shown,)),
        ]
    return cells


def grade_class(folder: Path, students: list[list[Cell]]) -> tuple[float, list[str]]:
    """The seconds that `grader batch` takes, and each student's status."""
    with zipfile.ZipFile(folder / "class.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number, cells in enumerate(students):
            name = f"Student {number:04}_{number}_assignsubmission_file/hw.ipynb"
            archive.writestr(name, notebook(cells))
    options = ["--exercise", HOMEWORK, "--jobs", "2", "--output", "grades.jsonl"]
    command = [common.GRADER, "batch", "class.zip", *options]
    took = common.seconds(
        partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
    )
    rows = (folder / "grades.jsonl").read_text("utf-8").splitlines()
    return took, [json.loads(row)["status"] for row in rows]


def notebook_and_script(engine: Engine, graded: str) -> tuple[float, float]:
    """Median seconds for a notebook, and for a `.py` file with nothing but its solutions."""

    def seconds(source: str, filename: str) -> float:
        def grade() -> None:
            assert engine.grade(graded, source, filename=filename).status == "passed"

        return common.seconds(grade)

    exercises, pairs = engine.exercise(graded).exercises, []
    for _ in range(ROUNDS + 1):  # the first one warms the sandbox
        cells = student(exercises, 0)
        script = "\n".join(cell["source"] for cell in cells[2::4])
        pairs.append((seconds(notebook(cells), "hw.ipynb"), seconds(script, "hw.py")))
    book, plain = map(median, zip(*pairs[1:], strict=True))
    return book, plain


def measure() -> common.Rows:
    with Engine() as engine:
        exercises = engine.exercise(HOMEWORK).exercises
        book, plain = notebook_and_script(engine, HOMEWORK)
    yield (
        "A homework as a notebook, and as a `.py` file",
        f"{book * 1000:.0f} ms, {plain * 1000:.0f} ms",
    )
    students = [student(exercises, number) for number in range(STUDENTS)]
    with tempfile.TemporaryDirectory() as name:
        ours, statuses = grade_class(Path(name), students)
        yield f"{STUDENTS} notebooks, two jobs", f"{ours:.1f} s"
        if not (nbgrader := shutil.which("nbgrader")):
            return
        start, theirs, scores = autograde(
            Path(nbgrader), Path(name), exercises, students[:NBGRADER_SAMPLE]
        )
    assert scores.count(len(exercises)) == statuses[:NBGRADER_SAMPLE].count("passed"), scores
    scaled = start + (theirs - start) * STUDENTS / NBGRADER_SAMPLE
    yield (
        f"nbgrader, estimated from {NBGRADER_SAMPLE}",
        f"{scaled:.0f} s, {scaled / ours:.0f} times as long",
    )
