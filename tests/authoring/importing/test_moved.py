import random
from datetime import date
from fractions import Fraction
from pathlib import Path

import pytest

from grader.authoring.importing.command import default_id
from grader.authoring.importing.moved import (
    MovedCheck,
    MovedExercise,
    MovedHomework,
    Unquoted,
    check_ids,
    document,
    share_references,
    with_public,
    yaml_text,
)
from grader.authoring.importing.proving import Prover, add_modules
from grader.authoring.scaffold import write_new
from grader.course.format.annotations import shape
from grader.course.format.yaml_dialect import Document
from grader.errors import UsageError
from tests.authoring.importing.imports import run_import
from tests.helpers import write_files

PIECES = [*" \n\n\t\r:#-,[]{}'\"\\|>?&*!%@`.aя1\xa0\x85\u2028\ufeff\0😀", "null", "No", "1e3", "<<"]
DOUBLE = 'def f(x):\n    """\n    >>> f(1)\n    2\n    """\n    return 2 * x\n'


def check(name, *cases, **keys):
    return MovedCheck(name, "t.py:1", name, list(cases), keys)


def exercise(*checks, reference="", **keys):
    return MovedExercise("task", reference, list(checks), keys=keys)


def read_back(value):
    return Document(Path(), yaml_text(value).encode()).data


@pytest.fixture
def prove():
    from grader import engine  # the tests share its sandbox

    return Prover(engine.Sandbox("kernel"), "first", Path("none", "x.py"), is_task=False).proved


def test_any_text_reads_back_wherever_it_stands():
    rng = random.Random(0)
    for _ in range(600):
        text = "".join(rng.choices(PIECES, k=rng.randrange(6)))
        value = {"a": text, "b": [text, {text: (text,)}], "c": [[text] * 40, {text: "x\ny"}]}
        assert read_back(value) == value
        assert read_back({"run": Unquoted(text)})["run"].removesuffix("\n") == text.removesuffix(
            "\n"
        )


def test_other_values_read_back():
    values = [-0.0, 1e22, 10**700, b"\xff", {(1, "a"): {2}}, {"k" * 2000: []}, frozenset(), {}]
    assert read_back({"args": values}) == {"args": values}
    standard = [Fraction(1, 3), date(2020, 1, 2), 1j]
    assert shape(read_back({"args": standard})["args"]) == shape(standard)


def test_ids_are_valid_and_distinct():
    names = ["test_a", "Suite.test_a", "a_2", "testLongName", "test_привет, мир!", "test_", "tests"]
    ids = ["a", "a_2", "a_2_2", "LongName", "привет_мир", "check", "tests"]
    assert check_ids(map(check, names)) == ids


@pytest.mark.parametrize(
    ("tests", "solution", "chosen"),
    [
        ("x/test_stack.py", "x/solution.py", "stack"),
        ("x/two_fer_test.py", None, "two_fer"),
        ("x/tests.py", "x/queue.py", "queue"),
        ("hw 1/tests.py", "hw 1/main.py", "hw_1"),
    ],
)
def test_the_default_id_comes_from_a_telling_name(tests, solution, chosen):
    assert default_id(Path(tests), solution and Path(solution)) == chosen


def test_shared_options_are_said_once():
    near = {"compare": ["python", "expect"], "tolerance": 0.1}
    moved = exercise(
        check("a", {"args": [1], **near}, {"args": [2], **near}, function="f"),
        check("b", {"run": "f(3)", "compare": "python"}, {"run": "f(4)", **near}),
        names=["f"],
    )
    first, second = (keys := document(moved)).pop("checks")
    assert keys == {"function": "f", "compare": "python"}
    assert (first["compare"], first["tolerance"]) == ("expect", 0.1)
    assert first["cases"] == [{"args": [1]}, {"args": [2]}]
    assert second["cases"][1] == {"run": "f(4)", "compare": "expect", "tolerance": 0.1}


@pytest.mark.parametrize(
    ("runs", "choice", "public"),
    [
        (["f(1)", "f(2)", "g(1)", "make()", "f(3) f(4)"], "first", "+-+++-"),
        (["f(1)", "g(1)"], "first", "+-"),
        (["f(1)"], "first", "+"),
        (["f(1)#-", "f(2)", "g(1)#+", "g(2)"], "first", "-++-"),
        (["f(1)#-", "f(2)"], "all", "-+"),
        (["f(1)#+", "f(2) f(3)"], "none", "+--"),
    ],
)
def test_which_cases_become_public(runs, choice, public):
    def case(run):
        return {"run": run} | ({"public": run.endswith("+")} if "#" in run else {})

    checks = (check("a", *map(case, each.split())) for each in runs)
    moved = exercise(*checks, names=["f", "g", "H"], setup="def make(): return H()")
    cases = [case for each in with_public(moved, choice).checks for case in each.cases]
    assert "".join("-+"[case["public"]] for case in cases) == public


