"""The autograder that `grader gradescope` writes."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.helpers import cli, cli_in_new_process, sample, slow, solution, write_files


@pytest.mark.slow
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
    assert results()["score"] == 14
    (root / "submission/другое.py").write_text(sample("sorts_in_place"), encoding="utf-8")
    assert "не является оценкой" in results()["output"]


def test_the_teacher_chooses_the_autograders_python(tmp_path):
    assert cli("gradescope", "--output", tmp_path / "a.zip", "--python", "3.13").returncode == 0
    assert zipfile.Path(tmp_path / "a.zip", "python-version").read_text() == "3.13\n"
    for bad in ("3.10", "3.13; ls"):
        assert "no older than 3.11" in cli("gradescope", "--python", bad, cwd=tmp_path).stderr


@pytest.fixture
def bundle(make_course, tmp_path):
    """Writes the autograder of an exercise on a machine that has the module `lab` as described."""

    def write(files, *options, modules="modules: [lab]"):
        course = make_course(
            f"{{function: f, {modules}, checks: [{{id: a, cases: [{{args: [1]}}]}}]}}"
        )
        write_files(tmp_path / "site", {"lab.py": "", **files})
        arguments = ("task", "--course", course, "--output", tmp_path / "a.zip", *options)
        return cli_in_new_process(
            "gradescope", *arguments, env={"PYTHONPATH": str(tmp_path / "site")}
        )

    return write


LAB = {
    "lab_kit-1.2.dist-info/METADATA": "Name: Lab_Kit\nVersion: 1.2+cpu\nRequires-Dist: numpy\n"
    "Requires-Dist: older>=2; python_version < '3.12'\nRequires-Dist: pillow; extra == 'more'\n",
    "lab_kit-1.2.dist-info/top_level.txt": "lab\n",
}


@pytest.mark.parametrize(("python", "other"), [("3.11", "<="), slow("3.99", ">=")])
def test_the_autograder_pins_the_package_behind_a_module(bundle, tmp_path, python, other):
    assert bundle(LAB, "--python", python).returncode == 0
    pins = zipfile.Path(tmp_path / "a.zip", "requirements.txt").read_text().split()
    assert {"lab-kit==1.2", f"numpy=={version('numpy')}"} <= {*pins}
    assert ("older>=2" in pins) == (python == "3.11")
    assert not any(each.startswith("pillow") for each in pins)
    assert (
        f"lab-kit{other}1.2" in zipfile.Path(tmp_path / "a.zip", "other-versions.txt").read_text()
    )


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "`lab`, because no installed package provides it"),
        slow(LAB | {"lab_kit-1.2.dist-info/direct_url.json": "{}"}, "`lab-kit`, because it was"),
    ],
)
def test_the_autograder_never_guesses_a_name_on_pypi(bundle, tmp_path, files, cause):
    done = bundle(files)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "a.zip").exists()


@pytest.mark.slow
def test_the_autograder_leaves_out_an_optional_module_that_is_absent(bundle, tmp_path):
    assert "here: absent_module" in bundle({}, modules="optional_modules: [absent_module]").stderr
    assert "absent" not in zipfile.Path(tmp_path / "a.zip", "requirements.txt").read_text()
