"""What a student reads about a wrong table or record, and the rows that an example shows."""

from collections import OrderedDict

import pytest

from grader import i18n
from grader.feedback.answers import wrong_answer
from grader.feedback.tables import tables_of
from grader.judge.comparator import compare
from grader.model.case import Case, Comparison, Steps
from grader.model.observation import Ending, Observation, Outcome
from grader.model.values.comparing import STRICT, Equality
from grader.model.values.inputs import pickle_inputs
from grader.model.values.printing import show
from grader.report import Example, Table
from grader.sandbox.child.tracing import _text
from tests.model.test_object_values import ANY_ORDER, Box, Colour, Point, named_like, sent

pd = pytest.importorskip("pandas")

RIGHT = pd.DataFrame({"name": ["bus", "car"], "boxes": [3, 1]})


def judged(expected, actual, equality=STRICT, given=()):
    wanted, got = (Observation([Outcome(Ending.RETURNED, sent(v))]) for v in (expected, actual))
    steps = Steps(("f(rows)",), b"", ("rows",)[: len(given)], answer_step=0)
    case = Case(steps, pickle_inputs(given), comparison=Comparison(equality), expected=wanted)
    return case, got, compare(case, got)


def message(expected, actual, equality=STRICT):
    case, _got, mismatch = judged(expected, actual, equality)
    return wrong_answer(None, case, mismatch.difference, Example("", "", "")).message


@pytest.mark.parametrize(
    ("actual", "words"),
    [
        (RIGHT[["name"]], "`answer` lacks the column 'boxes'."),
        (RIGHT.assign(a=0, b=0), "`answer` must not have the columns 'a', 'b'."),
        (RIGHT.set_index("name"), "'name'. The rest is right: .reset_index() turns the index"),
        (RIGHT[["boxes", "name"]], "must come in this order: 'name', 'boxes'."),
        (RIGHT[:1], "`answer` has 1 row, but it must have 2."),
        (RIGHT.set_axis([0, 5]), "Row 2 of `answer` has the label 5, but it must be 1. Only the"),
        (RIGHT[::-1].reset_index(drop=True), "The rows are right, but they are in another order."),
        (RIGHT.assign(boxes=[3, None]), "float64, but it must be of the kind of int64. It has a"),
        (RIGHT.assign(name=[1, 2]), "`answer['name']` has the dtype int64, but it must be str."),
        (RIGHT.assign(boxes=[3, 2]), "`answer.loc[1, 'boxes']` is 2, but it must be 1."),
        (RIGHT.assign(name=["bus", "car "]), "is 'car ', but it must be 'car'."),
        (RIGHT["boxes"], "pandas.Series, but it must be pandas.DataFrame."),
    ],
    ids=lambda each: each[:30] if type(each) is str else "",
)
def test_a_wrong_table_is_explained_by_its_first_fault(actual, words):
    assert words in message(RIGHT, actual)


def test_other_tables_and_other_languages():
    indexed = RIGHT.set_index("name")
    assert ".set_index() turns a column" in message(indexed, RIGHT)
    assert "`answer[0].loc['car']` is 2" in message([indexed.boxes], [indexed.boxes.clip(2)])
    assert "in any order" in message(RIGHT, RIGHT.assign(boxes=[1, 3]), ANY_ORDER)
    with i18n.language("ru"):
        assert message(RIGHT, RIGHT[["name"]]) == "В `answer` нет столбца 'boxes'."


@pytest.mark.parametrize(
    ("expected", "actual", "words"),
    [
        (Box(Point(1, 2)), Box(Point(1, 3)), "`answer.corner.y` is 3, but it must be 2."),
        (Point(1, 2), named_like("Size")(1, 2), "has the type Size, but it must be Point."),
        (Point(1, 2), named_like("Point", "x z")(1, 2), "fields (x, z), but it must have (x, y)."),
        (Point(1, 2), type("Point", (), {"__module__": "solution"})(), "must be a dataclass"),
        (pd.Timestamp(0), pd.NaT, "has the type pd.NaT, but it must be datetime."),
        ([Colour.RED], [Colour.GREEN], "is Colour.GREEN, but it must be Colour.RED."),
        (OrderedDict(a=1, b=2), OrderedDict(b=2, a=1), "right, but in another order."),
    ],
)
def test_a_wrong_record_is_explained_by_its_class_or_field(expected, actual, words):
    assert words in message(expected, actual)


def test_an_example_shows_the_argument_and_marks_the_wrong_cell():
    given, expected, actual = tables_of(*judged(RIGHT, RIGHT.assign(boxes=[3, 2]), given=(RIGHT,)))
    rows = (("0", "bus", "3"), ("1", "car", "1"))
    assert given == Table("input", "rows", ("", "name", "boxes"), rows)
    assert expected == Table("expected", "", given.header, rows, (1, 2))
    assert (actual.role, actual.rows[1], actual.marked) == ("actual", ("1", "car", "2"), (1, 2))


NOON = pd.Series(pd.to_datetime(["2020-01-01 12:00"]).as_unit("ns"))
MOSCOW, IN_UTC = NOON.dt.tz_localize("Europe/Moscow"), NOON.dt.tz_localize("UTC")


@pytest.mark.parametrize(
    ("expected", "actual", "cells"),
    [
        (pd.Series([1]), pd.Series(["1"]), ["1", "'1'"]),
        (MOSCOW, IN_UTC, ["2020-01-01 12:00:00+03:00", "2020-01-01 12:00:00+00:00"]),
        (NOON + pd.Timedelta(1), NOON, ["2020-01-01 12:00:00.000000001", "2020-01-01 12:00:00"]),
        (NOON - NOON + pd.Timedelta(1001), NOON - NOON, ["0:00:00.000001001", "0:00:00"]),
    ],
)
def test_cells_that_differ_look_different(expected, actual, cells):
    assert [each.rows[0][1] for each in tables_of(*judged(expected, actual))] == cells


def test_a_dtype_is_shown_where_it_is_what_differs():
    exact, in_order = Equality(exact_dtype=True), pd.CategoricalDtype(["a", "b"], ordered=True)
    assert show(sent(pd.Series([1], dtype=object))) == "pd.Series(pd.array([1], dtype='object'))"
    grades = pd.Series(["a"], dtype=in_order)
    assert show(sent(grades)) == "pd.Series(pd.Categorical(['a'], ['a', 'b'], ordered=True))"
    words = message(grades, pd.Series(["a"], dtype="category"), exact)
    assert words.endswith("must be CategoricalDtype(['a', 'b'], ordered=True).")
    local = pd.Series([1], MOSCOW)
    words = message(local, local.tz_convert("UTC"), exact)
    assert words.startswith("`answer.index` has the dtype datetime64[ns, UTC], but")


def test_a_trace_shows_a_table_on_one_line():
    assert _text(RIGHT) == "2×2 {'name': ['bus', 'car'], 'boxes': [3, 1]}"
    assert _text(RIGHT.boxes[1:]) == "Series [1], index=[1]"


def test_a_large_table_is_shown_around_the_wrong_cell():
    right = pd.DataFrame(0, range(1000), range(50))
    wrong = right.copy()
    wrong.loc[500, 30] = 7
    _expected, shown = tables_of(*judged(right, wrong))
    row, column = shown.marked
    assert (shown.rows[row][0], shown.header[column], shown.rows[row][column]) == ("500", "30", "7")
    assert (len(shown.rows), len(shown.header)) == (12, 11)
    assert {*shown.rows[0], *shown.rows[-1], shown.header[1], shown.header[-1]} == {"…"}
