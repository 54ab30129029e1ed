"""The make_batches exercise, proved without the help of its own properties."""

import runpy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from grader.course import Course
from tests.helpers import check_of

ROOT = Course().root
SAMPLES = ROOT / "submissions" / "make_batches"

reference = runpy.run_path(str(ROOT / "reference" / "make_batches.py"))["make_batches"]


def assert_right(answer, samples, mean, std, batch_size):
    """The oracle: it converts whole arrays, where the reference goes pixel by pixel."""
    full, rest = divmod(len(samples), batch_size)
    sizes = [batch_size] * full + [rest] * bool(rest)
    assert [(len(images), len(labels)) for images, labels in answer] == [(n, n) for n in sizes]
    pairs = [pair for batch in answer for pair in zip(*batch, strict=True)]
    for (tensor, label), (image, wanted_label) in zip(pairs, samples, strict=True):
        wanted = np.moveaxis((np.array(image) / 255 - mean) / std, -1, 0)
        assert (np.shape(tensor), label) == (wanted.shape, wanted_label)
        assert np.abs(wanted - tensor).max() < 1e-9


@st.composite
def inputs(draw):
    shape = draw(array_shapes(min_dims=3, max_dims=3, max_side=4))
    sample = st.tuples(arrays(np.uint8, shape).map(np.ndarray.tolist), st.integers())
    stats = st.lists(st.floats(0.01, 1), min_size=shape[2], max_size=shape[2])
    return draw(st.lists(sample, max_size=7)), draw(stats), draw(stats), draw(st.integers(1, 8))


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(inputs())
def test_reference_agrees_with_the_oracle(arguments):
    before = repr(arguments)
    assert_right(reference(*arguments), *arguments)
    assert repr(arguments) == before


@pytest.mark.slow
@pytest.mark.parametrize("seed", ["public", "a", "осень"])
def test_every_case_is_valid_and_expects_the_oracles_answer(seed):
    exercise = Course().load("make_batches", seed=seed)
    for case in (
        c for check in exercise.case_checks for c in (*check.cases, *exercise.pool(check))
    ):
        samples, mean, std, batch_size = case.args
        assert batch_size > 0 and len(mean) == len(std) and min(std) > 0, case.origin
        if samples:
            images = np.array([image for image, _ in samples])  # raises if their sizes differ
            assert images.shape[3:] == (len(mean),) and images.dtype.kind == "i", case.origin
            assert 0 <= images.min() <= images.max() <= 255, case.origin
        assert_right(case.answer, *case.args)


def test_numpy_passes_under_kernel_isolation_even_in_float32(grader):
    report = grader.grade("make_batches", (SAMPLES / "numpy_float32.py").read_bytes())
    assert (report.status, report.isolation) == ("passed", "kernel")


@pytest.mark.parametrize("lang", ["en", "ru"])
def test_an_array_in_the_answer_is_named_with_its_remedy(grader, lang):
    source = (SAMPLES / "numpy_returns_arrays.py").read_bytes()
    message = check_of(grader.grade("make_batches", source, lang=lang), "answer_format").message
    assert "ndarray" in message and ".tolist()" in message
