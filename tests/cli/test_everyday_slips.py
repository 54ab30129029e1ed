"""Slips in commands and course files get a clear word, and spoil nothing else."""

import platform

import pytest

from grader.authoring.scaffold import scaffold
from grader.cli import main
from grader.course import Course
from grader.course.format.yaml_dialect import Document
from grader.engine import Engine
from grader.errors import CourseError
from grader.escaping import visible
from grader.server.catalogue import Catalogue
from grader.server.errors import FaultyExercise
from tests.helpers import ROOT, cli

YAML = "function: f\nchecks:\n- id: a\n  points: 2\n  cases:\n  - args: [1]\n"


def test_the_version_names_the_python():
    assert f"(Python {platform.python_version()})" in cli("--version").stdout


@pytest.mark.parametrize(
    "line", ["show a --exercise b", "show --exercise a b", "batch x --output a --output b"]
)
def test_two_values_for_one_option_are_refused(line, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(line.split())
    assert "both 'a' and 'b'" in capsys.readouterr().err


def test_show_names_the_python_and_passes_no_controls(make_course, capsys):
    course = make_course(YAML)
    text = "\x1b[31m &#x202e; &rlm; &#12; <http://a/%1B[31m> [a](b&#x202e;) ![&#x202e;](c)"
    (course / "cases/task/statement.md").write_text(text)
    assert main(["show", "task", "--exercise", "task", "--course", str(course)]) == 0
    shown = capsys.readouterr().out
    assert shown == visible(shown)
    assert f"Python {platform.python_version()}" in shown


def test_check_goes_by_the_files_name():
    path = str(ROOT / "reference/make_batches.py")
    assert (main(["check", path]), main(["check", path, "--exercise", "pick_profile"])) == (0, 1)


def test_a_faulty_exercise_stops_no_other(make_course, capsys):
    course = make_course("function: [")
    scaffold(course, "good")
    assert main(["list", "--course", str(course)]) == 2
    out, err = capsys.readouterr()
    assert out.startswith("good") and "task/exercise.yaml:" in err
    with Engine(course) as engine:
        catalogue = Catalogue(engine)
        assert [each.id for each in catalogue.all()] == ["good"]
        with pytest.raises(FaultyExercise):
            catalogue.get("task")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("function: ", "function:\xa0", "no-break"),
        ("  points", "\xa0\xa0points", "no-break"),
        ("- id", "-\xa0id", "no-break"),
        ("[1]", "[\xa01]", "no-break"),
        (" 2", " 2\xa0# two", "no-break"),
        ("points:", "points\xa0:", "no-break"),
        ("args: ", "args:\xa0", "no-break"),
        ("args: ", "args: \xa0", "no-break"),
        ("[1]", "[1,\xa0true]", "no-break"),
        ("[1]", "[1,\xa0'a, b']", "no-break"),
        ("[1]", "[{a:\xa01}]", "no-break"),
        ("[1]", "\n    - a:\xa01", "no-break"),
        (": f", ": f\xa0", "invisible"),
        ("function", "```yaml\nfunction", "Markdown"),
        ("2", "'2'", "without quotes"),
        (" 2", "", "missing"),
        (": f", ": f.", "punctuation"),
    ],
)
def test_pasted_yaml_is_told_the_cause(make_course, old, new, cause):
    with pytest.raises(CourseError, match=cause):
        Course(make_course(YAML.replace(old, new))).load("task")


@pytest.mark.parametrize("text", ["cat\xa0", "\xa0cat", "Note:\xa0sum", "Task\xa0#1", "-\xa0да"])
def test_a_no_break_space_in_a_text_is_kept(text):
    content = f"title: {text}\nargs: [{text}, {{{text}: 1}}]\n".encode()
    assert Document(ROOT, content).data == {"title": text, "args": [text, {text: 1}]}
