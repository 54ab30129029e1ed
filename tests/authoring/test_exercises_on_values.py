"""`verify` and `export` on references that return records, standard values and tables."""

import pytest

from grader import Grader
from grader.authoring.advice import tolerance_is_set
from grader.course import Course
from grader.course.handout import starter
from tests.authoring.proving import problems, problems_of
from tests.helpers import cli, slow

IMPORTS = """
from collections import Counter, deque
from dataclasses import dataclass
from datetime import date
from enum import Enum
from fractions import Fraction
from typing import NamedTuple
"""
REFERENCES = {
    "record": """
class Side(Enum):
    LEFT = 1
    RIGHT = "r"
class Point(NamedTuple):
    x: int
@dataclass(frozen=True, slots=True)
class Box:
    corner: Point
    side: Side
    share: float
def f(x: int) -> Box:
    return Box(Point(x), Side.LEFT, x / 7)
""",
    "standard": """
def f(x: int) -> tuple[Counter[int], deque[float], Fraction, date, range]:
    return Counter([x]), deque([x / 7]), Fraction(x, 7), date(2020, 1, x), range(x)
""",
    "table": """
import pandas as pd
def f(x: int) -> pd.DataFrame:
    return pd.DataFrame({"name": ["a"], "share": [x / 7]})
""",
}
KINDS = ["record", "standard", slow("table")]


def course_of(make_course, kind, keys="tolerance: 0.001,"):
    keys += " modules: [pandas]," * (kind == "table")
    checks = "[{id: a, cases: [{args: [3], public: true}, {args: [5]}]}]"
    return make_course(f"{{function: f, {keys} checks: {checks}}}", IMPORTS + REFERENCES[kind])


@pytest.mark.parametrize("kind", [*map(slow, REFERENCES)])
def test_verify_proves_it(make_course, kind):
    assert problems(course_of(make_course, kind)) == ""


@pytest.mark.parametrize("kind", KINDS)
def test_a_float_inside_needs_a_tolerance(make_course, kind):
    assert "last digits" in problems_of(tolerance_is_set, course_of(make_course, kind, keys=""))


@pytest.mark.parametrize("kind", KINDS)
def test_practice_tells_right_from_wrong(make_course, tmp_path, kind):
    assert cli("export", tmp_path / "out", "--course", course_of(make_course, kind)).returncode == 0
    right = IMPORTS + REFERENCES[kind]
    sources = right, right.replace("/ 7", "/ 8"), starter(Course(tmp_path / "out").load("task"))
    with Grader(tmp_path / "out") as grader:
        statuses = [grader.grade("task", source).status for source in sources]
    assert statuses == ["passed", "failed", "failed"]
