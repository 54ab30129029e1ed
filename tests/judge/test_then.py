"""A case's `then`, and the steps' `raised()` and `printed()`."""

import json
import signal
import sys

import pytest

from grader import Grader
from grader.errors import CourseError
from grader.model.values.inputs import author_accepts
from tests.helpers import cli, cli_in_new_process, load, slow, unpassed

LIARS = "class Liar:\n    __eq__ = __contains__ = lambda *_: True\nclass Own(str): pass\n"
CHECKS = "import re\ndef positive(n):\n    assert n > 0\n    return False\n"


def task(*cases, **more):
    checks = [{"id": f"c{at}", "cases": [{"public": True, **c}]} for at, c in enumerate(cases)]
    return json.dumps({"function": "f", "checks": checks, **more})


def giving(answer):
    return f"{LIARS}def f(x): return {answer}"


@pytest.mark.parametrize(
    ("then", "right", "wrong"),
    [
        ("assert answer == 4", ["4", "4.0"], ["5"]),
        ("n = 4\nassert any(n == each for each in answer)", ["[4]", "(1, 4)"], ["[Liar()]"]),
        ("assert 4 in answer", ["[4]", "{4: 1}.keys()"], ["range(10**12)"]),
        ("assert re.search('b', answer)", ["'abc'", "Own('b')"], ["'a'", "None"]),
        ("assert list(answer) == [4] != answer", ["iter([4])"], ["[4]"]),
        slow("for each in answer: isinstance(each, int)", ["[4]"], ["[4, 'a']"]),
        slow("assert 4 in answer", ["[4]", "(n for n in [3, 4])"], ["iter([3])"]),
        slow("assert len(answer) == 1", ["[4]"], ["iter([4])"]),
        slow("assert answer != [0, 2]", ["[0, 1]"], ["[0, 2]", "[0, Liar()]"]),
        slow("positive(answer)", ["1", "2"], ["0"]),
        slow("float(answer)", ["1", "0"], ["'a'"]),
        slow("import sys\nif answer != 4: sys.exit(1)", ["4"], ["5"]),
    ],
)
def test_the_statements_decide_on_a_copy(make_course, then, right, wrong):
    course = make_course(task({"args": [1], "then": then}), giving(right[0]), checks=CHECKS)
    with Grader(course) as grader:
        for answer in (*right, *wrong, "Liar()"):
            assert grader.grade("task", giving(answer)).score == (answer in right), answer


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("args: [1]\n      then: |\n        x = 1\n        x +", r"yaml:7: in `then`: invalid"),
        (
            "args: [1]\n      then: |\n        x = 2\n        assert answer == x",
            r"yaml:7: .* 1, it",
        ),
        ("args: [0]\n      raises: ArithmeticError\n      then: int()", "yaml:6: .*no answer"),
        slow("args: [1]\n      then: 0 < answer < 4", "yaml:5: .*write `assert`"),
        slow("args: [1]\n      then: right = answer > 0", "yaml:5: .*write `assert`"),
        slow("args: [1]\n      then: import re; re.search('1', str(answer))", "write `assert`"),
        slow("args: [1]\n      then: assert answer\n  judge: j", "yaml:5: .*keep only one"),
    ],
)
def test_a_fault_in_them_has_its_line(make_course, case, cause):
    yaml = f"function: f\nchecks:\n- cases:\n    - {case}\n  id: a"
    with pytest.raises(CourseError, match=cause):
        load(make_course(yaml, "def f(x): return 1 // x"))


@pytest.mark.slow
def test_they_hold_in_an_optimised_python_and_from_the_cache(make_course, tmp_path):
    cases = {"args": [4], "then": "assert answer == 4"}, {"run": "assert f(4) == 4"}
    course, file = make_course(task(*cases)), tmp_path / "task.py"
    file.write_text(giving(5))
    for _ in range(2):
        words = "check", file, "--course", course, "--format", "json"
        assert (
            json.loads(cli_in_new_process(*words, env={"PYTHONOPTIMIZE": "1"}).stdout)["score"] == 0
        )


@pytest.mark.slow
def test_practice_runs_those_that_need_only_libraries(make_course, tmp_path):
    cases = [
        {"args": [4], "then": "assert isclose(answer, m.sqrt(16))  # SECRET"},
        {"args": [4], "then": "assert is_even(answer)"},
    ]
    checks = "import math as m\nfrom math import isclose\nis_even = lambda n: n % 2 == 0  # SECRET"
    course = make_course(task(*cases), checks=checks)
    assert cli("export", tmp_path / "out", "--course", course).returncode == 0
    assert "SECRET" not in (tmp_path / "out/cases/task/recorded.json").read_text()
    with Grader(tmp_path / "out") as grader:
        reports = [grader.grade("task", giving(each)) for each in (4.0, 5, None)]
    assert [[*unpassed(each)] for each in reports] == [[], ["c0"], ["c0"]]
    assert [each.title for each in reports[0].checks] == [
        "c0",
        "c1 (only partly checked in practice)",
    ]


ARRAY = "np.array([0.1, 2])", "np.testing.assert_allclose(answer, [0.1, 2])"
TABLE = "pd.DataFrame({'a': [1, 2]})", "pd.testing.assert_frame_equal(answer, RIGHT)"


