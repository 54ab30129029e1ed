"""The comparison as its callers get it, from processes of its own."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from grader.errors import GraderError
from grader.similarity import comparing
from grader.similarity.comparing import compare
from tests.helpers import cli_in_new_process, descendants, load, write_course
from tests.similarity.samples import DISGUISED, ORIGINAL, OTHERS, invented

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def exercise():
    return load(None, "pick_profile")


def workers():
    for pid in descendants(os.getpid()):
        with suppress(OSError):
            if b"grader.similarity" in Path(f"/proc/{pid}/cmdline").read_bytes():
                yield pid


def test_the_order_of_the_class_decides_nothing(exercise):
    sources = [ORIGINAL, DISGUISED, ORIGINAL.replace("sum(", "max("), *OTHERS]

    def pairs(given):
        return [({given[a], given[b]}, s) for a, b, s, *_ in compare(exercise, given).matches]

    assert len(pairs(sources)) == 3
    assert pairs(sources) == pairs(sources[::-1])


def test_a_nasty_file_costs_only_itself(exercise):
    values = ["1+" * 100_000 + "1", "-" * 100_000 + "1", "(" * 999, "[" + "0," * 50_000 + "]"]
    nasty = [f"def pick_profile(a, b):\n    return {each}\n" for each in values]
    found = compare(exercise, [ORIGINAL, *nasty, DISGUISED])
    assert [each[:3] for each in found.matches] == [(0, 5, 1)]
    assert found.unread == [1, 2]


def test_a_file_that_takes_too_long_is_named_and_the_rest_go_on(exercise, monkeypatch):
    stalling = (
        "import time; real = worker.describe; worker._SECONDS = 2; "
        "worker.describe = lambda s, *a: time.sleep(60) if 'stall' in s else real(s, *a); worker.{}"
    )
    monkeypatch.setattr(comparing, "_START", comparing._START.replace("worker.{}", stalling))
    found = compare(exercise, [ORIGINAL, "# stall", "# z\n" + ORIGINAL])
    assert ([each[:3] for each in found.matches], found.unread) == ([(0, 2, 1)], [1])


def test_a_killed_process_is_a_failure_and_blames_no_file(exercise):
    def kill():
        for pid in workers():
            os.kill(pid, signal.SIGKILL)

    with pytest.raises(GraderError, match="status -9"):
        compare(exercise, [*map(invented, range(2000))], kill)


def test_the_starter_given_code_and_public_files_do_not_count(tmp_path):
    parts = [invented(seed, name) for seed, name in enumerate(("start", "give", "tool"))]
    given = parts[1].replace("\n", "\n  ")
    yaml = "function: f\nfiles: [tools.py]\nchecks: [{id: a, cases: [{args: [1]}]}]\n"
    yaml += f"given: |\n  {given}"
    course = write_course(tmp_path, yaml, starter=parts[0] + "def f(x): ...\n", tools=parts[2])
    own = "def f(x):\n    return start(x, x) + give(x, x) + tool(x, x) + more(x, x)\n"
    sources = ["".join([*parts, own, invented(seed, "more")]) for seed in (5, 6, 7, 7)]
    assert [each[:3] for each in compare(load(course), sources[:2]).matches] == []
    assert [each[:3] for each in compare(load(course), sources).matches] == [(2, 3, 1)]


def test_check_imports_none_of_it():
    done = cli_in_new_process("check", "-", stdin=ORIGINAL, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "grader.engine" in done.stderr
    assert "grader.similarity" not in done.stderr
