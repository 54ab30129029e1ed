"""The kernel layer alone: `os` and `socket` are allowed, and still nothing gets out."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pyseccomp
import pytest
import RestrictedPython

from grader.model.environment import Environment
from grader.sandbox.launchers import Sandbox
from tests.helpers import ROOT

ESCAPES = ("read", "create", "connect", "fork", "exec", "signal", "environment")
ESCAPES += ("shared mapping", "growing mapping", "distant mapping", "moved pages")
NOBODY = 65534


def run_guards(python, home, **options):
    done = subprocess.run(
        [python, home / "tests/sandbox/kernel_guards.py"],
        env={**os.environ, "GUARD_SECRET": "1", "PYTHONPATH": str(home), "TMPDIR": "/tmp"},
        capture_output=True,
        cwd=home,
        **options,
    )
    assert done.returncode == 0, done.stderr.decode()
    results = json.loads(done.stdout)
    assert results["kernel"] == dict.fromkeys(ESCAPES, "PermissionError") | {"inherited": False}
    assert results["control"] == dict.fromkeys(ESCAPES, True) | {"inherited": False}
    assert results["workspace"] == results["kernel"] | {"distant mapping": True}
    return results["uid"]


def run_workspace_guards(python, program=ROOT / "tests/sandbox/workspace_guards.py", **options):
    done = subprocess.run([python, program], capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    results = json.loads(done.stdout)
    reading = [f"read{way}" for way in ("", " by a symbolic link", " by a link to its folder")]
    reading += ["read by /proc", "read by a descriptor"]
    assert results["got"] == dict.fromkeys(["large", "__init__.py", "os.py"], reading)
    assert (results["unchanged"], results["left"]) == (True, [])
    return results["uid"]


def test_a_working_folder_leads_only_to_the_libraries_and_the_exercises_files():
    assert run_workspace_guards(sys.executable) == os.getuid()


def test_each_escape_works_unconfined_and_fails_confined():
    assert run_guards(sys.executable, ROOT) == os.getuid()


@pytest.mark.slow
@pytest.mark.skipif(os.getuid() != 0, reason="the test above already ran without privileges")
def test_the_guards_hold_for_an_unprivileged_user(program):
    python = program("/usr/bin/python3")  # root's own may lie where no other user can read it
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        home = Path(name)
        for package in (ROOT / "grader", ROOT / "tests", Path(RestrictedPython.__file__).parent):
            shutil.copytree(package, home / package.name)
        shutil.copy(pyseccomp.__file__, home)
        subprocess.run(["chmod", "-R", "a+rX", home], check=True)
        assert run_guards(python, home, user=NOBODY, group=NOBODY, extra_groups=[]) == NOBODY


@pytest.mark.slow
@pytest.mark.parametrize("user", [os.getuid(), NOBODY] if os.getuid() == 0 else [os.getuid()])
@pytest.mark.parametrize("install", [[], ["--editable"]], ids=["wheel", "editable"])
def test_a_working_folder_holds_in_any_install(program, install, user):
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        source, python = Path(name, "source"), Path(name, "venv/bin/python")
        shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "node_modules"))
        for command in (
            [program("/usr/bin/python3"), "-m", "venv", "--without-pip", python.parent.parent],
            [sys.executable, "-m", "pip", "--python", python, "install", "-q", *install, source],
            ["chmod", "-R", "a+rX", name],
        ):
            subprocess.run(command, check=True)
        guards = source / "tests/sandbox/workspace_guards.py"
        as_user = {"user": user, "group": user, "extra_groups": []} if user == NOBODY else {}
        assert run_workspace_guards(python, guards, cwd=name, env={}, **as_user) == user


@pytest.mark.skipif(os.getuid() != 0, reason="only root may look into a confined child")
def test_a_child_holds_nothing_but_its_channel():
    with closing(Sandbox("kernel")) as sandbox:
        child = sandbox.launch(Environment())
        process = Path(f"/proc/{child.gauge.pid}")
        held = {fd.name: str(fd.readlink()).partition(":")[0] for fd in (process / "fd").iterdir()}
        assert held == {"0": "/dev/null", "1": "/dev/null", "2": "/dev/null", "3": "socket"}
        assert "Uid:\t65534" in (process / "status").read_text()
        assert "NoNewPrivs:\t1\nSeccomp:\t2" in (process / "status").read_text()
        assert "THP_enabled:\t0" in (process / "status").read_text()
        child.cleanup.close()
