import contextlib
import io
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from unittest.mock import patch

import pytest

from grader.cli import main
from grader.engine import Engine

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "submissions" / "pick_profile"
RIGHT = (ROOT / "reference" / "pick_profile.py").read_text(encoding="utf-8")
GRADER = [sys.executable, "-m", "grader"]


def solution(body="", top=""):
    """A right solution that first runs `body` in each call. `right` is the reference."""
    body = textwrap.indent(textwrap.dedent(body), "    ")
    return (
        f"{textwrap.dedent(top)}\ndef pick_profile(profiles, shape):\n{body}\n"
        f"    return right(profiles, shape)\n{RIGHT.replace('pick_profile', 'right')}"
    )


def write_course(root, yaml, reference="def f(x):\n    return x\n", **scripts):
    """A course with the one exercise `task`. Other keywords are its Python files."""
    files = {"cases/task/exercise.yaml": yaml, "reference/task.py": reference}
    files |= {f"cases/task/{name}.py": text for name, text in scripts.items()}
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        as_bytes = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        (root / name).write_bytes(as_bytes)
    return root


def write_files(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def load(course, exercise="task"):
    """The exercise, built in the sandbox that the tests share."""
    with Engine(course) as engine:
        return engine.exercise(exercise)


def slow(*values):
    """One set of a test's parameters, marked as slow."""
    return pytest.param(*values, marks=pytest.mark.slow)


def slow_among(values, *chosen):
    assert set(chosen) <= set(values)
    return [slow(each) if each in chosen else each for each in values]


def quick_only(values, *chosen):
    assert set(chosen) <= set(values)
    return [each if each in chosen else slow(each) for each in values]


def sample(name):
    return (SAMPLES / f"{name}.py").read_text(encoding="utf-8")


def unpassed(report):
    return {check.id: check.verdict for check in report.checks if check.verdict != "passed"}


def check_of(report, check_id):
    return next(check for check in report.checks if check.id == check_id)


def cli(*arguments, stdin="", env=None, cwd="."):
    """Runs a command in this process, and gives the same result as `cli_in_new_process`."""
    words = [*map(str, arguments)]
    given, out, err = (io.TextIOWrapper(io.BytesIO(s.encode()), "utf-8") for s in (stdin, "", ""))
    with (
        patch.multiple(sys, stdin=given, stdout=out, stderr=err),
        patch.dict(os.environ, env or {}),
        contextlib.chdir(cwd),
    ):
        try:
            status = main(words)
        except SystemExit as stop:
            status = stop.code
    out.seek(0)
    err.seek(0)
    return subprocess.CompletedProcess(words, status, out.read(), err.read())


def cli_in_new_process(*arguments, stdin="", env=None, cwd="."):
    """For tests of what an interpreter decides as it starts, or keeps until it ends."""
    return subprocess.run(
        [*GRADER, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=120,
    )


def descendants(pid):
    try:
        tasks = list(Path(f"/proc/{pid}/task").glob("*/children"))
        children = [int(child) for task in tasks for child in task.read_text().split()]
    except OSError:
        return []
    return [each for child in children for each in (child, *descendants(child))]


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return None


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result
