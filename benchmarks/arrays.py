"""Array exercises: 30 small cases against plain pytest, and then 10 and 100 full HD images."""

import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks import common, processes
from grader import Grader
from grader.course import Course
from grader.model.values.printing import literal

ROUNDS = 15
REPEATS = 20

_SOLUTION = "import numpy as np\n\ndef invert(image):\n    return np.subtract(255, image)\n"
_EXERCISE = """
function: invert
modules: [numpy]
checks:
  - {{id: inverts, generator: image, count: {count}}}
  - {{id: unchanged, rule: inputs_unchanged}}
"""
_GENERATOR = """
import numpy as np

def image(rng, size):
    return (np.random.default_rng(rng.getrandbits(32)).integers(256, size={shape}, dtype="uint8"),)
"""
_TEST = """
import numpy as np
import pytest
from solution import invert

@pytest.mark.parametrize("image, expected", {cases})
def test_case(image, expected):
    before = image.copy()
    np.testing.assert_array_equal(invert(image), expected, strict=True)
    np.testing.assert_array_equal(image, before)
"""


def write_course(root: Path, count: int, shape: tuple[int, ...]) -> Path:
    """A course whose one exercise inverts so many images, with a right solution beside it."""
    files = {
        "cases/invert/exercise.yaml": _EXERCISE.format(count=count),
        "cases/invert/checks.py": _GENERATOR.format(shape=shape),
        "reference/invert.py": _SOLUTION,
        "solution.py": _SOLUTION,
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def _warm_seconds(grader: Grader) -> float:
    def grade() -> None:
        assert grader.grade("invert", common.distinct(_SOLUTION)).status == "passed"

    return common.seconds(grade)


def _small_cases(root: Path) -> str:
    cases = [(*case.values, case.answer) for case in Course(root).load("invert").cases]
    (root / "test_solution.py").write_text(_TEST.format(cases=literal(cases)), encoding="utf-8")
    plain, warm = [], []
    with Grader(root) as grader:
        _warm_seconds(grader)
        common.run_pytest(root)
        for _ in range(ROUNDS):
            plain.append(common.seconds(lambda: common.run_pytest(root)))
            warm += [_warm_seconds(grader) for _ in range(REPEATS)]
    ratio = median(plain) / median(warm)
    return f"{1000 * median(warm):.1f} ms, {ratio:.0f} times as fast as pytest on them"


def _large_images(root: Path) -> str:
    with Grader(root) as grader:
        first = _warm_seconds(grader)
        warm = median(_warm_seconds(grader) for _ in range(3))
    check = [sys.executable, "-m", "grader", "check", "--course", str(root)]
    memory = processes.peak_mib([*check, str(root / "solution.py")], interval=0.05)
    return f"{first:.1f} s, {warm:.2f} s, {memory:,.0f} MiB"


def measure() -> common.Rows:
    with tempfile.TemporaryDirectory() as name:
        yield (
            "A warm grade of 30 small images",
            _small_cases(write_course(Path(name, "small"), 30, (8, 8, 3))),
        )
        for count in (10, 100):
            root = write_course(Path(name, str(count)), count, (1080, 1920, 3))
            yield f"{count} full HD images: first grade, warm grade, memory", _large_images(root)
