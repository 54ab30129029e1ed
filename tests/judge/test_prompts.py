"""A prompt may be printed or given to `input()`, in the reference and in the solution."""

import pytest

from grader import Grader
from tests.helpers import cli

YAML = 'checks: [{id: a, cases: [{stdin: "3\\n4\\n", public: true}, {stdin: "5\\n6\\n"}]}]'
ASKS = {
    "input": "def ask(text): return int(input(text))",
    "print": "def ask(text):\n    print(text, end='')\n    return int(input())",
    "write": "from sys import *\ndef ask(text): stdout.write(text); return int(stdin.readline())",
    "mixed": "def ask(text):\n    print(text[:2], end='')\n    return int(input(text[2:]))",
}
PROGRAM = "\na = ask('Ширина? ')\nprint('ok')\nprint(a * ask('Height?\\n'))\n"


@pytest.mark.parametrize("reference", ASKS)
@pytest.mark.parametrize("is_practice", [False, True])
def test_the_same_text_on_a_terminal_passes(make_course, tmp_path, reference, is_practice):
    course = make_course(YAML, ASKS[reference] + PROGRAM)
    if is_practice:
        assert cli("export", tmp_path / "practice", "--course", course).returncode == 0
    with Grader(tmp_path / "practice" if is_practice else course) as grader:
        for ask in ASKS.values():
            assert grader.grade("task", ask + PROGRAM).status == "passed"
            assert grader.grade("task", ask + PROGRAM.replace("*", "+")).status == "failed"


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("print(2 * int(input()))", "passed"),
        ("print(2 * int(input('Another prompt: ')))", "passed"),
        ("print('Another prompt: ', end=''); print(2 * int(input()))", "failed"),
    ],
)
def test_only_a_prompt_of_input_is_free(make_course, source, status):
    with Grader(make_course(YAML, "print(2 * int(input('n: ')))")) as grader:
        assert grader.grade("task", source).status == status


def test_compared_prompts_are_output(make_course):
    yaml = 'compare: prompts\nchecks: [{id: a, cases: [{stdin: "3", expect: "n: 6"}]}]'
    with Grader(make_course(yaml, "print(2 * int(input('n: ')))")) as grader:
        asking = "input('n: ')", "print(end='n: ') or input()", "input('m: ')", "input()"
        scores = [grader.grade("task", f"print(2 * int({each}))").score for each in asking]
    assert scores == [1, 1, 0, 0]


def test_a_long_dialogue_fits_the_limits(make_course):
    yaml = "checks: [{id: a, generator: many, count: 1}]"
    checks = "def many(rng, size): return '1\\n' * 20000"
    reference = "for _ in range(20000): print(input('Next number, please: '))"
    with Grader(make_course(yaml, reference, checks=checks)) as grader:
        printing = reference.replace("print(input(", "print(print(end=").replace(
            "'))", "') or input())"
        )
        for source in (reference, printing, reference.replace("Next", "A much longer text " * 9)):
            assert grader.grade("task", source).status == "passed"
