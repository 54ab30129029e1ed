"""Scores as people read them."""

import pytest

from grader.report import figure


@pytest.mark.parametrize(
    ("score", "most", "shown"),
    [
        (2.0953, 10, "2.1/10"),
        (0.3333, 0.3333, "0.33/0.33"),
        (0.3334, 0.3334, "0.33/0.33"),
        (100.0, 100, "100/100"),
        (0, 7.5, "0/7.5"),
        (0, 0, "0/0"),
        (9.9999, 10, "9.99/10"),
        (0.331, 0.334, "0.32/0.33"),
        (0.0004, 10, "0.0004/10"),
        (0.008, 0.01, "0.008/0.01"),
        (1234567.5, 2000000, "1234567.5/2000000"),
    ],
)
def test_a_score_is_short_and_looks_full_or_zero_only_if_it_is(score, most, shown):
    assert f"{figure(score, most)}/{figure(most)}" == shown
