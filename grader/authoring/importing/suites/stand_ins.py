"""unittest's assertions as plain ones. They are traced, or copied, as a teacher's helpers are."""

import re
from collections import Counter
from contextlib import nullcontext, suppress
from typing import Any


def assertEqual(first: Any, second: Any, msg: Any = None) -> None:
    assert first == second


def assertNotEqual(first: Any, second: Any, msg: Any = None) -> None:
    assert first != second


def assertTrue(expr: Any, msg: Any = None) -> None:
    assert expr


def assertFalse(expr: Any, msg: Any = None) -> None:
    assert not expr


def assertIs(expr1: Any, expr2: Any, msg: Any = None) -> None:
    assert expr1 is expr2


def assertIsNot(expr1: Any, expr2: Any, msg: Any = None) -> None:
    assert expr1 is not expr2


def assertIsNone(obj: Any, msg: Any = None) -> None:
    assert obj is None


def assertIsNotNone(obj: Any, msg: Any = None) -> None:
    assert obj is not None


def assertIn(member: Any, container: Any, msg: Any = None) -> None:
    assert member in container


def assertNotIn(member: Any, container: Any, msg: Any = None) -> None:
    assert member not in container


def assertIsInstance(obj: Any, cls: Any, msg: Any = None) -> None:
    assert isinstance(obj, cls)


def assertNotIsInstance(obj: Any, cls: Any, msg: Any = None) -> None:
    assert not isinstance(obj, cls)


def assertLess(a: Any, b: Any, msg: Any = None) -> None:
    assert a < b


def assertLessEqual(a: Any, b: Any, msg: Any = None) -> None:
    assert a <= b


def assertGreater(a: Any, b: Any, msg: Any = None) -> None:
    assert a > b


def assertGreaterEqual(a: Any, b: Any, msg: Any = None) -> None:
    assert a >= b


def assertRegex(text: Any, expected_regex: Any, msg: Any = None) -> None:
    assert re.search(expected_regex, text)


def assertNotRegex(text: Any, unexpected_regex: Any, msg: Any = None) -> None:
    assert not re.search(unexpected_regex, text)


def assertAlmostEqual(
    first: Any, second: Any, places: Any = None, msg: Any = None, delta: Any = None
) -> None:
    assert_near(first, second, margin(places, delta))


def assertNotAlmostEqual(
    first: Any, second: Any, places: Any = None, msg: Any = None, delta: Any = None
) -> None:
    assert first != second
    assert abs(first - second) > margin(places, delta)


def assertCountEqual(first: Any, second: Any, msg: Any = None) -> None:
    assert_same_items(list(first), list(second))


def assertSequenceEqual(seq1: Any, seq2: Any, msg: Any = None) -> None:
    assert list(seq1[:]) == list(seq2[:])


def fail(msg: Any = None, pytrace: Any = None) -> None:
    raise AssertionError(msg)


def subTest(msg: Any = None, **params: Any) -> Any:
    return nullcontext()


def margin(places: Any, delta: Any) -> Any:
    if delta is not None:
        return delta
    return float(f"5e{-1 - (7 if places is None else places)}")


# The tracer does not enter these three, so that `assertions.py` can know them by their names.
def assert_near(first: Any, second: Any, tolerance: Any) -> None:
    assert first == second or abs(first - second) <= tolerance


def assert_same_items(first: Any, second: Any) -> None:
    assert len(first) == len(second)
    assert all(sum(x == y for y in first) == sum(x == y for y in second) for x in first)
    with suppress(TypeError):  # as in unittest, hashes count if there are any
        assert Counter(first) == Counter(second)


def assert_type(value: Any, kind: Any) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{type(value)} is not {kind}")


def _of_type(kind: Any) -> Any:
    def assertEqualOfType(first: Any, second: Any, msg: Any = None) -> None:
        assert_type(first, kind)
        assert_type(second, kind)
        assert first == second

    return assertEqualOfType


assertListEqual, assertTupleEqual, assertDictEqual = map(_of_type, (list, tuple, dict))
assertMultiLineEqual, assertSetEqual = _of_type(str), _of_type((set, frozenset))
assertEquals = assertEqual
assertAlmostEquals = assertAlmostEqual
