"""A DataFrame or a Series crosses as data, and is compared without pandas."""

import datetime
import json
import pickle
import subprocess
import sys
from decimal import Decimal

import pytest

from grader.course.format.annotations import shape
from grader.course.format.written_values import read_like
from grader.course.format.yaml_dialect import flow
from grader.course.practice import restore, store
from grader.model.values import comparing
from grader.model.values.comparing import STRICT, UNCHANGED, Equality, difference
from grader.model.values.encoding import decode, encode
from grader.model.values.inputs import is_pickled_as, live, pickle_inputs, unpickle_inert
from grader.model.values.printing import literal, show
from tests.model.test_object_values import (
    ANY_NUMBER,
    ANY_ORDER,
    ANY_SEQUENCE,
    CLOSE,
    from_yaml,
    sent,
)

np, pd = pytest.importorskip("numpy"), pytest.importorskip("pandas")
Frame, Series = pd.DataFrame, pd.Series
EXACT = Equality(exact_dtype=True)
DAYS = pd.to_datetime(["2020-01-01", None, "2021-06-01"])
MOSCOW = DAYS.tz_localize("Europe/Moscow")
GRADES = Series(pd.Categorical(["lo", "hi"], ["lo", "mid", "hi"], ordered=True))

EVERY_DTYPE = Frame(
    {
        "int": np.array([1, 2, 3], "int32"),
        "float": [0.5, None, 1e300],
        "single": np.array([0.1, 0, 2], "float32"),
        "bool": [True, False, True],
        "text": ["a", None, "я"],
        "string": pd.array(["a", None, "b"], "string"),
        "nullable": pd.array([2**50 + 1, None, 3], "Int64"),
        "boolean": pd.array([True, None, False], "boolean"),
        "category": pd.Categorical(["b", None, "a"]),
        "day": DAYS,
        "moment": DAYS.tz_localize("UTC"),
        "local": MOSCOW,
        "offset": DAYS.tz_localize("+05:30"),
        "span": DAYS - DAYS[0],
        "object": [Decimal(1), None, Decimal(2)],
    }
)
TABLES = {
    "dtypes": EVERY_DTYPE,
    "levels": EVERY_DTYPE.fillna({"text": "b"}).set_index(["text", "int"])[["float"]],
    "nested columns": EVERY_DTYPE.groupby("bool")[["int"]].agg(["min", "max"]),
    "series": Series([1, 2], ["a", "b"], name="n"),
    "by day": Series([1, 2], DAYS.dropna()),
    "daily": Series([1, 2], pd.date_range("2020-01-01", periods=2)),
    "pivot": EVERY_DTYPE.pivot(index="int", columns="bool", values="float"),
    "grades": GRADES,
    "empty": Frame({"a": np.array([], "int64")}),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_survives_the_channel_the_cache_an_export_pasting_and_yaml(name):
    inert = sent(TABLES[name])
    copies = [
        sent(live(inert)),
        pickle.loads(pickle.dumps(inert)),
        restore(json.loads(json.dumps(store(inert)))),
        sent(eval(literal(inert), {"pd": pd, "Decimal": Decimal, "datetime": datetime})),
        read_like(shape(from_yaml(flow(inert))), inert),
    ]
    assert [difference(inert, each, EXACT) for each in copies] == [None] * 5


@pytest.mark.parametrize("name", TABLES)
def test_an_argument_arrives_as_it_was_drawn(name):
    table = TABLES[name]
    pickled = pickle_inputs(shape(unpickle_inert(pickle_inputs([table]))))
    exported = restore(json.loads(json.dumps(store(unpickle_inert(pickled)))))
    check = (
        pd.testing.assert_frame_equal if type(table) is Frame else pd.testing.assert_series_equal
    )
    for each in (pickled, pickle_inputs(exported)):
        (real,) = values = pickle.loads(each)
        check(real, table)
        assert is_pickled_as(values, each)
        assert not difference(unpickle_inert(each), sent(values), UNCHANGED)


def test_an_argument_keeps_even_what_its_inert_copy_lacks():
    table = Frame({"a": Series([np.nan, np.int8(1)], dtype=object), "b": [1, 2]})[:]
    table.attrs["unit"] = "m"
    (real,) = pickle.loads(pickle_inputs(shape(unpickle_inert(pickle_inputs([table])))))
    assert (real.attrs, [*map(type, real.a)]) == ({"unit": "m"}, [float, np.int8])
    real.loc[0, "b"] = 5
    assert real.b.tolist() == [5, 2]


@pytest.mark.parametrize(
    "change",
    [
        "d['int'] = d['int'].astype('int8')",
        "d['category'] = d.category.cat.reorder_categories(['b', 'a'])",
        "d['category'] = d.category.cat.as_ordered()",
        "d['local'] = d.local.dt.tz_convert('UTC')",
        "d['day'] = d.day.dt.as_unit('ms')",
        "d.index.name = 'x'",
        "d.columns.name = 'x'",
    ],
)
def test_a_dtype_or_a_name_that_is_changed_in_place_is_a_change(change):
    pickled = pickle_inputs([EVERY_DTYPE])
    values = pickle.loads(pickled)
    exec(change, {"d": values[0]})
    assert not is_pickled_as(values, pickled)
    assert difference(unpickle_inert(pickled), sent(values), UNCHANGED)


def test_intervals_and_periods_are_labels_too():
    bins = Series([1, 5, 6]).groupby(pd.cut([1, 5, 6], [0, 3, 9]), observed=False).sum()
    months = Series([1, 2], DAYS.dropna().to_period("M"))
    for table in (bins, months):
        assert not difference(sent(table), sent(live(sent(table))))
        assert difference(sent(table), sent(table.set_axis(table.index[::-1])))


@pytest.mark.parametrize(
    ("one", "other", "equality"),
    [
        (Series([1], dtype="int32"), Series([1], dtype="UInt64"), STRICT),
        (Series(["a", None], dtype=object), Series(["a", pd.NA], dtype="string"), EXACT),
        (Series([0.3, None]), Series([0.1 + 0.2, None], dtype="Float64"), CLOSE),
        (Series([1, None], dtype="Int64"), Series([1.0, np.nan]), ANY_NUMBER),
        (Series(DAYS.as_unit("s")), Series(DAYS.as_unit("ns")), STRICT),
        (Series([1], name="a"), Series([1], name="b").rename_axis("i"), STRICT),
        (Series([1], pd.CategoricalIndex(["a"])), Series([1], ["a"]), STRICT),
        (Series(pd.Categorical(["a"], ["b", "a"])), Series(["a"], dtype="category"), STRICT),
        (Series([np.int64(1), "a"]), Series([1, "a"]), STRICT),
        (Frame(columns=["a"]), Frame({"a": [1]})[:0], STRICT),
        (Frame({"a": [1, 2], "b": ["x", "y"]}), Frame({"b": ["y", "x"], "a": [2, 1]}), ANY_ORDER),
        (Series([1, 2], ["a", "b"]), Series([2, 1], ["b", "a"]), ANY_ORDER),
        (
            Frame({"a": [0.3, 0.3], "b": [1.0, 2.0]}),
            Frame({"a": [0.1 + 0.2, 0.3], "b": [1.0, 2.0]}),
            Equality(1e-6, ignore_order=True),
        ),
        (Frame([0, None, 1], dtype="Int64"), Frame([None, 1, 0], dtype="Int64"), ANY_ORDER),
        (Frame({0: [(1,), "", None, 2]}), Frame({0: [2, None, (1,), ""]}), ANY_ORDER),
        (Series(MOSCOW), Series(MOSCOW.tz_convert("UTC")), STRICT),
        (Series(MOSCOW.as_unit("s")), Series(MOSCOW), EXACT),
        (
            Series(pd.Categorical(["a"], ["b", "a"])),
            Series(pd.Categorical(["a"], ["a", "b"])),
            EXACT,
        ),
        (Series([1, 2]), [1, 2], ANY_SEQUENCE),
        (Series([1.5, None]), np.array([1.5, np.nan]), ANY_SEQUENCE),
        (pd.Timestamp("2020-01-01 10:00"), datetime.datetime(2020, 1, 1, 10), STRICT),
        (pd.Timedelta(days=2), datetime.timedelta(2), STRICT),
        (pd.NaT, pd.NaT, STRICT),
    ],
)
def test_equal_tables(one, other, equality):
    assert not difference(sent(one), sent(other), equality)
    assert not difference(sent(other), sent(one), equality)


@pytest.mark.parametrize(
    ("one", "other", "equality"),
    [
        (Series([1]), Series([1.0]), CLOSE),
        (Series([1]), Series([True]), ANY_NUMBER),
        (Series([1]), Series(["1"]), ANY_NUMBER),
        (Series([1], dtype="int32"), Series([1]), EXACT),
        (Series([2**60]), Series([2**60 + 1]), CLOSE),
        (Series([2**60]), Series([2**60 + 1]), ANY_ORDER),
        (Series([0, 1], dtype="Int64"), Series([None, 1], dtype="Int64"), STRICT),
        (Series([None, None]), Series([0.0, None]), STRICT),
        (Series(["a"]), Series(["a"], dtype="category"), STRICT),
        (Series(DAYS), Series(DAYS.tz_localize("UTC")), STRICT),
        (Series(DAYS.as_unit("s")), Series(DAYS.as_unit("ns") + pd.Timedelta(1, "ns")), STRICT),
        (Series([1], [1]), Series([1], [2]), Equality(5)),
        (Series([2020]), Series([2021]), Equality(5)),
        (Frame({"year": [2020]}), Frame({"year": [2021]}), Equality(5, ignore_order=True)),
        (Series([1, 2], ["a", "b"]), Series([2, 1], ["a", "b"]), ANY_ORDER),
        (Frame({"a": [1, 2], "b": [3, 4]}), Frame({"a": [2, 1], "b": [3, 4]}), ANY_ORDER),
        (
            Frame({"a": [1.0, 2.0], "b": [3.0, 4.0]}),
            Frame({"a": [2.0, 1.0], "b": [3.0, 4.0]}),
            Equality(1e-6, ignore_order=True),
        ),
        (Series(["", None]), Series([None, None]), ANY_ORDER),
        (Series([0, 0, 1]).value_counts(), Series([1, 2]), ANY_ORDER),
        (Series([30, 10]).rank(), Series([10, 30]).rank(), ANY_ORDER),
        (Frame([2, 1], np.array([0, 1])), Frame([1, 2], np.array([0, 1])), ANY_ORDER),
        (Series(MOSCOW), Series(MOSCOW.tz_convert("UTC")), EXACT),
        (GRADES, GRADES.cat.as_unordered(), EXACT),
        (GRADES, GRADES.cat.remove_unused_categories(), EXACT),
        (MOSCOW[0], MOSCOW[0].tz_convert("UTC"), EXACT),
        ({MOSCOW[0]}, {MOSCOW[0].tz_convert("UTC")}, EXACT),
        (Frame({"a": [1], "b": [1]}), Frame({"b": [1], "a": [1]}), STRICT),
        (Frame([[1, 2]], columns=["a", "a"]), Frame({"a": [1]}), STRICT),
        (Frame({"a": [1]}), Series([1], name="a"), ANY_SEQUENCE),
        (Frame({"a": [1]}), {"a": [1]}, ANY_SEQUENCE),
        (Frame({"a": [1]}), type("DataFrame", (), {"__module__": "pandas"})(), STRICT),
        (Series([1]), Series([type("Any", (), {"__eq__": lambda *_: True})()]), ANY_NUMBER),
    ],
)
def test_unequal_tables(one, other, equality):
    assert difference(sent(one), sent(other), equality)
    assert difference(sent(other), sent(one), equality)


def test_a_list_cannot_stand_for_a_series_with_labels():
    assert difference(sent(Series([1], ["a"])), [1], ANY_SEQUENCE)


def test_only_a_reference_that_returns_a_list_frees_the_values_of_a_series():
    free = Equality(ignore_order=True, ignore_sequence_types=True)
    assert not difference([2, 1], sent(Series([1, 2], [7, 9])), free)
    assert difference(sent(Series([2, 1])), [1, 2], free)


@pytest.mark.parametrize("tolerance", [1e-9, 1e-4])
def test_rows_with_rounded_floats_are_matched_by_sorting(monkeypatch, tolerance):
    rng, equality = np.random.default_rng(0), Equality(tolerance, ignore_order=True)
    tied = rng.choice([0.1, 0.2, np.nan, np.inf], (2, 2000))
    table = Frame({"a": tied[0], "x": rng.random(2000), "b": tied[1]})
    right = (table + rng.random(table.shape) * 1e-15).sample(frac=1, random_state=0)
    wrong = right.assign(x=right.x.to_numpy()[::-1])
    monkeypatch.delattr(comparing, "rough_order")  # which only the search for partners needs
    assert not difference(sent(table), sent(right), equality)
    assert difference(sent(table), sent(wrong), equality)


def test_a_large_table_is_sent_raw_and_shown_in_part():
    table = Frame({"a": np.arange(100_000), "b": 0.5})
    assert len(encode(table)) < 500
    assert show(sent(table)).startswith("pd.DataFrame({'a': [0, 1, 2,")
    assert len(show(sent(table))) < 200
    assert decode(encode(table, 2**20)).what == "too large"
    assert decode(encode(Frame(index=range(10**12)), 2**20)).what == "too large"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"int64","int"', b'"int64","text"'),
        (b'"int64","int"', b'"int64",[]'),
        (b"[2]]},null", b"[1]]},null"),
        (b"[2]]},null", b"[2]]},[true]"),
        (b'null,"",null', b'null,"weeks",null'),
        (b'"",null', b'"",5'),
        (b'false,0,""', b'false,[],""'),
        (b"true,[]]", b'true,[],{"bytes":"00"}]'),
    ],
)
def test_forged_tables_decode_to_nothing(old, new):
    line = encode(Frame({"a": [1, 2]})).with_elements()
    assert old in line
    assert decode(line.replace(old, new, 1)) is None


def test_comparing_needs_no_pandas():
    code = (
        "import sys; from grader.model.values import comparing, encoding, printing;"
        "line = sys.stdin.buffer.read(); one, other = map(encoding.decode, (line, line));"
        "assert not comparing.difference(one, other, comparing.Equality(ignore_order=True));"
        "printing.show(one); assert 'pandas' not in sys.modules"
    )
    line = encode(EVERY_DTYPE).with_elements()
    subprocess.run([sys.executable, "-c", code], input=line, check=True)
