"""`compare: files` from an exercise's YAML to a report and a statement."""

import json

import pytest

from grader import Grader
from grader.course import handout
from grader.report import ShownFile
from tests.helpers import check_of, load, unpassed, write_course

YAML = r"""
function: f
compare: files
files: {notes.txt: "n"}
limits: {disk_mib: 1}
checks:
  - id: shown
    cases:
      - {args: [], files: {in.txt: "1\n"}, public: true}
      - {args: [], files: {in.txt: "1\n-2\n"}, public: true}
  - id: hidden
    cases: [{args: [], files: {in.txt: "7654321\n", secret_name: ""}}]
  - {id: drawn, generator: negative, count: 3}
mistakes:
  - {id: unsigned, message: Keep the sign.}
"""
CHECKS = """
def negative(rng, size):
    return {"args": [], "files": {"in.txt": f"{-rng.randint(1, 10**6)}\\n"}}
"""


def code(total="sum(numbers)", name="f", first="pass"):
    return (
        f"def {name}():\n    numbers = [*map(int, open('in.txt'))]\n    {first}\n"
        f"    with open('out.txt', 'w') as out:\n        print({total}, file=out)\n"
    )


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    mistakes = code("sum(map(abs, numbers))", "unsigned")
    root = tmp_path_factory.mktemp("course")
    return write_course(root, YAML, code(), checks=CHECKS, mistakes=mistakes)


@pytest.fixture(scope="module")
def graded(course):
    with Grader(course) as grader:
        yield lambda *parts, **named: grader.grade("task", code(*parts, **named))


def test_the_example_is_the_case_whose_files_fail(graded):
    assert not unpassed(graded("sum(numbers), end=' \\r\\n\\n'"))
    example = check_of(graded("numbers[0]"), "shown").example
    assert example.files == (ShownFile("in.txt", "1\n-2"),)
    assert example.diff == "- -1\n+ 1"


def test_a_mistake_is_recognised_by_its_files(graded):
    assert check_of(graded("sum(abs(n) for n in numbers)"), "drawn").mistake == "unsigned"
    assert check_of(graded("sum(n * n for n in numbers)"), "drawn").mistake is None


def test_nothing_of_a_hidden_case_shows(graded):
    report = graded(first="if numbers[0] > 9: open(f'{numbers[0]}.txt', 'w').close()")
    assert unpassed(report) == {"hidden": "failed"}
    assert not any(secret in json.dumps(report.to_dict()) for secret in ("7654321", "secret_name"))


def test_a_hidden_case_that_writes_too_much_is_not_blamed_on_memory(graded):
    report = graded(first="if numbers[0] > 9: open('big', 'wb').write(bytes(3 * 2**20))")
    assert unpassed(report) == {"hidden": "memory"}
    message = check_of(report, "hidden").message
    assert "1 MiB" in message
    assert "memory" not in message


def test_the_statement_shows_the_files(course):
    exercise = load(course)
    assert handout.statement(exercise).endswith("working folder:\n\n    notes.txt\n")
    assert [*handout.example_lines(handout.examples(exercise)[1])] == [
        "File in.txt:",
        "    1\n    -2",
        ">>> f()",
        "None",
        "File out.txt afterwards:",
        "    -1",
    ]


def test_a_program_leaves_files_too(make_course):
    yaml = "compare: files\nchecks: [{id: c, cases: [{stdin: a, public: true}]}]"
    with Grader(make_course(yaml, "open('out', 'w').write(input())")) as grader:
        assert not unpassed(grader.grade("task", "with open('out', 'w') as f: f.write(input())"))
        assert "must write the file `out`" in grader.grade("task", "input()").checks[0].message


def test_an_image_is_compared_though_the_exercise_has_no_library(make_course):
    pytest.importorskip("PIL")
    yaml = "compare: files\nchecks: [{id: c, cases: [{stdin: '', public: true}]}]"
    writes = "open('a.pgm', 'wb').write({!r})".format
    with Grader(make_course(yaml, writes(b"P5 2 1 255 \x00\x07"))) as grader:
        assert not unpassed(grader.grade("task", writes(b"P2 2 1 255 0 7\n")))
        message = grader.grade("task", writes(b"P2 2 1 255 0 8\n")).checks[0].message
    assert "x=1, y=0: it is 8, but it must be 7" in message
