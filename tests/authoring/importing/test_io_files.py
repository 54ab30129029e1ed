import pytest

from grader import Grader
from tests.authoring.importing.imports import failures, run_import, written

ADD = "import sys\nprint(sum(map(int, sys.stdin.read().split())))\n"
COMMAND = "tests", "--solution", "add.py"


def pairs(*names, suffix=".out"):
    inputs = {f"tests/{name}.in": f"{at}\n1\n" for at, name in enumerate(names)}
    return inputs | {f"tests/{name}{suffix}": f"{at + 1}\n" for at, name in enumerate(names)}


def test_each_pair_is_a_check_and_each_stray_file_is_named(tmp_path):
    files = pairs("10", "2") | {
        "add.py": ADD,
        "tests/1.IN": b"\xef\xbb\xbf1 2\r\n3",
        "tests/1.Ans": b"\xef\xbb\xbf6 \r\n\r\n",
        "tests/3.in": "1",
        "tests/4.out": "1",
        "tests/5.in": "5",
        "tests/5.out": "6",
        "tests/._1.in": b"\0\5",
    }
    result = run_import(tmp_path, files, *COMMAND)
    assert result.returncode == 1
    assert "tests/3.in: 3\n      there is no .out or .ans file" in result.stdout
    assert "tests/4.out: 4\n      there is no .in file" in result.stdout
    assert "line 1 of the answer has '6', but the solution prints '5'" in result.stdout
    checks = written(tmp_path, "add")["checks"]
    assert [each["id"] for each in checks] == ["case_1", "case_2", "case_10"]
    assert checks[0]["cases"] == [{"stdin": "1 2\n3\n", "expect": "6", "public": True}]


@pytest.mark.slow
def test_inner_folders_are_checks_with_a_point_for_each_test(tmp_path):
    files = pairs("sample/1", "secret/1", "secret/2", "secret/3", suffix=".ans")
    result = run_import(tmp_path, files | {"add.py": ADD}, *COMMAND, "--public", "all")
    assert result.returncode == 0
    assert "Public cases, which students see: sample.\n" in result.stdout
    with Grader(tmp_path) as grader:
        report = grader.grade("add", "print(min(int(input()) + 1, 3))")
    assert (report.score, report.max_score) == (3, 4)


@pytest.mark.slow
@pytest.mark.parametrize(("answer", "unlike"), [("n? 0.5", {"case_1"}), ("0.5", set())])
def test_prompts_count_if_the_answers_hold_them(tmp_path, answer, unlike):
    code = "print(1 / int(input('n? ')))"
    files = {"add.py": code, "tests/1.in": "2", "tests/1.out": answer}
    result = run_import(tmp_path, files, *COMMAND)
    assert result.returncode == 0, result.stdout + result.stderr
    assert ("prompts" in result.stdout) == bool(unlike)
    assert failures(tmp_path, "add", code, code.replace("n? ", "x: ")) == [set(), unlike]


@pytest.mark.slow
def test_other_digits_are_allowed_only_with_a_word_about_it(tmp_path):
    code = "print(1 / int(input()))"
    files = {
        "tests/1.in": "3",
        "tests/1.out": "0.3333333",
        "tests/2.in": "6",
        "tests/2.out": "0.17",
    }
    result = run_import(tmp_path, files | {"add.py": code}, *COMMAND)
    assert "all numbers are compared within 1e-06" in result.stdout
    assert "has '0.17', but the solution prints '0.1666" in result.stdout
    solutions = code, "print(0.3333333)", "print(0.333)"
    assert failures(tmp_path, "add", *solutions) == [set(), set(), {"case_1"}]


@pytest.mark.slow
def test_large_files_fit(tmp_path):
    files = {"tests/1.in": "1\n" * 2_000_000, "tests/1.out": "2000000", "add.py": ADD}
    assert "Public cases, which students see: none" in run_import(tmp_path, files, *COMMAND).stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("да".encode("utf-16"), "1.out is in UTF-16"),
        ("\nда".encode("cp1251"), "1.out:2: the file is not UTF-8"),
        (b"1" * 13 * 2**20, "take more than 10 MiB"),
    ],
    ids=["utf-16", "cp1251", "large"],
)
def test_an_unreadable_file_is_refused_with_the_cause(tmp_path, content, cause):
    result = run_import(tmp_path, pairs("1") | {"add.py": ADD, "tests/1.out": content}, *COMMAND)
    assert (result.returncode, cause in result.stderr) == (2, True)
    assert not (tmp_path / "cases").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "public"),
    [
        (("hidden/1", "hidden/2", "visible/1"), "visible"),
        (("hidden1", "open1", "test_private"), "open1"),
        (("sample/1", "secret/big/sample_2"), "sample"),
    ],
)
def test_a_test_that_is_named_as_hidden_stays_so(tmp_path, names, public):
    files = pairs(*names) | {"add.py": ADD, "tests/gen_test.py": "print(1, 2)"}
    result = run_import(tmp_path, files, *COMMAND, "--public", "all")
    assert f"Public cases, which students see: {public}.\n" in result.stdout


@pytest.mark.slow
def test_a_program_keeps_its_helper_and_its_data(tmp_path):
    code = "import helper\nprint(helper.asked() + int(open('data/step.txt').read()))"
    files = {"add.py": code, "helper.py": "def asked(): return int(input())", "data/step.txt": "1"}
    result = run_import(tmp_path, pairs("1") | files, *COMMAND)
    assert "Public files, which students get: data/step.txt, helper.py." in result.stdout
    assert failures(tmp_path, "add", code, code.replace("+", "-")) == [set(), {"case_1"}]


def test_a_folder_of_other_files_is_told_the_names(tmp_path):
    result = run_import(tmp_path, {"add.py": ADD, "tests/input1.txt": "1"}, *COMMAND)
    assert (result.returncode, "like 1.in and 1.out" in result.stderr) == (2, True)
