"""The commands take a folder or a zip."""

import json

import pytest

from grader.cli import check
from grader.cli.common import read_submission
from tests.classroom.test_download import zipped
from tests.classroom.test_several_files import FAULTY, PAIR, WRONG, course, inside  # noqa: F401
from tests.helpers import cli, write_files


@pytest.fixture
def run(tmp_path, course):  # noqa: F811
    return lambda *words, cwd=tmp_path: cli(*words, "--course", course, cwd=cwd)


def test_a_folder_or_a_zip_is_one_solution_and_a_file_stands_alone(run, tmp_path):
    write_files(tmp_path / "task", PAIR)
    zipped(tmp_path / "task.zip", inside("work/", PAIR))
    assert [run("check", name).returncode for name in ("task", "task/", "task.zip")] == [0, 0, 0]
    assert run("check", ".", cwd=tmp_path / "task").returncode == 0
    assert run("try", "task.zip", "f(41) + 1").stdout.split()[-1] == "42"
    assert "cannot be imported" in run("check", "task/edge.py", "--exercise", "task").stdout


def test_the_trace_and_the_hint_name_the_file(run, tmp_path):
    write_files(tmp_path / "task", PAIR | {"filters.py": WRONG})
    report = json.loads(run("check", "task", "--hint", "--trace", "--format", "json").stdout)
    assert "line 1 in filters.py" in report["hint"]["message"]
    assert {step["file"] for step in report["trace"]["steps"]} == {"edge.py", "filters.py"}


@pytest.mark.parametrize(
    ("names", "chosen"), [(["other.py", "tools.py"], "other"), (["task.py", "other.py"], "hw")]
)
def test_the_files_inside_may_name_the_exercise(run, tmp_path, names, chosen):
    zipped(tmp_path / "work.zip", dict.fromkeys(names, ""))
    assert json.loads(run("check", "work.zip", "--format", "json").stdout)["exercise"] == chosen


def test_files_of_unrelated_exercises_need_a_choice(run, tmp_path):
    write_files(tmp_path / "work", {"task.py": "", "program.py": ""})
    assert "--exercise: program, task." in run("check", "work").stderr


def test_a_folder_without_code_is_rejected(run, tmp_path):
    (tmp_path / "task").mkdir()
    for done in (run("check", "task", "--hint"), run("try", "task", "f(1)")):
        assert (done.returncode, "no .py or .ipynb file" in done.stdout) == (1, True)


def test_watching_follows_new_and_edited_files(tmp_path):
    graded = read_submission(str(tmp_path))
    for files in (PAIR, {"filters.py": FAULTY}, {"lib/new.py": "x = 1"}):
        write_files(tmp_path, files)
        graded = check._next_version(str(tmp_path), graded)
        assert all(graded[name] == text.encode() for name, text in files.items())
