"""Records, enums and the standard library's values cross as data, and are compared as such."""

import enum
import json
import math
import pickle
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass, field, make_dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest

from grader.course.format.annotations import shape
from grader.course.format.written_values import read_like
from grader.course.format.yaml_dialect import Document, flow
from grader.course.practice import restore, store
from grader.model.values.comparing import STRICT, UNCHANGED, Equality, difference
from grader.model.values.encoding import Foreign, decode, encode
from grader.model.values.inputs import (
    author_accepts,
    for_author,
    is_pickled_as,
    live,
    pickle_inputs,
    unpickle_inert,
)
from grader.model.values.printing import literal, place, show

CLOSE = Equality(1e-6)
ANY_ORDER = Equality(ignore_order=True)
ANY_NUMBER = Equality(ignore_number_types=True)
ANY_SEQUENCE = Equality(ignore_sequence_types=True)
MOSCOW = timezone(timedelta(hours=3))


@dataclass(frozen=True, slots=True)
class Point:
    x: float
    y: float


@dataclass
class Box:
    corner: Point
    tags: list[str] = field(default_factory=list, compare=False)


Pair = namedtuple("Pair", "x y")
Colour = enum.Enum("Colour", "RED GREEN")
Access = enum.Flag("Access", {"READ": 1, "WRITE": 2, "BOTH": 3})


def named_like(name, fields="x y"):
    return make_dataclass(name, fields.split(), frozen=True)


def sent(value):
    return decode(encode(value).with_elements())


def from_yaml(text):
    return Document(Path("exercise.yaml"), f"[{text}]".encode()).data[0]


ARGUMENTS = [
    Fraction(-1, 3),
    Decimal("0.10"),
    1.5 - 2j,
    range(2, 10**30, 3),
    date(2020, 2, 29),
    time(12, 30, 0, 5),
    datetime(2020, 1, 2, 3, 4),
    datetime(2020, 1, 2, 3, 4, tzinfo=MOSCOW),
    timedelta(-1, 5, 6),
    deque([1, date(2020, 1, 1)]),
    Counter({Fraction(1, 2): 2}),
    OrderedDict(b=1, a=2),
]
ANSWERS = [
    Box(Point(1.0, 2.0), ["a"]),
    {Point(1, 2): Colour.RED},
    {Colour.RED: Pair(1, [Access.BOTH]), Colour.GREEN: None},
]


@pytest.mark.parametrize("value", [*ARGUMENTS, *ANSWERS], ids=repr)
def test_a_value_survives_the_channel_the_cache_an_export_pasting_and_yaml(value):
    import datetime

    inert = sent(value)
    copies = [
        sent(inert),
        pickle.loads(pickle.dumps(inert)),
        restore(json.loads(json.dumps(store(inert)))),
        sent(eval(literal(inert), globals() | {"datetime": datetime})),
        read_like(shape(from_yaml(flow(inert))), inert),
    ]
    assert [difference(inert, each, UNCHANGED) for each in copies] == [None] * 5


@pytest.mark.parametrize(
    "value", [*ARGUMENTS, deque([1], 3), defaultdict(list, a=[date.min])], ids=repr
)
def test_an_argument_arrives_as_it_was_drawn(value):
    pickled = pickle_inputs(shape(unpickle_inert(pickle_inputs([value]))))
    real = pickle.loads(pickled)
    assert repr(real) == repr([value])
    assert is_pickled_as(real, pickled)
    exported = restore(json.loads(json.dumps(store(unpickle_inert(pickled)))))
    assert repr(pickle.loads(pickle_inputs(exported))) == repr([value])


