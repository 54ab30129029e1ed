import json

import pytest

from grader import Grader
from tests.helpers import cli

TASK = "{function: f, checks: [{id: a, raises: %s, cases: [{args: [0], public: true}]}]}"


def doing(statement):
    return f"class Own(ValueError): pass\ndef f(x):\n    {statement}\n"


@pytest.mark.parametrize(
    ("raises", "reference", "right", "accidents"),
    [
        (
            "Exception",
            "raise Exception('no')",
            ["raise Exception", "raise ValueError('no')", "raise Own()", "assert x"],
            ["raise Exeption()", "raise 'no'", "x.size", "raise Exception('no' + x)", "raise"],
        ),
        ("Exception", "[].pop()", ["[][x]", "raise Own"], ["[].pip()"]),
        ("BaseException", "raise ValueError", ["int('')"], ["raise ValuError"]),
        ("RuntimeError", "raise RuntimeError", ["raise NotImplementedError"], ["f(x)"]),
        ("IndexError", "raise IndexError", ["[].pop()"], []),
        ("LookupError", "[].pop()", ["[].pop()", "{}[x]", "raise KeyError"], []),
    ],
)
def test_an_accident_is_not_the_exception_that_was_asked_for(
    make_course, raises, reference, right, accidents
):
    with Grader(make_course(TASK % raises, doing(reference))) as grader:
        assert [each for each in right if not grader.grade("task", doing(each)).score] == []
        for each in accidents:
            check = grader.grade("task", doing(each)).checks[0]
            assert (each, check.verdict) == (each, "error")
            assert f"must raise {raises} on purpose" in check.message


def test_practice_tells_an_accident_only_if_it_knows_the_references_error(make_course, tmp_path):
    course, out = make_course(TASK % "Exception", doing("[].pop()")), tmp_path / "out"
    assert cli("export", out, "--course", course).returncode == 0

    def scores():
        with Grader(out) as grader:
            return [grader.grade("task", doing(each)).score for each in ("[].pop()", "[].pip()")]

    assert scores() == [1, 0]
    path = out / "cases/task/recorded.json"
    recorded = json.loads(path.read_text())
    recorded["checks"]["a"]["cases"][0]["expected"][0][0][3] = ""  # as the first release wrote it
    path.write_text(json.dumps(recorded))
    assert scores() == [1, 1]
