"""What the benchmarks share, above all their yardstick: plain, unsandboxed pytest on 40 cases."""

import itertools
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import yaml

from grader.course import Course
from tests.server import running

Rows = Iterator[tuple[str, str]]  # what is measured, and the result

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "submissions" / "pick_profile"
RIGHT = (SAMPLES / "plain_loop.py").read_text(encoding="utf-8")
LOOP = "def pick_profile(profiles, shape):\n    while True:\n        pass\n"
GRADER = str(Path(sys.executable).with_name("grader"))

_TEST = """import copy
import pytest
from solution import pick_profile

@pytest.mark.parametrize("args, expected", {cases!r})
def test_case(args, expected):
    before = copy.deepcopy(args)
    assert pick_profile(*args) == expected
    assert args == before
"""
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # both sides get their bytecode caches
_serial = itertools.count()


def distinct(source: str) -> str:
    """The same solution as a text that nothing has seen, so that no cache can help."""
    return f"{source}\nSERIAL = {next(_serial)}\n"


def right_and_wrong(exercise: str = "pick_profile") -> tuple[list[str], list[str]]:
    folder = ROOT / "submissions" / exercise
    declared = yaml.safe_load((folder / "verdicts.yaml").read_text("utf-8"))
    sources = {name: (folder / name).read_text("utf-8") for name in declared}
    return [sources[n] for n in sources if not declared[n]], [
        sources[n] for n in sources if declared[n]
    ]


def prepare_pytest(folder: Path) -> None:
    checks = Course().load("pick_profile").case_checks
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*(c.cases for c in checks)))
    cases = [(case.args, case.answer) for case in in_turn if case and len(case.pickled) < 400]
    (folder / "test_solution.py").write_text(_TEST.format(cases=cases[:40]))
    (folder / "solution.py").write_text(RIGHT, encoding="utf-8")


def run_pytest(folder: Path) -> None:
    command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def start_postgresql(stack: ExitStack) -> str:
    path = os.pathsep.join([os.environ["PATH"], running.POSTGRESQL_PATH])
    return str(stack.enter_context(running.PostgreSQL(shutil.which("initdb", path=path))).url)
