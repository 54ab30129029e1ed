"""The package works away from the checkout, with its base dependencies alone."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.helpers import RIGHT, ROOT, write_course
from tests.server.conftest import SMALL
from tests.server.running import Server

pytestmark = pytest.mark.slow

EDITOR = "grader/server/web/static/editor.js"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    return folder


def install_and_grade(environment, target, cwd):
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python"]
    run(*pip, "uninstall", "--yes", "exercise-grader")
    run(*pip, "install", "--no-compile", target)
    (cwd / "solution.py").write_text(RIGHT)
    assert "14 of 14" in run(environment / "bin/grader", "check", "solution.py", cwd=cwd)
    assert run(environment / "bin/grader", "--version").startswith("grader 0.")


def test_from_a_wheel(environment, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert wheel.name.startswith("exercise_grader-")
    top = {name.partition("/")[0] for name in names}
    assert {name for name in top if not name.endswith(".dist-info")} == {"grader"}
    install_and_grade(environment, wheel, tmp_path)
    done = subprocess.run([environment / "bin/grader", "serve"], capture_output=True, text=True)
    assert (done.returncode, "pip install '.[server]'" in done.stderr) == (2, True)


def test_from_a_git_url(environment, tmp_path, program):
    git, clone = program("git"), tmp_path / "clone"
    shutil.copytree(
        ROOT, clone, ignore=shutil.ignore_patterns(".*_cache", ".git", ".venv", "node_modules")
    )
    run(git, "init", cwd=clone)
    run(git, "add", ".", cwd=clone)
    run(
        git,
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "commit",
        "-m",
        "x",
        cwd=clone,
    )
    install_and_grade(environment, f"git+{clone.as_uri()}", tmp_path)
    # The installed package, served with this environment's libraries.
    (installed,) = environment.glob("lib/*/site-packages")
    with (installed / EDITOR).open("a") as bundle:
        bundle.write("// installed")
    server = Server("--course", write_course(tmp_path / "small", SMALL))
    server.settings["PYTHONPATH"] = str(installed)
    with server:
        served = server.http.get("/static/editor.js").text
    assert served == (ROOT / EDITOR).read_text() + "// installed"
    assert "Permission is hereby granted" in served