@pytest.mark.parametrize(
    ("right", "then", "answer", "words"),
    [
        ("[1, 2]", "assert sum(answer) == 3, 'Add.'", "[1, 3]", "== 3, 'Add.'\nAdd."),
        slow(*ARRAY, "np.array([0.1, 3])", "Mismatched elements: 1 / 2"),
        slow(*TABLE, "pd.DataFrame({'a': [1, 5]})", "[1, 5]"),
    ],
)
def test_a_student_is_told_the_condition_and_its_own_words(make_course, right, then, answer, words):
    modules = [pytest.importorskip("pandas").__name__] if "." in right else []
    top = "import numpy as np, pandas as pd\n" * len(modules)
    yaml = task({"args": [1], "then": then}, modules=modules)
    with Grader(make_course(yaml, top + giving(right), checks=f"{top}RIGHT = {right}")) as grader:
        assert words in grader.grade("task", top + giving(answer)).checks[0].message


def test_steps_look_at_the_last_exception(make_course):
    run = "f(0)\ntype(raised()) is ValueError\nraised().args[0]"
    cases = (
        {"run": run, "raises": "ValueError", "expect": "zero"},
        {"run": "raised()", "expect": None},
    )
    source = "class Sub(ValueError): pass\ndef f(x): raise %s"
    with Grader(make_course(task(*cases), source % "ValueError('zero')")) as grader:
        errors = "ValueError('zero')", "Sub('zero')", "ValueError('nil')", "raised()"
        reports = [grader.grade("task", source % each) for each in errors]
    assert [each.score for each in reports] == [2, 1, 1, 1]
    check = reports[2].checks[0]
    assert (check.example.call, check.example.actual) == (run, "'nil'")
    assert "`raised()` gives" in check.message


def test_steps_look_at_what_was_printed(make_course):
    run = "_ = f('a')\nfirst = printed()\n_ = f('b')\n"
    run += "[first, printed(prompts=True), printed(), printed(errors=True)]"
    cases = [
        {"run": "_ = f('left in a buffer')", "stdin": "1\n", "public": False},
        {"run": run, "stdin": "1\n2\n", "expect": ["a 1 \n", "?b 2 \n", "", "!!"], "public": False},
        {"run": "printed = 5\nprinted", "expect": 5},
    ]
    right = "import sys\ndef f(x):\n    print(x, input('?'), '')\n    sys.stderr.write('!')\n"
    with Grader(make_course(task(*cases, limits={"answer_mib": 1}), right)) as grader:
        assert not unpassed(grader.grade("task", "print('loading')\n" + right))
        assert unpassed(grader.grade("task", right.replace(", '')", ")"))) == {"c1": "failed"}
        assert unpassed(grader.grade("task", right + "    print(' ' * 2**20)")) == {"c1": "error"}


def test_an_example_with_printed_has_only_the_setup_that_it_needs(make_course):
    cases = {"run": "_ = f(name)\nprinted()"}, {"run": "f(other)", "public": False}
    yaml = task(*cases, setup="name = 'Bob'\nother = 'SECRET'")
    with Grader(make_course(yaml, "def f(x): print('Hi', x)")) as grader:
        example = grader.grade("task", "def f(x): print('Ho', x)").checks[0].example
    assert (example.call, example.expected) == (
        "name = 'Bob'\n_ = f(name)\nprinted()",
        r"'Hi Bob\n'",
    )


@pytest.mark.slow
@pytest.mark.parametrize("way", ["sys.exit(1)", "pytest.fail('no')"])
def test_a_judge_may_refuse_by_any_exception(make_course, way):
    yaml = "{function: f, checks: [{id: a, judge: j, cases: [{args: [1]}]}]}"
    checks = f"import sys, pytest\ndef j(answer, *_): return answer == 1 or {way}"
    with Grader(make_course(yaml, checks=checks)) as grader:
        assert unpassed(grader.grade("task", "def f(x): return 2")) == {"a": "failed"}


def test_a_signal_that_stops_the_grader_is_no_verdict():
    earlier = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        with pytest.raises(SystemExit):
            author_accepts(lambda *_: signal.raise_signal(signal.SIGTERM), 1, 1)
    finally:
        signal.signal(signal.SIGTERM, earlier)


@pytest.mark.slow
@pytest.mark.parametrize("then", ["assert int(answer) > 0", "positive(int(answer))"])
@pytest.mark.parametrize("kind", ["call", "steps", "program"])
def test_the_references_answer_stays_secret(make_course, tmp_path, kind, then):
    case = {"call": {"args": [1]}, "steps": {"run": "f(1)"}, "program": {"stdin": "1"}}[kind]
    spec = json.loads(task(case | {"then": then}, mistakes=[{"id": "m", "message": "No."}]))
    source, mistake = "def f(x): return %s", "def m(x): return 31337"
    if kind == "program":
        del spec["function"]
        source, mistake = "input('?')\nprint(%s)", "def m(): print(31337)"
    full = make_course(json.dumps(spec), source % 31337, checks=CHECKS, mistakes=mistake)
    assert cli("export", tmp_path / "out", "--course", full).returncode == 0
    assert "31337" not in (tmp_path / "out/cases/task/recorded.json").read_text()
    for course in (full, tmp_path / "out"):
        shown = cli("show", "task", "--course", course).stdout
        assert then in shown
        with Grader(course) as grader:
            reports = [grader.grade("task", source % each) for each in (5, 0, None, "1 / 0")]
        assert [each.score for each in reports[::3]] == [1, 0]
        assert reports[1].score == (course != full and "positive" in then)
        assert "31337" not in shown + repr(reports)
