"""How the options of an exercise, a check and a case combine, and what each of them does."""

import collections
import dataclasses
import enum
import types
from decimal import Decimal
from fractions import Fraction

import pytest

from grader import Grader
from grader.errors import CourseError
from grader.model.values.comparing import Equality, difference
from grader.model.values.encoding import decode, encode
from tests.helpers import cli, load, slow, unpassed

PYTHON = Equality(python=True, ignore_number_types=True)
Point, Pair = collections.namedtuple("Point", "x y"), collections.namedtuple("Pair", "a b")
Text, Whole, Real = (type("Own", (base,), {}) for base in (str, int, float))
Level, Word = enum.IntEnum("Level", "LOW"), enum.StrEnum("Word", "A")
Plain, Box = enum.Enum("Plain", "LOW"), dataclasses.make_dataclass("Box", ["x"], frozen=True)
Liar = type("Liar", (), {"__eq__": lambda self, other: True, "__hash__": lambda self: 1})
KEYS = [
    *(1, 1.0, True, Fraction(1), Decimal("1.0"), 1 + 0j, Whole(1), Real(1), Level.LOW, Plain.LOW),
    *(0, False, None, 0.1, Fraction(1, 10), Decimal("0.1"), 2**53 + 1, 2.0**53, 1j, float("inf")),
    *("a", Text("a"), Word.A, collections.UserString("a"), b"a", "1", Decimal("inf"), range(1, 3)),
    *((1, 2), Point(1, 2.0), Pair(True, 2), frozenset({1, 2}), Box(1), Box(1.0), Box(2)),
]
OTHERS = [
    *([1, 2], collections.UserList([1, 2]), collections.deque([1, 2]), bytearray(b"a")),
    *({1.0, 2}, {1: 0, 2: 0}.keys(), {1: 2}.items(), {(1, 2)}, {1: 2}, collections.Counter([1, 1])),
    *(types.MappingProxyType({1: 2}), collections.OrderedDict({True: 2.0})),
]


def sent(value):
    return decode(encode(value).with_elements())


def are_equal(one, other, equality=PYTHON):
    return not difference(sent(one), sent(other), equality)


@pytest.mark.parametrize(
    "put", [lambda x: x, lambda x: [{"k": x}], lambda x: {x: 0}, lambda x: {x}]
)
def test_python_gives_the_verdict_of_the_operator(put):
    values = [*map(put, KEYS), *OTHERS]
    copies = [(value, sent(value)) for value in values]
    for one, ours in copies:
        assert difference(ours, sent(put(Liar())), PYTHON)
        for other, theirs in copies:
            assert (not difference(ours, theirs, PYTHON)) == (one == other), (one, other)


def test_numpys_numbers_are_numbers():
    np = pytest.importorskip("numpy")
    assert all(are_equal({1: 1}, {one: one}) for one in (np.int64(1), np.True_, np.float32(1)))
    assert are_equal(np.array([1, 0]), np.array([True, False]))
    assert not are_equal([1, 0], np.array([1, 0]))
    assert are_equal([1, 0], np.array([1.0, 0]), PYTHON._replace(ignore_sequence_types=True))


def test_by_default_a_subclass_is_not_its_base():
    pairs = ("a", Text("a")), (1, Level.LOW), (b"a", bytearray(b"a")), ({1}, {1: 0}.keys())
    assert not any(are_equal(*pair, Equality()) for pair in pairs)


def test_python_combines_with_the_other_options():
    near = PYTHON._replace(tolerance=1)
    assert all(are_equal(3, each, near) for each in (3.5, 4, Fraction(7, 2), Decimal("3.5")))
    assert not any(are_equal(*pair, near) for pair in [(3, 5), (1.5, True), (False, 1)])
    assert are_equal(1, True, near)
    loose = near._replace(ignore_order=True, ignore_sequence_types=True)
    assert are_equal([Text("a"), 10, (1, 2)], (Point(1, 2), 10.5, "a"), loose)
    assert not are_equal([1, 1, 9], [True, 9, 9], loose)


