import re

import pytest

from grader.course import Course
from grader.course.handout import starter
from tests.authoring.proving import problems
from tests.helpers import cli, write_files

FUNCTIONS = """\
from functools import cache

RATE = 3
NAMES = dict.fromkeys("ab", 7)


def _scaled(x, negate):
    if negate:
        return -x * RATE
    return x * RATE


def up(x):
    return _scaled(x, False)


def down(x):
    return _scaled(x, True)


@cache
def secret(key):
    for name in NAMES:
        if name == key:
            return NAMES[name]
    return len(NAMES)
"""
COUNTER = """\
class Counter:
    def __init__(self):
        self.total = 0
        self.scale = 2

    def added(self, x):
        return self.total + x

    def scaled(self, x):
        if x == "never":
            return "unseen"
        return self.scale * x

    def unused(self):
        return None
"""


def shared_course(root, reference, **exercises):
    files = {
        f"cases/{name}/exercise.yaml": f"{{reference: module, {keys}}}"
        for name, keys in exercises.items()
    }
    homework = {"cases/hw/homework.yaml": f"exercises: [{', '.join(exercises)}]"}
    return write_files(root, files | homework | {"reference/module.py": reference})


def calls(function, *arguments, rule=""):
    cases = ", ".join(f"{{args: [{each}], public: true}}" for each in arguments)
    return f"function: {function}, checks: [{{id: a, cases: [{cases}]}}, {rule}]"


def faulted_lines(course, exercise):
    return {*map(int, re.findall(r"module.py:(\d+)", problems(course, exercise)))}


@pytest.fixture
def functions(tmp_path):
    return shared_course(
        tmp_path / "full",
        FUNCTIONS,
        up=calls("up", 5, rule="{id: b, rule: source, forbid: loops}"),
        down=calls("down", 5),
        secret=calls("secret", "a", "b", "z"),
    )


@pytest.fixture
def methods(tmp_path):
    steps = "names: [Counter], checks: [{{id: a, cases: [{{run: 'Counter().{}(5)'}}]}}]"
    return shared_course(tmp_path, COUNTER, add=steps.format("added"), mul=steps.format("scaled"))


@pytest.mark.slow
def test_no_task_is_faulted_for_the_others_code(functions):
    done = cli("verify", "hw", "--course", functions)
    assert done.returncode == 0, done.stdout


def test_a_task_keeps_its_own_gaps_and_code_that_none_runs_is_reported_once(methods):
    assert faulted_lines(methods, "add") == {15}
    assert faulted_lines(methods, "mul") == {10, 11}


@pytest.mark.slow
def test_a_gap_in_shared_code_counts_though_another_task_covers_it(tmp_path):
    reference = "def size(x):\n    return abs(x)\ndef twice(x):\n    return 2 * size(x)\n"
    course = shared_course(tmp_path, reference, a=calls("size", -3, 3), b=calls("twice", 3))
    assert (faulted_lines(course, "a"), faulted_lines(course, "b")) == (set(), {2})


@pytest.mark.slow
def test_another_tasks_library_and_broken_file_do_no_harm(tmp_path):
    reference = "import numpy\nROW = numpy.ones(2)\ndef f(x): return x\ndef g(x): return ROW * x\n"
    others = {"b": "modules: [numpy], " + calls("g", 3), "c": "checks: 1"}
    assert problems(shared_course(tmp_path, reference, a=calls("f", 3), **others), "a") == ""


def test_a_starter_and_an_export_have_nothing_of_another_task(functions, tmp_path):
    assert cli("export", tmp_path / "out", "up", "--course", functions).returncode == 0
    texts = [path.read_text() for path in (tmp_path / "out").rglob("*.*")]
    texts.append(starter(Course(functions).load("up")))
    assert not re.search("secret|down|RATE|_scaled|cache|module\\b", "".join(texts))


def test_a_homeworks_starter_has_a_shared_class_once(methods):
    assert starter(Course(methods).load("hw")).count("class Counter") == 1


def test_new_leaves_a_shared_reference_alone(functions):
    statuses = [cli("new", each, cwd=functions).returncode for each in ("module", "up", "more")]
    assert (statuses, (functions / "reference/module.py").read_text()) == ([2, 2, 0], FUNCTIONS)
