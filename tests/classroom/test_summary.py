import csv
import json

import pytest

from grader.classroom.summary import FailureGroups
from grader.render.text import PLAIN
from grader.report import CheckResult, Example, Fingerprints, make_report
from tests.helpers import cli

EXERCISE = """function: {name}
checks:
  - id: values
    cases: [{{args: [5], public: true}}, {{args: [10]}}]
mistakes:
  - {{id: squares, message: You square it.}}
"""
BODIES = {
    "ann": "return x * 2",
    "bob": "return x * 3",
    "cat": "print('debug')\n    y = 3 * x\n    return y",
    "dan": "return x * x + 0",
    "eve": "return x ** 2",
    "fay": "return 'no'",
}


@pytest.fixture
def batch(tmp_path):
    course, handed_in = tmp_path / "course", tmp_path / "class"
    for folder in (course / "reference", course / "cases/hw", handed_in):
        folder.mkdir(parents=True)
    (course / "cases/hw/homework.yaml").write_text("title: Both\nexercises: [double, twice]\n")
    for name in ("double", "twice"):
        (course / "cases" / name).mkdir()
        (course / f"cases/{name}/exercise.yaml").write_text(EXERCISE.format(name=name))
        (course / f"cases/{name}/mistakes.py").write_text("def squares(x):\n    return x * x\n")
        (course / f"reference/{name}.py").write_text(f"def {name}(x):\n    return x + x\n")
    for student, body in BODIES.items():
        source = f"def double(x):\n    {body}\n\ndef twice(x):\n    return 2 * x\n"
        (handed_in / f"{student}.py").write_text(source)

    def run(*options, exercise="double"):
        done = cli("batch", handed_in, "--course", course, "--exercise", exercise, *options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_summary_groups_a_homework_by_task(batch):
    groups = batch(exercise="hw").partition("Solutions that fail alike: double\n")[2]
    assert " ".join(groups.split()) == (
        "2 No declared mistake Sample: bob. Failed checks: double.values. "
        "Call double(5) Expected 10 Got 15 "
        "2 double.squares Sample: dan. Failed checks: double.values. "
        "Call double(5) Expected 10 Got 25"
    )


def wrong(actual, mistake=None):
    check = CheckResult("c", "c", "failed", 0, 1, "", Example("f()", "0", actual), mistake)
    return make_report("f", None, (check,), "kernel", Fingerprints("", ""))


def test_a_late_undeclared_group_is_counted_exactly_and_shown_briefly():
    groups = FailureGroups()
    for number in range(400):
        groups.add("declared", wrong(str(number % 20), "known"))
        groups.add("pair", wrong(str(number // 2)))
        if number % 100 == 99:
            groups.add("\x1b[2J", wrong("\x1b[2J\n" * 10_000))
    shown = "\n".join(groups.lines("f", PLAIN))
    assert "    4  No declared mistake\n       Sample: \\x1b[2J." in shown
    assert shown.count("Sample:") == 10
    assert "\x1b" not in shown
    assert len(shown) < 2000


@pytest.fixture
def pair(tmp_path, batch):
    """Only one wrong file is left, since each takes a search for a hint."""
    for student in BODIES.keys() - {"ann", "bob"}:
        (tmp_path / f"class/{student}.py").unlink()


def test_hints_reach_students_and_repairs_only_staff(batch, pair, tmp_path):
    plain, hinted = (
        [json.loads(line) for line in batch("--format", "jsonl", *options).splitlines()]
        for options in ([], ["--hint", "--feedback", tmp_path / "feedback"])
    )
    advice = {row["student"]: (row.pop("hint"), row.pop("repair")) for row in hinted}
    assert hinted == plain
    assert advice["ann"] == (None, None)
    message, repair = advice["bob"]
    assert "line 2" in message
    assert repair == "@@ -2 +2 @@\n-    return x * 3\n+    return x * 2"
    feedback = (tmp_path / "feedback/bob.txt").read_text()
    assert message in feedback
    assert "x * 2" not in feedback


def test_the_table_and_the_csv_show_the_repair(batch, pair):
    assert "\n    +    return x * 2\n" in batch("--hint")
    ann, bob, *_ = csv.DictReader(batch("--hint", "--format", "csv").splitlines())
    assert (ann["hint"], ann["repair"]) == ("", "")
    assert bob["repair"] == r"'@@ -2 +2 @@\n-    return x * 3\n+    return x * 2"


def test_html_feedback_has_the_name_the_hint_and_nothing_for_staff(batch, pair, tmp_path):
    (tmp_path / "class/<i>.py").write_bytes(b"\xff")
    folder = tmp_path / "feedback"
    table = batch("--hint", "--staff", "--feedback", folder, "--feedback-format", "html")
    assert "x * 2" in table
    page = (folder / "bob.html").read_text()
    assert page.startswith("<!doctype html>")
    assert "<p>bob</p>" in page
    assert "line 2" in page
    assert "x * 2" not in page
    assert "double(10)" not in page
    unread = (folder / "_i_.html").read_text()
    assert "<p>&lt;i&gt;</p>" in unread
    assert "not a grade" in unread


def test_a_feedback_format_needs_a_folder(tmp_path):
    done = cli("batch", tmp_path, "--feedback-format", "html")
    assert done.returncode == 2
    assert "needs --feedback" in done.stderr