LAYERS = """
    function: f
    tolerance: 0.5
    ignore: order
    checks:
      - {id: outer, partial: true, cases: [{args: [[1.0, 5.0]], public: true}]}
      - {id: check, tolerance: 0, depends_on: outer, cases: [{args: [[1.0, 5.0]], public: true}]}
      - id: case
        tolerance: 0
        cases:
          - {args: [[1.0, 5.0]], public: true, tolerance: 1, ignore: []}
          - {args: [[1.0, 5.0]], public: true, tolerance: 1, compare: python}
      - id: written
        compare: expect
        tolerance: 0
        cases: [{args: [[1.0, 5.0]], public: true, expect: [1.0, 4.0], relative_tolerance: 0.25}]
"""


@pytest.mark.parametrize("is_practice", [False, slow(True)])
def test_each_layer_refines_the_outer_ones(make_course, tmp_path, is_practice):
    course = make_course(LAYERS)
    if is_practice:
        assert cli("export", tmp_path / "out", "--course", course).returncode == 0
        course = tmp_path / "out"
        assert '"depends_on": "outer"' in (course / "cases/task/exercise.yaml").read_text()
    with Grader(course) as grader:
        for answer, failed in {
            "[1.0, 5.0]": set(),
            "[5.0, 1.0]": {"case"},
            "[1.0, 5.25]": {"check", "written"},
            "[1.0, 3.0]": {"outer", "check", "case"},
        }.items():
            assert {*unpassed(grader.grade("task", f"def f(x): return {answer}"))} == failed


def test_under_python_exceptions_and_feedback_go_by_its_rules(make_course):
    yaml = """
        function: f
        compare: python
        checks:
          - {id: error, ignore: sequence_types, cases: [{args: [0], raises: Exception}]}
          - {id: value, cases: [{args: [1], expect: [1.0, a], public: true}]}
    """
    own = "class Own(str): pass\n"
    reference = own + "def f(x):\n    if not x: raise Exception\n    return [x, Own('a')]"
    with Grader(make_course(yaml, reference)) as grader:
        assert not unpassed(grader.grade("task", "def f(x): return [1 / x, 'a']"))
        late = grader.grade("task", "def f(x):\n    yield 1 // x\n    yield 'a'")
        assert {*unpassed(late)} == {"error", "value"}
        wrong = grader.grade("task", own + "def f(x): return [1 / x, Own('b')]").checks[1]
    assert wrong.message == "`answer[1]` is 'b', but it must be 'a'."
    assert (wrong.example.expected, wrong.example.actual) == ("[1, 'a']", "[1.0, 'b']")


@pytest.mark.parametrize(
    ("checks", "cause"),
    [
        ("{id: ab, depends_on: abc, CASES}, {id: abd, CASES}", "`abc`: did you mean `abd`"),
        ("{id: ab, depends_on: abc, CASES}, {id: abd, depends_on: ab, CASES}", "no check `abc`$"),
        ("{id: a, depends_on: [a], CASES}", "depends on itself"),
        ("{id: a, depends_on: b, CASES}, {id: b, depends_on: a, CASES}", "`a` -> `b` -> `a`"),
        ("{id: a, CASES}, {id: b, rule: inputs_unchanged, partial: true}", "for `partial`"),
        ("{id: a, CASES}, {id: b, rule: inputs_unchanged, tolerance: 0}", "for `tolerance`"),
        ("{id: a, compare: expect, cases: [{args: [1], expect: 2}]}", "reference returns 1"),
    ],
)
def test_a_faulty_option_is_named(make_course, checks, cause):
    checks = checks.replace("CASES", "cases: [{args: [1]}]")
    with pytest.raises(CourseError, match=cause):
        load(make_course(f"function: f\nchecks: [{checks}]"))


@pytest.mark.slow
def test_a_whole_number_in_expect_may_stand_for_a_float(make_course):
    yaml = """
        function: f
        compare: expect
        tolerance: 0.1
        checks: [{id: a, cases: [{args: [3], expect: {k: [3, 1]}}]}]
    """
    source = "def f(x): return {'k': [%s, 1]}"
    with Grader(make_course(yaml, source % 3.09)) as grader:
        assert [grader.grade("task", source % each).score for each in (2.91, 3.15)] == [1, 0]
