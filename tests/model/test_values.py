import copy
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.model.values import encoding
from grader.model.values.comparing import Equality, difference
from grader.model.values.printing import literal, show

scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.integers(-(2**200), 2**200)
    | st.floats()
    | st.text(st.characters())
    | st.binary()
)
keys = st.recursive(
    scalars, lambda inner: st.tuples(inner, inner) | st.frozensets(inner), max_leaves=3
)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner)
        | st.lists(inner).map(tuple)
        | st.sets(keys, max_size=3)
        | st.dictionaries(keys, inner, max_size=3)
    ),
    max_leaves=10,
)


@settings(derandomize=True, deadline=None)
@given(values)
def test_a_value_survives_the_channel_and_pasting(value):
    assert difference(value, encoding.decode(encoding.encode(value, 2**20, 100))) is None
    assert difference(value, eval(literal(value))) is None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (1, True),
        (1, 1.0),
        ([1], (1,)),
        ([1] * 9, [1] * 8 + [True]),
        ({1}, {1.0}),
        ({(1,): 0}, {(True,): 0}),
        ({1}, frozenset({1})),
        ({"a": None}, {"b": None}),
        ("a", b"a"),
        (math.nan, 0.0),
        (math.inf, -math.inf),
    ],
)
def test_types_count_even_with_a_tolerance(one, other):
    assert difference(one, other, Equality(0.5))
    assert difference(other, one)
    assert not difference(one, copy.deepcopy(one))


def test_a_tolerance_reaches_every_float_but_keys():
    close = Equality(1e-6)
    assert not difference([{"a": (0.3, {0.3, 9.0})}], [{"a": (0.1 + 0.2, {0.1 + 0.2, 9.0})}], close)
    assert difference([0.0, 0.3], [0.0, 0.30001], close).path == (1,)


def test_show_is_repr_for_ints_of_any_size():
    assert (
        show([10**5000, (1,), set(), {"a": b""}]) == f"[1{'0' * 5000}, (1,), set(), {{'a': b''}}]"
    )


def test_forged_replies_decode_to_nothing():
    colliding = ",".join(f'{{"int":"{hex(i * (2**61 - 1))}"}}' for i in range(1000))
    for line in ["[" * 10**5, '{"set":1}', "{}", '{"dict":[1]}', f'{{"set":[{colliding}]}}']:
        assert encoding.decode(line.encode()) is None