@pytest.mark.parametrize(
    ("one", "other", "equality"),
    [
        (Point(0.3, 1), named_like("Point", "y x")(1, 0.1 + 0.2), CLOSE),
        (Point(1, 2), namedtuple("Point", "x y")(1, 2), STRICT),
        ({Point(0.3, 1), Point(5.0, 1)}, {Point(5.0, 1), Point(0.1 + 0.2, 1)}, CLOSE),
        ([Point(1, 2), Point(0, 0)], [Point(0, 0), Point(1, 2)], ANY_ORDER),
        ({Pair(1, 2): 0}, {(1, 2): 0}, STRICT),
        (Pair(1, 2), namedtuple("Size", "w h")(1, 2), ANY_SEQUENCE),
        (Pair(1, 2), [1, 2], ANY_SEQUENCE),
        (Decimal(1).as_tuple(), namedtuple("Digits", "a b c")(0, (1,), 0), STRICT),
        (Colour.RED, enum.StrEnum("Colour", "GREEN RED").RED, STRICT),
        (Access.BOTH, enum.IntFlag("Access", "WRITE READ")(3), STRICT),
        (Counter(a=1, b=0), Counter(a=1), STRICT),
        (OrderedDict(a=1, b=2), {"b": 2, "a": 1}, STRICT),
        (OrderedDict(a=1, b=2), OrderedDict(b=2, a=1), ANY_ORDER),
        (deque([1, 2], 5), deque([1, 2]), STRICT),
        (deque([0, 1]), range(2), ANY_SEQUENCE),
        ([2, 1, 0], range(3), Equality(ignore_order=True, ignore_sequence_types=True)),
        (range(0), range(5, 5), STRICT),
        (Decimal("1.0"), Decimal("1.00"), STRICT),
        (Decimal("sNaN"), Decimal("NaN"), STRICT),
        (Decimal(1) / 3, Decimal("0.3333333"), CLOSE),
        (Fraction(4, 2), 2, ANY_NUMBER),
        ({Decimal("0.5")}, {Fraction(1, 2)}, ANY_NUMBER),
        (0.3j, 0.1j + 0.2j, CLOSE),
        (complex(math.nan, 0), complex(math.nan, 0), STRICT),
        (datetime(2020, 1, 1, 3, tzinfo=MOSCOW), datetime(2020, 1, 1, tzinfo=UTC), STRICT),
    ],
)
def test_equal_values(one, other, equality):
    assert not difference(sent(one), sent(other), equality)
    assert not difference(sent(other), sent(one), equality)


