import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.helpers import RIGHT, cli, sample, solution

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


def test_the_autograder_runs_in_gradescopes_layout(tmp_path, program):
    root = tmp_path / "autograder"
    (root / "submission").mkdir(parents=True)
    assert cli("gradescope", "--output", tmp_path / "a.zip", "--lang", "ru").returncode == 0
    subprocess.run([program("unzip"), "-q", tmp_path / "a.zip", "-d", root / "source"], check=True)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    subprocess.run(["bash", root / "source/setup.sh"], check=True, capture_output=True, env=env)
    assert (root / "source/venv/lib/python{}.{}".format(*sys.version_info)).is_dir()
    shutil.copy(root / "source/run_autograder", root)

    def results():
        subprocess.run([root / "run_autograder"], cwd=root, check=True)
        return json.loads((root / "results/results.json").read_text(encoding="utf-8"))

    assert (results()["score"], "Файл не отправлен" in results()["output"]) == (0, True)
    (root / "submission/моё решение.py").write_text(sample("sorts_in_place"), encoding="utf-8")
    assert [test["status"] for test in results()["tests"]].count("passed") == 13
    assert len(json.loads((root / "source/settings.json").read_text())["seed"]) == 32
    (root / "submission/моё решение.py").write_text(solution("import helpers; helpers.f()"))
    (root / "submission/helpers.py").write_text("def f(): pass")
    output = results()["output"]
    assert "в один файл" in output
    assert "не является оценкой" in output


def test_the_teacher_chooses_the_autograders_python(tmp_path):
    assert cli("gradescope", "--output", tmp_path / "a.zip", "--python", "3.13").returncode == 0
    assert zipfile.Path(tmp_path / "a.zip", "python-version").read_text() == "3.13\n"
    for bad in ("3.10", "3.13; ls"):
        assert "no older than 3.11" in cli("gradescope", "--python", bad, cwd=tmp_path).stderr
