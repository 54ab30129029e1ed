"""A class from a Moodle zip, a quarter of it wrong, against plain pytest on the same cores."""

import subprocess
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks import common, processes

PYTEST_RUNS = 10  # before the batch, and as many after it


def write_class(path: Path, students: int) -> None:
    right, wrong = common.right_and_wrong()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(students):
            source = right[number % len(right)] if number % 4 else wrong[number // 4 % len(wrong)]
            name = f"Student {number}_{number}_assignsubmission_file/solution.py"
            archive.writestr(name, common.distinct(source))


def measure() -> common.Rows:
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(2) as threads:
        folder = Path(name)
        common.prepare_pytest(folder)

        def command(students: int, jobs: int) -> list[str]:
            options = ["--jobs", str(jobs), "--output", str(folder / "grades.csv")]
            return [common.GRADER, "batch", str(folder / f"{students}.zip"), *options]

        def batch(jobs: int) -> float:
            words = command(1000, jobs)
            return common.seconds(partial(subprocess.run, words, check=True, capture_output=True))

        def pytest_per_thousand() -> float:
            runs = common.seconds(lambda: [*threads.map(common.run_pytest, [folder] * PYTEST_RUNS)])
            return runs * 1000 / PYTEST_RUNS

        for students in (1000, 10_000):
            write_class(folder / f"{students}.zip", students)
        common.run_pytest(folder)  # which leaves its bytecode
        before, two, after = pytest_per_thousand(), batch(2), pytest_per_thousand()
        pytest = (before + after) / 2
        yield (
            "1,000 submissions, two jobs",
            f"{two:.1f} s, {pytest / two:.1f} times as fast as pytest two at a time",
        )
        yield "1,000 submissions, one job", f"{batch(1):.1f} s"
        started = time.perf_counter()
        memory = processes.peak_mib(command(10_000, 2), interval=0.5)
        yield (
            "10,000 submissions, two jobs",
            f"{time.perf_counter() - started:.0f} s, {memory:.0f} MiB",
        )
