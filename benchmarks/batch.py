"""A class from a Moodle zip, a quarter of it wrong, against plain pytest on the same cores."""

import subprocess
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import common

ROUNDS = 3
PYTEST_RUNS = 20


def write_class(path: Path, students: int) -> None:
    right, wrong = common.right_and_wrong()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(students):
            source = right[number % len(right)] if number % 4 else wrong[number // 4 % len(wrong)]
            name = f"Student {number}_{number}_assignsubmission_file/solution.py"
            archive.writestr(name, common.distinct(source))


def main() -> None:
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(2) as threads:
        folder = Path(name)
        common.prepare_pytest(folder)

        def command(students: int, jobs: int) -> list[str]:
            options = ["--jobs", str(jobs), "--output", str(folder / "grades.csv")]
            return [common.GRADER, "batch", str(folder / f"{students}.zip"), *options]

        def batch(jobs: int, *prefix: str) -> float:
            words = [*prefix, *command(1000, jobs)]
            return common.seconds(partial(subprocess.run, words, check=True, capture_output=True))

        def pytest_per_thousand() -> float:
            runs = common.seconds(lambda: [*threads.map(common.run_pytest, [folder] * PYTEST_RUNS)])
            return runs * 1000 / PYTEST_RUNS

        for students in (1000, 10_000):
            write_class(folder / f"{students}.zip", students)
        rounds = [
            (pytest_per_thousand(), batch(1, "taskset", "--cpu-list", "0"), batch(1), batch(2))
            for _ in range(ROUNDS)
        ]
        pytest, one_core, one, two = map(median, zip(*rounds, strict=True))
        print(f"{common.machine()}; medians of {ROUNDS} rounds")
        print(f"pytest on 1,000, two at a time, from {PYTEST_RUNS} runs: {pytest:.0f} s")
        print(f"1,000, one job held to one core: {one_core:.1f} s")
        print(f"1,000, one job: {one:.1f} s")
        print(f"1,000, two jobs: {two:.1f} s")
        print(f"two jobs are {one / two:.2f} times one, and {pytest / two:.0f} times pytest")
        for students in (1000, 10_000):
            started = time.perf_counter()
            memory = common.peak_mib(command(students, 2), interval=0.5)
            took = time.perf_counter() - started
            print(f"{students:,}, two jobs: {took:.1f} s, peak memory {memory:.0f} MiB")


if __name__ == "__main__":
    main()
