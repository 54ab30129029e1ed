import json
from xml.etree import ElementTree

import pytest

from tests.helpers import RIGHT, cli, solution

NASTY = solution(
    "print(TEXT)\nif not profiles: raise ValueError(TEXT)",
    r"TEXT = '\x00\x1b[2J\ud800\ufffe]]><b>&'",
)


@pytest.mark.parametrize(("source", "errors"), [(RIGHT, 0), (NASTY, 1), ("x = ( # \x1b\ufffe", 14)])
def test_junit_and_gradescope_are_valid_whatever_was_printed(source, errors):
    suites = ElementTree.fromstring(cli("check", "-", "--format", "junit", stdin=source).stdout)
    assert len(suites.findall("testsuite/testcase")) == 14
    assert len(suites.findall("testsuite/testcase/error[@message]")) == errors
    results = json.loads(cli("check", "-", "--format", "gradescope", stdin=source).stdout)
    assert results["score"] == sum(test["score"] for test in results["tests"]) == 14 - errors
    assert {each["output_format"] for each in (results, *results["tests"])} == {"text"}
