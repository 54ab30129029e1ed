"""Exercises on files: 20 small cases against plain pytest, and then 200 MB of course data."""

import random
import runpy
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import common, processes
from grader import Grader
from grader.course import Course

ROUNDS = 15
REPEATS = 20
DATA_BYTES = 200 * 10**6


class _Kind(NamedTuple):
    """An exercise whose function reads one file and writes another."""

    modules: str
    solution: str
    generator: str
    reader: str  # how the baseline reads the files that it compares


_CSV = _Kind(
    "[]",
    """
import csv

def convert(source, target):
    with open(source, newline="") as given, open(target, "w", newline="") as made:
        csv.writer(made).writerows([row[0], sum(map(int, row[1:]))] for row in csv.reader(given))
""",
    """
def draw(rng, size):
    rows = (f"item{row},{rng.randrange(100)},{rng.randrange(100)}\\n" for row in range(size))
    return {"args": ["in.csv", "out.csv"], "files": {"in.csv": "".join(rows)}}
""",
    """
def read(path):
    return path.read_text()
""",
)
_IMAGES = _Kind(
    "[PIL]",
    """
from PIL import Image, ImageOps

def convert(source, target):
    ImageOps.invert(Image.open(source)).save(target)
""",
    """
import io
from PIL import Image

def draw(rng, size):
    Image.frombytes("RGB", (16, 16), rng.randbytes(768)).save(file := io.BytesIO(), "PNG")
    return {"args": ["in.png", "out.png"], "files": {"in.png": file.getvalue()}}
""",
    """
from PIL import Image

def read(path):
    with Image.open(path) as image:
        return image.size, image.convert("RGB").tobytes()
""",
)
_CONVERTING = """
function: convert
modules: {modules}
compare: files
checks: [{{id: converts, generator: draw, count: 20}}]
"""
_TEST = """
import pytest
from solution import convert
{reader}
@pytest.mark.parametrize("number, source, target", {cases})
def test_case(number, source, target, tmp_path, monkeypatch, request):
    kept = request.path.parent / str(number)
    (tmp_path / source).write_bytes((kept / source).read_bytes())
    monkeypatch.chdir(tmp_path)
    convert(source, target)
    assert read(tmp_path / target) == read(kept / target)
"""
_PEEK = """
def peek(name, at):
    with open(name, "rb") as file:
        file.seek(at)
        return file.read(16)
"""
_PEEKING = """
function: peek
files: [data/*.bin]
checks: [{{id: peeks, cases: [{cases}]}}]
"""


def _write(root: Path, files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def _write_course(root: Path, exercise: str, solution: str) -> None:
    files = dict.fromkeys(["reference/task.py", "solution.py"], solution)
    _write(root, files | {"cases/task/exercise.yaml": exercise})


def _grade_seconds(grader: Grader, solution: str) -> float:
    def grade() -> None:
        assert grader.grade("task", common.distinct(solution)).status == "passed"

    return common.seconds(grade)


def _prepare_pytest(root: Path, kind: _Kind) -> None:
    """Each case gets a folder with its file, and with what the reference makes of that."""
    convert = runpy.run_path(str(root / "solution.py"))["convert"]
    cases = []
    for number, case in enumerate(Course(root).load("task").cases):
        _write(folder := root / str(number), {file.name: file.read() for file in case.files})
        convert(*(folder / name for name in case.values))
        cases.append((number, *case.values))
    _write(root, {"test_solution.py": _TEST.format(reader=kind.reader, cases=cases)})


def _small_cases(root: Path, kind: _Kind) -> str:
    _write_course(root, _CONVERTING.format(modules=kind.modules), kind.solution)
    _write(root, {"cases/task/checks.py": kind.generator})
    _prepare_pytest(root, kind)
    plain, warm = [], []
    with Grader(root) as grader:
        _grade_seconds(grader, kind.solution)
        common.run_pytest(root)
        for _ in range(ROUNDS):
            plain.append(common.seconds(lambda: common.run_pytest(root)))
            warm += [_grade_seconds(grader, kind.solution) for _ in range(REPEATS)]
    ratio = median(plain) / median(warm)
    return f"{1000 * median(warm):.1f} ms, {ratio:.0f} times as fast as pytest on them"


def _course_data(root: Path, count: int, label: str) -> common.Rows:
    cases = ", ".join(f"{{args: [data/{at % count}.bin, {at}]}}" for at in range(0, 2000, 101))
    _write_course(root, _PEEKING.format(cases=cases), _PEEK)
    for number in range(count):
        _write(root, {f"cases/task/data/{number}.bin": random.randbytes(DATA_BYTES // count)})
    command = [common.GRADER, "check", "--course", str(root), str(root / "solution.py")]
    times: list[float] = []

    def check(rounds: int) -> None:
        run = partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)
        times.extend(common.seconds(run) for _ in range(rounds))

    def grade_many() -> None:
        with Grader(root) as grader:
            times.extend(_grade_seconds(grader, _PEEK) for _ in range(REPEATS))

    stages: dict[str, Callable[[], None]] = {
        "the first check": partial(check, 1),
        "a cold check": partial(check, ROUNDS),
        "a warm grade": grade_many,
    }
    for what, work in stages.items():
        times.clear()
        written = processes.bytes_written(work) / len(times)
        assert written < DATA_BYTES / 10, "the data was copied"
        yield (
            f"{label}: {what}",
            f"{1000 * median(times):,.0f} ms, {written / 1000:,.0f} kB written",
        )


def measure() -> common.Rows:
    with tempfile.TemporaryDirectory() as name:
        yield "A warm grade of 20 CSV files", _small_cases(Path(name, "csv"), _CSV)
        yield "A warm grade of 20 PNG files", _small_cases(Path(name, "images"), _IMAGES)
        yield from _course_data(Path(name, "one"), 1, "200 MB in one file")
        yield from _course_data(Path(name, "many"), 2000, "200 MB in 2,000 files")
