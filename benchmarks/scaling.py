"""Time and memory against the number of cases, and the time that `verify` takes."""

import re
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import common, processes
from grader import Grader
from grader.course import DEFAULT_SEED, Course
from grader.course.build.builder import Builder
from grader.model.exercise import Exercise
from grader.sandbox.launchers import Sandbox


def enlarged(course: Path, times: int) -> None:
    """A copy of pick_profile with every written and generated case repeated."""
    for folder in ("cases", "reference"):
        shutil.copytree(common.ROOT / folder, course / folder)
    path = course / "cases/pick_profile/exercise.yaml"
    text = re.sub(r"count: (\d+)", lambda m: f"count: {int(m[1]) * times}", path.read_text("utf-8"))
    cases = re.compile(r"(?<=^    cases:\n)(?:      .*\n)+", re.MULTILINE)
    path.write_text(cases.sub(lambda found: found[0] * times, text), "utf-8")


def built_afresh(course: Course) -> Exercise:
    sandbox = Sandbox("process", works_ahead=False)
    return Builder(course.files("pick_profile"), sandbox).build(DEFAULT_SEED)


def measure() -> common.Rows:
    for times in (1, 10, 30):
        with tempfile.TemporaryDirectory() as name:
            enlarged(Path(name), times)
            load = partial(built_afresh, Course(name))
            count = len(load().cases)
            loading = median(common.seconds(load) for _ in range(5))
            with Grader(name) as grader:
                grade = partial(grader.grade, "pick_profile", common.RIGHT)
                assert grade().status == "passed"
                warm = median(common.seconds(grade) for _ in range(30))
            solution = str(common.SAMPLES / "plain_loop.py")
            memory = processes.peak_mib([common.GRADER, "check", solution, "--course", name])
        figures = f"{1000 * loading:.0f} ms, {1000 * warm:.0f} ms, {memory:.0f} MiB"
        yield f"{count:,} cases: building, a warm grade, a cold check's memory", figures
    took = []
    for exercise in Course().exercise_ids():
        command = [common.GRADER, "verify", exercise]
        took.append(
            common.seconds(partial(subprocess.run, command, check=True, capture_output=True))
        )
    yield "`verify` on each bundled exercise", f"{min(took):.1f} to {max(took):.1f} s"
