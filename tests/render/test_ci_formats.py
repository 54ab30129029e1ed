import json
from xml.etree import ElementTree

import pytest

from grader.render import FORMATS
from tests.helpers import RIGHT, cli, cli_in_new_process, solution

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


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_in_the_table_can_be_asked_for(name):
    done = cli("check", "-", "--format", name, stdin=RIGHT)
    assert (done.returncode, "passed" in done.stdout or 'failures="0"' in done.stdout) == (0, True)


def test_a_passing_check_imports_no_feedback_and_no_other_format():
    done = cli_in_new_process("check", "-", stdin=RIGHT, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "grader.render.text" in imported) == (0, True)
    assert not imported & {"grader.feedback", "grader.render.html", "grader.render.junit"}
