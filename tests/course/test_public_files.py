"""An exercise's files reach students and the autograder, and a case's reach only the latter."""

import io
import json
import subprocess
import sys
import zipfile

import pytest

from tests.helpers import cli, write_files
from tests.server.quick import QuickServer

PUBLIC = {"data/base.txt": "40", "data/large.txt": "0123456789" * 300_000, "tools.py": "ONE = 1"}
YAML = """
function: f
reference: shared
files: [data, tools.py]
checks:
  - id: a
    cases:
      - {args: [n.txt], files: {n.txt: "1"}, public: true}
      - {args: [secret.txt], files: [secret.txt]}
"""
RIGHT = """import tools
def f(name): return int(open("data/base.txt").read()) + int(open(name).read()) + tools.ONE
"""
WITHOUT_LANDLOCK = """
import errno, pyseccomp
host = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
host.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
host.load()
"""


@pytest.fixture
def course(tmp_path):
    files = PUBLIC | {"exercise.yaml": YAML, "secret.txt": "2"}
    write_files(tmp_path / "course/cases/task", files)
    return write_files(tmp_path / "course", {"reference/shared.py": RIGHT})


def test_start_writes_the_files_and_overwrites_none(course, tmp_path):
    work = write_files(tmp_path / "work", {"tools.py": "mine"})
    done = cli("start", "task", "--course", course, "--output", work / "task.py")
    assert (done.returncode, "tools.py already exists" in done.stdout) == (0, True)
    found = {p.relative_to(work).as_posix(): p.read_text() for p in work.rglob("*") if p.is_file()}
    assert "def f(" in found.pop("task.py")
    assert found == PUBLIC | {"tools.py": "mine"}


def test_the_page_offers_the_files_as_a_zip(course):
    with QuickServer("--course", course) as server:
        assert 'href="task/files.zip"' in server.http.get("/exercises/task").text
        view = server.http.get("/v1/exercises/task").json()
        content = server.http.get("/exercises/task/files.zip").content
        assert server.http.get("/exercises/task/images/secret.txt").status_code == 404
    assert (view["files"], view["examples"][0]["files"][0]["name"]) == (list(PUBLIC), "n.txt")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert {name: archive.read(name).decode() for name in archive.namelist()} == PUBLIC


@pytest.mark.slow
def test_a_copy_of_the_courses_module_is_not_a_students_program(tmp_path, make_course):
    yaml = "files: [tools.py]\nchecks: [{id: a, cases: [{stdin: ''}]}]"
    course = make_course(yaml, "print(1)", tools="print(2)")
    files = {"ann/run.py": "print(1)", "ann/tools.py": "print(2)", "bob/run.py": "print(1)"}
    done = cli("batch", write_files(tmp_path / "class", files), "--course", course)
    assert "2 students: 2 passed" in done.stdout


@pytest.mark.slow
def test_the_autograder_carries_the_files_and_gives_no_score_without_landlock(course, tmp_path):
    assert cli("gradescope", "task", "--course", course, cwd=tmp_path).returncode == 0
    with zipfile.ZipFile(tmp_path / "task-autograder.zip") as archive:
        archive.extractall(tmp_path / "source")
    write_files(tmp_path, {"submission/task.py": RIGHT, "submission/tools.py": "ONE = 5"})
    (results := tmp_path / "results/results.json").parent.mkdir()

    def run(*words):
        command = [sys.executable, *words, tmp_path]
        return subprocess.run(command, cwd=tmp_path / "source", capture_output=True, text=True)

    start = "import runpy; runpy.run_module('grader.classroom.gradescope', run_name='__main__')"
    refused = run("-c", WITHOUT_LANDLOCK + start)
    assert (refused.returncode > 0, "needs Landlock" in refused.stderr) == (True, True)
    assert not results.exists()
    assert run("-m", "grader.classroom.gradescope").returncode == 0
    assert json.loads(results.read_text())["score"] == 1
