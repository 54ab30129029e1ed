"""A wrong type is not taken for the only fault, nor for a wrong number of arguments."""

import pytest

from grader import Grader
from grader.feedback.answers import wrong_answer
from grader.report import Example
from tests.feedback.test_tables import RIGHT, judged, pd

np = pytest.importorskip("numpy")

COUNTS = RIGHT.set_index("name")["boxes"]
TOO = "There is a wrong value too."


def message(expected, actual):
    case, got, mismatch = judged(expected, actual)
    answers = case.answer, got.last.value
    return wrong_answer(None, case, mismatch.difference, Example("", "", ""), answers).message


@pytest.mark.parametrize(
    ("expected", "actual", "ending"),
    [
        (2.0, 2, "must be float."),
        (2.5, 2, f"must be float. {TOO}"),
        (5, "5", "must be int."),
        (5, "6", TOO),
        ("5", 6, TOO),
        (True, 1, "must be bool."),
        (True, 0, TOO),
        ({1, 2}, [2, 1, 1], "must be set."),
        ([1, 2], {1, 3}, TOO),
        ([1, 2], (1, 3), f"{TOO} `answer[1]` is 3, but it must be 2."),
        ([1.0, 2.0], [1, 3], f"must be float. {TOO} `answer[1]` is 3, but it must be 2.0."),
        ([1, 2], ["1", "2"], "must be int."),
        ([1, 2], ["1", "4"], f"{TOO} `answer[1]` is 4, but it must be 2."),
        ("2.50", 2.5, "must be str."),
        ({"a": 1}, np.array([1]), "must be dict."),
        (np.array([1, 2]), [1, 2], "np.array() makes one."),
        (np.array([1, 2]), [1, 3], f"{TOO} `answer[1]` is 3, but it must be 2."),
        ([1, 2], np.array([1, 2]), ".tolist() converts NumPy's."),
        (np.array([True]), np.array([1]), "The dtype must be bool."),
        (np.array([True]), np.array([0]), "it is 0, but it must be 1."),
        (RIGHT, COUNTS, "with .to_frame() or .reset_index()."),
        (COUNTS.to_frame(), COUNTS, "with .to_frame() or .reset_index()."),
        (RIGHT, COUNTS.clip(2), f"{TOO} `answer.loc[1, 'boxes']` is 2, but it must be 1."),
        (RIGHT["boxes"], RIGHT, "as in table['name'], is a Series."),
        (RIGHT["boxes"], RIGHT.assign(boxes=[3, 2]), "`answer.loc[1]` is 2, but it must be 1."),
        (RIGHT, RIGHT.assign(boxes=[3.0, 1.0]), "of the kind of int64."),
        (RIGHT, RIGHT.assign(boxes=[3.0, 1.5]), "is 1.5, but it must be 1."),
        (RIGHT, pd.Series([1, 2, 3]), "must be pandas.DataFrame."),
    ],
    ids=lambda each: each[-20:] if type(each) is str else "",
)
def test_a_conversion_is_named_only_if_it_gives_the_right_value(expected, actual, ending):
    assert message(expected, actual).endswith(ending)


@pytest.mark.slow
def test_a_step_that_uses_a_series_as_a_dataframe(make_course):
    yaml = """
    function: f
    modules: [pandas]
    checks:
      - {id: a, cases: [{run: "f().to_dict('records')", public: true}]}
      - {id: b, cases: [{run: "f().sort_values(by=0)", public: true}]}
    """
    right = "import pandas as pd\ndef f(): return pd.DataFrame([1])"
    with Grader(make_course(yaml, right)) as grader:
        for check in grader.grade("task", right.replace("DataFrame", "Series")).checks:
            _error, meaning = check.message.split("\n")
            assert "this method of Series. Is the value of the right type?" in meaning


def test_only_the_solutions_own_method_is_blamed_for_its_number_of_arguments(make_course):
    yaml = "{names: [Box], checks: [{id: a, cases: [{run: Box().keys().pop(0), public: true}]}]}"
    right = "class Box:\n    def keys(self): return [1]"
    with Grader(make_course(yaml, right)) as grader:
        no_self, other_type = (
            grader.grade("task", right.replace(*change)).checks[0].message
            for change in [("self", ""), ("[1]", "{1}")]
        )
        helper = "class Node:\n    def __init__(): pass\n" + right.replace("[1]", "Node()")
        assert "different numbers of arguments" in grader.grade("task", helper).checks[0].message
    assert "different numbers of arguments" in no_self
    assert "this method of set. Is the value of the right type?" in other_type
