"""Records, the standard library's values and tables, from a course's files to a report."""

import pytest

from grader import Grader
from grader.errors import CourseError
from tests.helpers import check_of, cli, load, unpassed

YAML = """
function: f
checks:
  - {id: unchanged, rule: inputs_unchanged}
  - id: written
    cases:
      - args: [[2020-01-31], 1/3]
        expect: {kind: ODD, last: 2020-01-31, span: [1, 2/3]}
        public: true
  - {id: drawn, generator: draw, count: 2}
  - {id: judged, judge: is_right, cases: [{args: [[2021-01-01], 2]}]}
  - id: steps
    cases:
      - run: |
          assert f(days, share).span.size == share * 2
          f(days, share).span.size
        inputs: {days: !deque [!date 2020-01-02], share: !Fraction 1/5}
        expect: 2/5
"""
REFERENCE = """
import enum
from collections import deque
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from typing import NamedTuple

Kind = enum.Enum("Kind", "EVEN ODD")

class Span(NamedTuple):
    days: int
    size: Fraction

@dataclass(slots=True)
class Summary:
    kind: Kind
    last: date
    span: Span

def f(days: deque[date], share: Fraction) -> Summary:
    return Summary(Kind(len(days) % 2 + 1), max(days), Span(len(days), 2 * share))
"""
CHECKS = """
from collections import deque
from datetime import date
from fractions import Fraction

def draw(rng, size):
    return deque(date(2020, 1, rng.randint(1, 31)) for _ in range(size)), Fraction(1, size)

def is_right(answer, expected, days, share):
    return answer.span.size == 2 * share and answer.last.year == days[0].year
"""
ALL = {"written": "failed", "drawn": "failed", "judged": "failed", "steps": "failed"}


def test_records_and_standard_values_go_wherever_values_do(make_course):
    with Grader(make_course(YAML, REFERENCE, checks=CHECKS)) as grader:
        assert unpassed(grader.grade("task", REFERENCE.replace("slots", "frozen"))) == {}
        as_text = grader.grade("task", REFERENCE.replace("2 * share", "str(2 * share)"))
        assert unpassed(as_text) == ALL
        rotating = REFERENCE.replace("    return", "    days.rotate()\n    return")
        assert unpassed(grader.grade("task", rotating)) == {"unchanged": "failed"}
    check = check_of(as_text, "written")
    assert check.message.startswith("answer.span.size has the type str, but it must be Fraction.")
    assert check.example.call.startswith("f(deque([datetime.date(2020, 1, ")
    assert check.example.expected.startswith("Summary(kind=Kind.ODD, last=datetime.date(2020, 1,")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[1, 2/3]", "[1, 1/3]", "`expect` is .*Fraction.1, 3.*, but the reference returns"),
        ("kind: ODD", "kind: PRIME", "'PRIME' is not a valid Kind"),
        ("[[2020-01-31]", "[[2020-01-32]", "'2020-01-32' is no date: write one as 2020-01-31"),
        ("!Fraction 1/5", "!Fraction 1/0", "'1/0' is no Fraction"),
        ("!Fraction 1/5", "!Series [1]", "add `pandas` to `modules`"),
    ],
)
def test_a_badly_written_value_is_the_authors_fault(make_course, old, new, cause):
    with pytest.raises(CourseError, match=cause):
        load(make_course(YAML.replace(old, new), REFERENCE, checks=CHECKS))


def test_an_argument_of_the_solutions_own_class_is_made_in_steps(make_course):
    reference = "import enum\nKind = enum.Enum('Kind', 'A')\ndef f(kind: Kind): pass"
    with pytest.raises(CourseError, match="make it in `run`"):
        load(make_course("{function: f, checks: [{id: a, cases: [{args: [A]}]}]}", reference))


@pytest.mark.slow
def test_verify_checks_the_annotations_of_fields(make_course):
    reference = REFERENCE.replace("size: Fraction", "size: float")
    yaml = "{function: f, checks: [{id: a, cases: [{args: [[2020-01-31], 1/3]}]}]}"
    done = cli("verify", "--course", make_course(yaml, reference))
    assert "not of the reference's return type" in done.stdout
    done = cli("verify", "--course", make_course(yaml, REFERENCE))
    assert "not of the reference's return type" not in done.stdout


TABLE_YAML = """
function: f
modules: [pandas]
checks:
  - {id: unchanged, rule: inputs_unchanged}
  - {id: form, rule: answer_format, property: is_a_table}
  - {id: written, cases: [{args: [{n: [1, 2]}], expect: {n: [2, 4]}, public: true}]}
  - {id: drawn, generator: draw, count: 2}
  - {id: judged, judge: has_the_sum, cases: [{args: [[{n: 5}, {n: 7}]]}]}
  - {id: in_place, function: g, compare: arguments, cases: [{args: [{n: [1]}], public: true}]}
  - id: steps
    cases: [{run: "assert (f(rows).n == 6).all()", inputs: {rows: !DataFrame {n: [3]}}}]
names: [g]
"""
TABLE_REFERENCE = """
import pandas as pd
def f(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(n=rows.n * 2)
def g(rows: pd.DataFrame) -> None:
    rows["n"] += 1
"""
TABLE_CHECKS = """
import pandas as pd
def draw(rng, size):
    days = pd.date_range("2020-01-01", periods=size, tz="UTC")
    return (pd.DataFrame({"n": range(size), "day": days, "kind": pd.Categorical(["a"] * size)}),)
def is_a_table(answer, rows): return isinstance(answer, pd.DataFrame)
def has_the_sum(answer, expected, rows): return answer.n.sum() == 2 * rows.n.sum()
"""


@pytest.mark.slow
def test_tables_go_wherever_values_do(make_course, tmp_path):
    pytest.importorskip("pandas")
    course = make_course(TABLE_YAML, TABLE_REFERENCE, checks=TABLE_CHECKS)
    edits = {
        ("rows.n * 2", "(rows.n * 2).astype('int32')"): set(),
        ("rows.n * 2", "rows.n * 3"): {"written", "drawn", "judged", "steps"},
        ("    return", "    rows.index += 1\n    rows = rows.reset_index(drop=True)\n    return"): {
            "unchanged"
        },
        ("+= 1", "+= 2"): {"in_place"},
    }
    with Grader(course) as grader:
        for edit, failed in edits.items():
            report = grader.grade("task", TABLE_REFERENCE.replace(*edit))
            assert unpassed(report).keys() == failed
        series = grader.grade("task", TABLE_REFERENCE.replace("* 2)", "* 2).n"))
    assert unpassed(series)["form"] == "failed"
    check = check_of(report, "in_place")
    assert check.message == "`rows.loc[0, 'n']` is 3, but it must be 2."
    assert [each.role for each in check.example.tables] == ["input", "expected", "actual"]
    done = cli("export", tmp_path / "practice", "--course", course)
    assert done.returncode == 0, done.stderr
    with Grader(tmp_path / "practice") as grader:
        assert unpassed(grader.grade("task", TABLE_REFERENCE)) == {}
        assert "written" in unpassed(grader.grade("task", TABLE_REFERENCE.replace("* 2", "* 3")))
