"""`pytest --grade` and `--grade-samples`."""

import re
import subprocess
import sys

import pytest

from grader.authoring.scaffold import scaffold
from tests.helpers import SAMPLES, sample, solution, write_course, write_files
from tests.kinds import INSTALL, WRONG_AREA, write_kinds


def run_pytest(*arguments, cwd):
    command = [sys.executable, "-m", "pytest", "-rA", "-p", "no:cacheprovider", *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def test_pytest_reports_the_librarys_verdicts_and_only_when_asked(grade, tmp_path):
    (tmp_path / "test_other.py").write_text("def test_other(): assert True")
    done = run_pytest("--grade", SAMPLES / "squared_distance.py", cwd=tmp_path)
    outcomes = {
        name: word.lower() for word, name in re.findall(r"(PASSED|FAILED) \S+::(\w+)", done.stdout)
    }
    assert outcomes == {
        check.id: check.verdict for check in grade(sample("squared_distance")).checks
    }
    assert done.returncode == 1
    assert " 1 passed" in run_pytest(cwd=tmp_path).stdout


@pytest.mark.slow
def test_pytest_grades_a_folder(tmp_path):
    files = {"a.py": solution("tools.f()", "import tools"), "tools.py": "def f(): pass"}
    write_files(tmp_path / "pick_profile", files)
    assert " 14 passed" in run_pytest("--grade", "pick_profile", cwd=tmp_path).stdout


def test_pytest_runs_a_courses_samples(tmp_path):
    scaffold(tmp_path, "task")
    right = tmp_path / "submissions/task/right.py"
    right.write_text(right.read_text().replace("[1]", "[0]"))
    assert "1 failed, 1 passed" in run_pytest("--grade-samples", cwd=tmp_path).stdout


@pytest.mark.slow
def test_pytest_grades_a_program_and_skips_what_is_not_installed(tmp_path):
    course = write_kinds(tmp_path / "course")
    (tmp_path / "area.py").write_text(WRONG_AREA)
    arguments = ["--grade=area.py", "--grade-samples", f"--grade-course={course}", "-ra"]
    done = run_pytest(*arguments, cwd=tmp_path)
    assert [p for p in ("1 failed, 1 skipped", INSTALL, "+ 7") if p not in done.stdout] == []


@pytest.mark.slow
def test_pytest_fails_a_check_with_partial_credit_and_tells_its_share(tmp_path):
    yaml = "{function: f, checks: [{id: a, partial: true, cases: [{args: [1]}, {args: [2]}]}]}"
    course = write_course(tmp_path / "course", yaml)
    (tmp_path / "task.py").write_text("def f(x): return 1")
    done = run_pytest("--grade=task.py", f"--grade-course={course}", cwd=tmp_path)
    assert done.returncode == 1
    assert "1 of 2 cases passed, score 0.5/1" in done.stdout