def test_tasks_with_the_same_code_share_a_reference():
    tasks = [MovedExercise(name, code, []) for name, code in zip("abcde", "xxyzz", strict=True)]
    share_references(MovedHomework("hw", "", tasks))
    assert [each.keys.get("reference") for each in tasks] == ["hw", "hw", None, "d", "d"]


def test_imports_become_modules_and_files(tmp_path):
    write_files(tmp_path, {"tools.py": "import inner, yaml", "inner.py": "", "unused.py": ""})
    code = "import csv, absent, tools\nif __name__ == '__main__':\n    import socket"
    moved = exercise(check("a", {"run": "import msgspec.json"}), reference=code, names=["f"])
    add_modules(moved, tmp_path / "solution.py")
    assert moved.keys["modules"] == ["msgspec", "yaml"]
    assert moved.keys["files"] == [*moved.files] == ["tools.py", "inner.py"]


def test_the_proof_leaves_out_only_what_is_at_fault(prove):
    reference = "def f(x) -> str | None:\n    return 10 // x if x < 99 else len(open(x).read())"
    moved = exercise(
        check("misfit", {"args": [5], "expect": 2}),
        check("raises", {"args": [0]}),
        check("disagrees", {"run": "f(1)", "expect": 3}),
        check("unwritable", {"args": ["\ud800"]}),
        check("syntax", {"run": "f("}),
        check("right", {"run": "f(2)", "expect": 5}),
        reference=reference,
        function="f",
    )
    result = prove(moved)
    assert [each.cases for each in result.checks] == [
        [{"args": [5], "public": True}],
        [{"run": "f(2)", "expect": 5, "public": False}],
    ]
    causes = {each.name: each.cause for each in result.left}
    assert causes.keys() == {"raises", "disagrees", "unwritable", "syntax"}
    assert causes["raises"].startswith("line 2 of the solution: the reference raised ZeroDivision")
    assert causes["disagrees"].startswith(
        "`expect` is 3, but the reference returns 10. It may need"
    )
    assert "limits" not in result.keys


@pytest.mark.slow
def test_limits_grow_with_what_the_solution_needs(prove):
    reference = (
        "import time\ndef f(x):\n    end, held = time.process_time() + 0.6, b'1' * 300_000_000\n"
        "    while time.process_time() < end: pass\n    return 'a' * 9_000_000"
    )
    result = prove(exercise(check("a", {"args": [1]}), reference=reference, function="f"))
    limits = result.keys["limits"]
    assert (limits["memory_mib"], limits["answer_mib"]) == (1024, 35)
    assert limits["call_seconds"] >= 12


@pytest.mark.slow
def test_nothing_is_written_if_the_sandbox_refuses_the_solution(tmp_path):
    code = DOUBLE.replace("2 * x", "len(f.__globals__) and 2")
    result = run_import(tmp_path, {"m.py": code}, "m.py")
    assert result.returncode == 1
    assert "m.py:3: f\n      the sandbox refuses the solution at line 6" in result.stdout
    assert [each.name for each in tmp_path.iterdir()] == ["m.py"]


@pytest.mark.slow
def test_only_an_identical_reference_may_be_there_already(tmp_path):
    files = {"reference/m.py": DOUBLE.replace("\n", "\r\n").encode(), "m.py": DOUBLE + "# other"}
    assert "reference/m.py already exists" in run_import(tmp_path, files, "m.py").stderr
    assert run_import(tmp_path, {}, "reference/m.py").returncode == 0
    assert "cases/m already exists" in run_import(tmp_path, {}, "reference/m.py").stderr
    assert (tmp_path / "reference/m.py").read_bytes() == files["reference/m.py"]


def test_a_failure_to_write_leaves_nothing(tmp_path):
    (tmp_path / "cases").write_text("")
    with pytest.raises(UsageError, match="cannot write"):
        write_new(tmp_path, {Path("reference/a.py"): "", Path("cases/a/exercise.yaml"): ""})
    assert [each.name for each in tmp_path.iterdir()] == ["cases"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.py"], "There is no file absent.py"),
        (["m.py", "--id", "../x"], "an id starts with"),
        (["тесты.py"], "with --id"),
        (["m.py", "--solution", "broken.py"], "broken.py:1: invalid syntax"),
        (["notes.txt"], "has no doctests"),
    ],
)
def test_bad_input_is_refused(tmp_path, arguments, cause):
    files = {"m.py": DOUBLE, "тесты.py": DOUBLE, "broken.py": "def", "notes.txt": "text"}
    result = run_import(tmp_path, files, *arguments)
    assert (result.returncode, cause in result.stderr) == (2, True)
