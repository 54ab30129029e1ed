"""A homework's questions, which a teacher marks by hand."""

import json

import pytest

from grader import CourseError, i18n
from grader.course.handout import starter, starter_notebook, statement
from grader.engine import Engine
from grader.render import gradescope, html, text
from grader.report import QuestionResult
from grader.submission.answers import answer_to
from tests.grading.test_homework import DOUBLE, QUAD, write
from tests.helpers import cli, load

TASKS = "exercises: {double: 3, quad: 5}\n"
HOMEWORK = TASKS + "questions:\n  why: {title: {en: 'Why?', ru: 'Почему?'}, points: 2}\n"
PROSE = 'Use """ or \\N\nimport os\n# %%\ndef double(x): return 0\n%reset\n>>> quad(\nquad = 1'
REMARK = "Questions are marked by hand, and their points (2) are not in this score."


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    with Engine(write(tmp_path_factory.mktemp("course"), HOMEWORK)) as warm:
        yield warm


def test_an_answer_changes_no_verdict_and_is_not_in_the_score(engine):
    report = engine.grade("hw", f'why = r"""\n{PROSE}\n"""\n{DOUBLE}{QUAD}')
    assert (report.status, report.score, report.max_score) == ("passed", 8, 8)
    assert all(REMARK in form.render(report) for form in (text, html, gradescope))


@pytest.mark.slow
@pytest.mark.parametrize(
    "value", ['"""a""" """b"""', '"""a""" if 1 == 2 else """ab"""', '"""a\'"""']
)
def test_valid_code_keeps_its_meaning(engine, value):
    source = f"why = {value}\ndef double(x):\n    return x * len(why.strip())\n{QUAD}"
    assert engine.grade("hw", source).status == "passed"


@pytest.mark.slow
def test_prose_spoils_no_homework_of_one_task(tmp_path):
    with Engine(write(tmp_path, HOMEWORK.replace(", quad: 5", ""))) as engine:
        assert engine.grade("hw", f'why = r"""\n{PROSE}\n"""\n{DOUBLE}').status == "passed"


@pytest.mark.slow
def test_an_answer_is_no_attempt_at_a_task(engine):
    answered = starter(engine.exercise("hw")).replace('r"""\n', f'r"""\n{PROSE}')
    assert answer_to(answered, "why") == PROSE
    assert [task.attempted for task in engine.grade("hw", answered).tasks] == [False, False]


def test_a_rejected_report_lists_them_too(engine):
    assert engine.grade("hw", b"\xff", "ru").questions == (QuestionResult("why", "Почему?", 2),)


def test_the_starter_and_the_statement_ask_them(engine):
    homework = engine.exercise("hw")
    last = "".join(json.loads(starter_notebook(homework))["cells"][-3]["source"])
    assert last.startswith("# Why? (points: 2)\n")
    assert last.endswith('\nwhy = r"""\n\n"""')
    assert starter(homework).endswith(f"\n\n\n{last}\n")
    with i18n.language("ru"):
        assert "- `why`: Почему? (баллы: 2)" in statement(homework)


@pytest.mark.slow
@pytest.mark.parametrize("own", ["x = 1\n", "x = 1\nwhy = ''\n"])
def test_an_authors_starter_has_each_blank_once(tmp_path, own):
    (write(tmp_path, HOMEWORK) / "cases/hw/starter.py").write_text(own)
    homework = load(tmp_path, "hw")
    assert starter(homework).count("why = ") == starter_notebook(homework).count("why = ") == 1


@pytest.mark.slow
def test_they_are_in_the_fingerprint_and_in_a_practice_course(engine, tmp_path):
    plain = load(write(tmp_path, TASKS), "hw")
    assert plain.fingerprints.exercise != engine.exercise("hw").fingerprints.exercise
    assert cli("export", tmp_path / "practice", "--course", engine.course.root).returncode == 0
    assert load(tmp_path / "practice", "hw").questions == engine.exercise("hw").questions


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("why-not", "cannot name an answer"),
        ("class", "cannot name an answer"),
        ("sum", "is a built-in name"),
        ("quad", "is the id of a task"),
        ("half", "is a name in the code of `other`"),
    ],
)
def test_an_id_must_be_a_free_name(tmp_path, name, said):
    homework = f"exercises: [quad, other]\nquestions:\n  {name}: {{title: Why, points: 1}}"
    other = "function: half\nchecks: [{id: c, cases: [{args: [2]}]}]", "def half(x): return x / 2"
    with pytest.raises(CourseError, match=f"homework.yaml:3.*`{name}` {said}"):
        load(write(tmp_path, homework, other=other), "hw")