class Liar(Fraction):
    def __eq__(self, other):
        return True

    numerator = _numerator = property(lambda self: 1, Fraction._numerator.__set__)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (Fraction(1, 3), "1/3"),
        (Fraction(1, 3), named_like("Fraction", "numerator denominator")(1, 3)),
        (Fraction(1, 3), type("Fraction", (), {"__module__": "fractions"})()),
        (Fraction(1, 3), Liar(2, 3)),
        (Fraction(1, 10), Fraction(0.1)),
        (Fraction(2), 2),
        (Decimal("0.5"), 0.5),
        (Decimal(1), Decimal("1e999999999999")),
        (Decimal("1e999999999999"), Decimal("2e999999999999")),
        (Point(1, 2), named_like("Size")(1, 2)),
        (Point(1, 2), named_like("Point", "x z")(1, 2)),
        (Point(1, 2), Point(1.0, 2)),
        (Point(1, 2), (1, 2)),
        (Point(1, 2), {"x": 1, "y": 2}),
        (Box(Point(1, 2), ["a"]), Box(Point(1, 2), ["b"])),
        (Pair(1, 2), namedtuple("Size", "x y")(1, 2)),
        (Pair(1, 2), namedtuple("Pair", "y x")(1, 2)),
        ({Pair(1, 2)}, {namedtuple("Size", "x y")(1, 2)}),
        ({Pair(1, 2): 0}, {namedtuple("Size", "x y")(1, 2): 0}),
        (Colour.RED, Colour.GREEN),
        (Colour.RED, enum.Enum("Color", "RED").RED),
        (enum.StrEnum("Colour", "RED").RED, "red"),
        (Access.READ, Access.BOTH),
        (OrderedDict(a=1, b=2), OrderedDict(b=2, a=1)),
        (range(2), [0, 1]),
        (date(2020, 1, 1), datetime(2020, 1, 1)),
        (datetime(2020, 1, 1), datetime(2020, 1, 1, tzinfo=UTC)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_unequal_values(one, other):
    assert difference(sent(one), sent(other), CLOSE)
    assert difference(sent(other), sent(one), CLOSE)


def test_a_difference_names_the_field():
    found = difference(sent([Box(Point(1, 2))]), sent([Box(Point(1, 3))]))
    assert place("answer", found.path) == "answer[0].corner.y"


def test_vast_values_are_never_unfolded():
    loose = Equality(0.1, 0.1, True, True, True)
    vast = [range(10**300), Decimal("1e999999999"), Fraction(3**400_000 + 1, 2)]
    for each in map(sent, vast):
        assert all(difference(small, each, loose) for small in ([0], 1, 1.5, sent(Decimal(1))))
        assert difference([1, 2], [each, each], loose)
        assert len(show(each, 50)) <= 51
    for each in vast[:2]:
        with pytest.raises(ValueError, match="too large"):
            for_author(sent([each]), [1])
    assert type(sent(range(2**2000))) is Foreign


def test_named_tuples_fit_wherever_plain_ones_do():
    plain = [(1, 2)] * 100
    named = [Pair(*each) for each in plain]
    assert not difference(plain, decode(encode(named, len(encode(plain)))))


def test_a_record_that_holds_itself_is_refused():
    box = Box(None)
    box.corner = box
    assert sent(box).what == "cyclic"


@pytest.mark.parametrize(
    "line",
    [
        '{"standard":["Fraction",1,0]}',
        '{"standard":["Fraction","1/3"]}',
        '{"standard":["Decimal","1e9999999999999999999999"]}',
        '{"standard":["date",2020,13,1]}',
        '{"standard":["timedelta",99999999999]}',
        '{"standard":["range",0,1,0]}',
        '{"standard":[[],1]}',
        '{"standard":[]}',
        '{"record":["P",["x","x"],[1,2]]}',
        '{"named":["P",["x"],[]]}',
        '{"Counter":[1]}',
    ],
)
def test_forged_values_decode_to_nothing(line):
    assert decode(line.encode()) is None


def test_a_judge_gets_real_values_and_attributes():
    answer = sent([Box(Point(Fraction(1, 2), date.max)), Pair(1, 2), Colour.GREEN, {Point(1, 2)}])
    box, pair, colour, points = live(for_author(answer, answer))
    assert (box.corner.x, box.corner.y, type(box).__name__) == (Fraction(1, 2), date.max, "Box")
    assert (pair.y, pair, colour.name, colour.value) == (2, (1, 2), "GREEN", 2)
    assert [each.y for each in points] == [2]


ORDERED = OrderedDict(a=1, b=2)
Shape = enum.Enum("Shape", {"LINE": [1]})


@pytest.mark.parametrize(
    ("expected", "answer", "judge", "verdict"),
    [
        (ORDERED, OrderedDict(b=2, a=1), "a == e", False),
        (ORDERED, {"b": 2, "a": 1}, "a == e and type(a) is type(e)", True),
        ([Counter("aab")], [{"b": 1, "a": 2}], "a[0].most_common(1) == [('a', 2)]", True),
        (Counter("a"), Counter("a"), "type(a) is dict", True),
        (Counter("a"), {"a": 1, "z": 0}, "a == e", False),
        (Counter("a"), Counter("b"), "type(a) is dict and a == e", False),
        (Shape.LINE, Shape.LINE, "a.value == [1]", True),
        (Pair(1, 2), (1, 2), "type(a) is type(e) and a.x == 1", True),
        (Pair(1, 2), Pair(1, 2), "type(a) is tuple", True),
        (Pair(1, 2), (1, 2, 3), "a.x == 1", False),
        ({1: [Pair(1, 2)]}, {1: [(1, 2), (3, 2)]}, "all(p.y == 2 for p in a[1])", True),
        (Pair(1, 2), namedtuple("Pair", "y x")(1, 2), "a.x == e.x", False),
    ],
)
def test_a_judge_gets_the_classes_of_the_reference(expected, answer, judge, verdict):
    def accepts(a, e):
        return eval(judge, {"a": live(a), "e": live(e)})

    assert author_accepts(accepts, sent(answer), sent(expected)) is verdict


def test_expect_is_read_though_the_annotation_of_a_field_is_loose():
    @dataclass
    class Tally:
        counts: Counter

    written = shape(from_yaml("{counts: {RED: 1}}"), Tally)
    answer = sent(Tally(Counter([Colour.RED])))
    assert not difference(answer, read_like(written, answer))
