"""Arrays and NumPy scalars: on the channel, compared, and written as Python and as YAML."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings

from grader.course.format.annotations import shape
from grader.course.format.yaml_dialect import Document, flow
from grader.model.values import encoding
from grader.model.values.comparing import Equality, difference, identity
from grader.model.values.inputs import is_pickled_as, pickle_inputs, unpickle_inert
from grader.model.values.printing import literal
from grader.sandbox import messages

np = pytest.importorskip("numpy")
hnp = pytest.importorskip("hypothesis.extra.numpy")

EXACT = Equality(exact_dtype=True)
NUMBERS = Equality(ignore_number_types=True)
SEQUENCES = Equality(ignore_sequence_types=True)
ORDER = Equality(ignore_order=True)
A = np.array


def sent(value):
    reply = messages.returned(0, encoding.encode(value))
    return messages.parse(reply.partition(b"\n")[2] or reply.rstrip()).value


@settings(derandomize=True, deadline=None)
@given(
    hnp.arrays(
        hnp.boolean_dtypes()
        | hnp.integer_dtypes()
        | hnp.unsigned_integer_dtypes()
        | hnp.floating_dtypes(),
        hnp.array_shapes(min_dims=0, min_side=0, max_side=3),
    )
)
def test_an_array_survives_the_channel_and_pasting(array):
    original = [array.T, {"first": [*array.flat[:1]]}]
    value = sent(original)
    assert np.array_equal(value[0], array.T, equal_nan=True)
    pickled = pickle_inputs(shape(original))
    for copy in (
        sent(eval(literal(value))),
        shape(Document(Path("exercise.yaml"), flow(value).encode()).data),
        sent(pickle.loads(pickled)),
        unpickle_inert(pickled),
    ):
        assert difference(value, copy, EXACT) is None


def test_untouched_inputs_pickle_as_they_came():
    pickled = pickle_inputs(shape((np.eye(200), A([1], "u1"), A([1], "u1"), np.float32(0.1))))
    values = pickle.loads(pickled)
    assert is_pickled_as(values, pickled)
    values[0][-1, -1] = 2
    assert not is_pickled_as(values, pickled)


@pytest.mark.parametrize(
    ("one", "other", "equality", "equal"),
    [
        (A([1], "u1"), A([1], "i8"), Equality(), True),
        (A([1], "u1"), A([1], "i8"), EXACT, False),
        (A([1]), A([1.0]), Equality(), False),
        (A([1]), A([1.0]), NUMBERS, True),
        (A([1]), A([True]), NUMBERS, False),
        (A([1]), A([[1]]), Equality(), False),
        (np.zeros((0, 3)), np.zeros((0, 4)), Equality(), False),
        (A([np.nan, np.inf, 0.0]), A([np.nan, np.inf, -0.0], "f4"), Equality(), True),
        (A([np.inf]), A([1e308]), Equality(1, 0.5), False),
        (A([0], "u1"), A([255], "u1"), Equality(1), False),
        (A([3], "u1"), A([4], "u1"), Equality(1), True),
        (A([2**62]), A([2**62 + 1], "u8"), Equality(), False),
        (A([2**62]), A([2**62 + 1]), Equality(1), True),
        (A([2**62 + 1]), A([2.0**62]), NUMBERS, False),
        (A([-1]), A([2**64 - 1], "u8"), Equality(), False),
        (A([1j]), A([1e-9 + 1j]), Equality(1e-6), True),
        (A([[1, 2]]), [[1, 2]], Equality(), False),
        (A([[1, 2]]), [(1, np.int8(2))], SEQUENCES, True),
        (A([[1, 2]]), [A([1, 2])], SEQUENCES, True),
        (A([1]), [1.0], SEQUENCES, False),
        (A([1]), [True], SEQUENCES._replace(ignore_number_types=True), False),
        (A([[1, 2], [3, 4]]), A([[3, 4], [1, 2]], "u1"), ORDER, True),
        (A([[1, 2], [3, 4]]), A([[2, 1], [3, 4]]), ORDER, False),
        (A([1, 1, 2]), A([1, 2, 2]), ORDER, False),
        ([A([1]), A([2])], [A([2], "i1"), A([1])], ORDER, True),
        (np.float64(0.5), np.float32(0.5), Equality(), True),
        (np.float64(0.5), np.float32(0.5), EXACT, False),
        (np.float64(0.5), 0.5, Equality(), False),
        (np.float64(1), 1, NUMBERS, True),
        (np.float64(1), np.int64(1), Equality(), False),
        (np.True_, 1, NUMBERS, False),
        (np.True_, True, NUMBERS, True),
        (A(2.0), 2, NUMBERS, True),
        ({np.int8(1): 0}, {1: 0}, NUMBERS, True),
        ({np.int8(1)}, {np.int64(1)}, Equality(), True),
    ],
)
def test_equality(one, other, equality, equal):
    one, other = sent(one), sent(other)
    assert (not difference(one, other, equality)) == (not difference(other, one, equality)) == equal


def test_a_key_sees_the_last_element():
    images = np.zeros((2, 10_000))
    images[1, -1] = 1
    assert identity(sent(images[0])) == identity(sent(images[0])) != identity(sent(images[1]))


@pytest.mark.parametrize(
    "line",
    [
        '{"array":["numpy","object",[1]]}',
        '{"array":["numpy","int64",[2]]}',
        '{"array":["numpy","uint8",[-1]]}',
        '{"array":["numpy","uint8",[true]]}',
        '{"array":["numpy","uint8",[0,2000000000,2000000000]]}',
        '{"array":["os","uint8",[1]]}',
        '[{"array":["numpy","uint8",[8]]},{"array":["numpy","uint8",[8]]}]',
        '{"uint8":256}',
        '{"float64":"1"}',
    ],
)
def test_an_impossible_array_decodes_to_nothing(line):
    assert encoding.decode(line.encode() + b"\n12345678") is None


def test_reading_an_array_imports_no_numpy():
    code = r"""
import sys, grader.engine
from grader.model.values import comparing, encoding, printing
array = encoding.decode(b'{"array":["numpy","uint8",[2]]}\nAB')
assert not comparing.difference([65, 66], array, comparing.Equality(ignore_sequence_types=True))
assert "65, 66" in printing.show(array) and "numpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
