"""Scores as people read them."""

import json
import re

import pytest

from grader.render import gradescope, html, text
from grader.report import figure
from tests.helpers import ROOT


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


def test_people_read_figures_and_programs_get_exact_values(grader):
    report = grader.grade("hw1", (ROOT / "reference/iou.py").read_text())
    assert any(round(check.max_score, 2) != check.max_score for check in report.checks)
    for shown in (text.render(report), html.render(report)):
        assert not re.search(r"\.\d{3,}/|/\d+\.\d{3}", re.sub('base64,.*?"', "", shown))
    tests = json.loads(gradescope.render(report))["tests"]
    assert [each["max_score"] for each in tests] == [each.max_score for each in report.checks]
