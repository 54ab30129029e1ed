"""The diagonal_scan exercise, proved without the help of its own properties."""

import runpy
from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course import Course

reference = runpy.run_path(str(Course().root / "reference" / "diagonal_scan.py"))["diagonal_scan"]


def oracle(image, reverse):
    """Keeps a total for each diagonal, where the reference reads a neighbour."""
    height, width = len(image), len(image[0]) if image else 0
    totals, out = Counter(), [[None] * width for _ in image]
    for y, x in product(sorted(range(height), reverse=reverse), range(width)):
        totals[x - y] += image[y][x]
        out[y][x] = totals[x - y]
    return out


@st.composite
def images(draw):
    width = draw(st.integers(0, 6))
    return draw(st.lists(st.lists(st.integers(), min_size=width, max_size=width), max_size=6))


def test_the_oracle_on_an_image_of_ones():
    assert oracle([[1, 1, 1]] * 3, False) == [[1, 1, 1], [1, 2, 2], [1, 2, 3]]
    assert oracle([[1, 1, 1]] * 3, True) == [[3, 2, 1], [2, 2, 1], [1, 1, 1]]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(images(), st.booleans())
def test_reference_agrees_with_the_oracle(image, reverse):
    before = repr(image)
    assert reference(image, reverse) == oracle(image, reverse)
    assert repr(image) == before


@pytest.mark.slow
@pytest.mark.parametrize("seed", ["public", "a", "осень"])
def test_every_case_is_valid_and_expects_the_oracles_answer(seed):
    exercise = Course().load("diagonal_scan", seed=seed)
    large = set()
    for check in exercise.case_checks:
        for case in (*check.cases, *exercise.pool(check)):
            image, reverse = case.args
            assert type(reverse) is bool and len(set(map(len, image))) <= 1, case.origin
            assert {type(value) for row in image for value in row} <= {int}, case.origin
            assert case.answer == oracle(image, reverse), case.origin
            if sum(map(len, image)) > 10_000:
                large.add((check.id, len(image), len(image[0]), reverse))
    # The statement promises this size, and slow code should lose one check only.
    assert large == {("large_image", 450, 560, False), ("large_image", 450, 560, True)}
