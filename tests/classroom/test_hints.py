"""`batch --hint` learns from the files of the class that passed."""

import json

import pytest

from tests.helpers import cli, write_files

CHECKSUM = """def checksum(text):
    {total} = 0
    for {letter} in text:
        {total} = {step}
    return {total}
"""
RIGHT = CHECKSUM.format(total="acc", letter="ch", step="acc * 31 + ord(ch) % 97")
WRONG = CHECKSUM.format(total="total", letter="c", step="total + len(c)")
GREET = "def greet():\n    return {!r}\n"


@pytest.fixture
def hints(tmp_path):
    """Each student's hint and repair. The course has no samples to learn from."""
    cases = "[{args: [ab], public: true}, {args: [hello]}, {args: [z]}, {args: ['']}]"
    course = {
        "cases/hw/homework.yaml": "title: Both\nexercises: [checksum, greet]\n",
        "cases/checksum/exercise.yaml": f"function: checksum\nchecks: [{{id: a, cases: {cases}}}]",
        "cases/greet/exercise.yaml": "function: greet\nchecks: [{id: a, cases: [{args: []}]}]",
        "reference/checksum.py": RIGHT,
        "reference/greet.py": GREET.format("Good morning"),
    }
    write_files(tmp_path / "course", course)

    def run(files, *options):
        write_files(tmp_path / "class", files)
        options = ("--hint", "--format", "jsonl", "--feedback", "notes", *options)
        done = cli(
            "batch", "class", "--course", "course", "--exercise", "hw", *options, cwd=tmp_path
        )
        assert done.returncode == 0, done.stderr
        rows = map(json.loads, done.stdout.splitlines())
        return {row["student"]: (row["hint"], row["repair"]) for row in rows}

    return run


def test_a_later_file_that_passed_one_task_is_a_source_for_it(hints, tmp_path):
    hint, repair = hints({"ann.py": WRONG + GREET.format("Hi"), "zoe.py": RIGHT})["ann"]
    assert "line 4" in hint
    assert "+        total = total * 31 + ord(c) % 97" in repair
    feedback = (tmp_path / "notes/ann.txt").read_text()
    assert "line 4" in feedback
    assert not any(borrowed in feedback for borrowed in ("* 31", "ord(", "acc ", "zoe"))


def test_a_search_that_fails_costs_nobody_a_grade(hints, monkeypatch):
    monkeypatch.setattr("grader.hints.hint.find_hint", lambda *arguments: 1 / 0)
    assert hints({"ann.py": WRONG, "zoe.py": RIGHT}) == dict.fromkeys(("ann", "zoe"), (None, None))


@pytest.mark.slow
def test_a_rerun_learns_from_new_files_and_the_number_of_jobs_changes_nothing(hints, tmp_path):
    assert hints({"ann.py": WRONG}) == {"ann": (None, None)}
    other = CHECKSUM.format(total="h", letter="x", step="ord(x) % 97 + 31 * h")
    found = hints({"bob.py": RIGHT, "cat.py": other, "dan.py": WRONG}, "--jobs", "1")
    assert found["ann"] == found["dan"] != (None, None)
    assert "line 4" in (tmp_path / "notes/ann.txt").read_text()
    assert hints({"bob.py": other, "cat.py": RIGHT}, "--jobs", "3") == found
