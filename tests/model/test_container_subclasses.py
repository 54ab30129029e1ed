"""A subclass of a list, tuple, dict or set counts as that container, by what it holds."""

import enum
import time
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from typing import NamedTuple

import pytest

from grader import Grader
from grader.model.values.comparing import UNCHANGED, difference
from grader.model.values.encoding import Foreign, decode, encode
from grader.model.values.inputs import for_author
from tests.helpers import check_of, cli, unpassed

Pair = namedtuple("Pair", "a b")


class Point(NamedTuple):
    x: int
    y: object


def sent(value, **options):
    return decode(encode(value, **options))


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        (Counter("aab"), {"a": 2, "b": 1}),
        (defaultdict(list, a=[Pair(1, 2)]), {"a": [(1, 2)]}),
        ([Point(1, Counter([Pair(0, 0)]))], [(1, {(0, 0): 1})]),
        ({Point(1, frozenset({Pair(2, 3)}))}, {(1, frozenset({(2, 3)}))}),
        (time.gmtime(0), (1970, 1, 1, 0, 0, 0, 3, 1, 0)),
    ],
)
def test_a_subclass_arrives_as_its_container(value, plain):
    assert not difference(plain, sent(value))
    assert not difference(sent(value), plain)
    assert repr(for_author(sent(value), plain)) == repr(plain)
    assert difference(plain, sent(value, exact=True), UNCHANGED)


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        (Pair(True, 2), (1, 2)),
        (Pair(1, 2), [1, 2]),
        (enum.IntEnum("Colour", "RED").RED, 1),
        (type("Text", (str,), {})("a"), "a"),
        (type("Real", (float,), {})(1), 1.0),
        (deque([1]), [1]),
        (Counter(a=0), {}),
    ],
)
def test_other_types_still_count(value, plain):
    assert difference(plain, sent(value))


def test_an_ordered_dict_keeps_its_order_without_hashing_a_key():
    hashed = []

    class Key(tuple):
        def __hash__(self):
            hashed.append(self)
            return 0

    class Recent(OrderedDict):
        pass

    for kind in (OrderedDict, Recent):
        value = kind({"a": "b", Key([1]): "a", "b": 3})
        value.move_to_end("a")
        hashed.clear()
        assert ([*sent(value)], hashed) == ([(1,), "b", "a"], [])


@pytest.mark.parametrize("plain", [[1], (1,), {1: 2}, {1}, frozenset({1}), OrderedDict(a=1)])
def test_no_method_of_a_subclass_runs(plain):
    methods = "__iter__ __len__ __eq__ __getitem__ __getattribute__ __bool__ items keys values"
    own = type("Own", (type(plain),), {})
    value = own(plain)
    for name in methods.split():
        setattr(own, name, lambda *_: 1 / 0)
    assert encode(value) == encode(plain)


@pytest.mark.parametrize("base", [tuple, list])
def test_keys_that_only_their_own_methods_allow_equal_nothing(base):
    key = type("Key", (base,), {"__hash__": object.__hash__})
    keys = [key([1]), key([1])]
    assert {type(sent(each)) for each in (set(keys), dict.fromkeys(keys))} == {Foreign}


def test_a_subclass_has_the_limits_of_its_container():
    cyclic = defaultdict(list)
    cyclic[0] = cyclic
    assert sent(cyclic).what == "cyclic"
    assert sent(Counter(range(1000)), size=100).what == "too large"


YAML = """
function: f
checks:
  - {id: counts, cases: [{args: [aab], expect: {a: 2, b: 1}, public: true}]}
  - {id: judged, judge: is_plain, cases: [{args: [abb]}]}
"""
JUDGE = "def is_plain(answer, expected, text): return type(answer) is type(expected) is dict"
COUNTER = "from collections import Counter\ndef f(text): return Counter(text)"


def test_a_reference_and_a_solution_may_each_return_a_subclass(make_course):
    with Grader(make_course(YAML, COUNTER, checks=JUDGE)) as grader:
        for source in (COUNTER, "def f(text): return {c: text.count(c) for c in text}"):
            assert unpassed(grader.grade("task", source)) == {}
        report = grader.grade("task", COUNTER.replace("Counter(text)", "Counter(text[1:])"))
    example = check_of(report, "counts").example
    assert (example.expected, example.actual) == ("{'a': 2, 'b': 1}", "{'a': 1, 'b': 1}")


IN_PLACE = """
function: f
checks:
  - {id: unchanged, rule: inputs_unchanged}
  - {id: a, %s cases: [{args: [[{a: 1}]], public: true}]}
"""


@pytest.mark.parametrize(
    ("keys", "verdicts"), [("", {"unchanged": "failed"}), ("compare: arguments,", {})]
)
def test_a_subclass_changes_an_input_but_may_be_left_there_as_a_result(make_course, keys, verdicts):
    source = "import collections\ndef f(x): x[0] = collections.defaultdict(int, x[0])"
    with Grader(make_course(IN_PLACE % keys, "def f(x): pass")) as grader:
        assert unpassed(grader.grade("task", source)) == verdicts


ANNOTATED = """
from collections import Counter
from typing import NamedTuple

class Found(NamedTuple):
    counts: Counter[str]
    span: tuple[int, int]

def f(text: str) -> list[Found] | None:
    return [Found(Counter(text), (0, len(text)))]
"""


@pytest.mark.slow
def test_a_reference_may_be_annotated_with_subclasses(make_course):
    yaml = "{function: f, checks: [{id: a, cases: [{args: [aa], expect: [[{a: 2}, [0, 2]]]}]}]}"
    done = cli("verify", "--course", make_course(yaml, ANNOTATED))
    assert done.returncode == 0, done.stdout + done.stderr
