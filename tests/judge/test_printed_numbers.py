import pytest

from grader import Grader
from grader.judge.comparator import are_alike
from grader.model.values.comparing import Equality
from tests.helpers import cli, slow

NEAR = Equality(0.01, 1e-6)


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ("3", ["3.0", "+3", "3.01", "0.3E1"], ["3.02", "-3", "03", "3 3", "", "3.", "three"]),
        ("x=1.5, 2kg.", ["x=1.501, 2.0kg."], ["y=1.5, 2kg.", "x=1.5,2kg.", "x=1.5, 3kg."]),
        (
            "0.0",
            ["-0.0", "1e-3", "1.e-3", ".001", "1e-99999999"],
            ["nan", "1e999999999999999999999"],
        ),
        ("[1. -2.]", ["[1.0 -2.0]", "[1 -2]"], ["[1.5 -2.]"]),
        ("Is 5. 3 left.", ["Is 5.0. 3 left."], ["Is 5. 3 left"]),
        ("1-2", ["1.0-2.0"], ["1 -2", "1+2", "1--2"]),
        ("1-0", [], ["1+0", "10"]),
        (f"{10**30}", ["1e30"], [f"{10**30 + 1}"]),
        ("2020-01-05 007 1.10.2", [], ["2020-1-5 007 1.10.2", "2020-01-05 7 1.10.2"]),
        ("1.10.2", [], ["1.1.2"]),
        ("nan -inf info", ["NaN -Infinity info"], ["nan inf info", "0 -inf info", "nan -inf INFo"]),
        ("1\n2", ["1.0\n2.0"], ["1 2", "1", "1\n2\n3"]),
    ],
)
def test_numbers_are_compared_by_value(expected, right, wrong):
    assert [each for each in (*right, *wrong) if are_alike(expected, each, NEAR)] == right


def test_with_no_tolerance_every_digit_counts():
    assert are_alike("9" * 10**5, "9" * 10**5 + ".0", Equality())
    assert not are_alike("0.1", "0.1" + "0" * 50 + "1", Equality())


@pytest.mark.parametrize("is_practice", [False, slow(True)])
def test_feedback_points_at_the_first_real_difference(make_course, tmp_path, is_practice):
    yaml = """
        compare: [numbers, expect]
        tolerance: 0.01
        checks: [{id: a, cases: [{stdin: "3", public: true, expect: "n: 3\\n0.33 6"}]}]
    """
    source = "n = float(input('n? '))\nprint('n:', n)\nprint(1 / n, %s)"
    course = make_course(yaml, source % "2 * n")
    if is_practice:
        assert cli("export", tmp_path / "out", "--course", course).returncode == 0
    with Grader(tmp_path / "out" if is_practice else course) as grader:
        assert grader.grade("task", source % "6").score == 1
        check = grader.grade("task", source % "7").checks[0]
    assert check.message == "The printed text is wrong. Line 2 has 7, where 6 is expected."
    assert check.example.diff == f"  n: 3.0\n- 0.33 6\n+ {1 / 3} 7"


def test_steps_compare_their_numbers_and_prompts(make_course):
    case = "{args: [1], stdin: a, compare: [numbers, prompts]}"
    yaml = f"function: f\nchecks: [{{id: a, cases: [{case}]}}]"
    with Grader(make_course(yaml, "def f(x): input(x)")) as grader:
        scores = [grader.grade("task", f"def f(x): input({each})").score for each in (1.0, 2, "")]
    assert scores == [1, 0, 0]
