"""Which failures count as one mistake of a class."""

import pytest

from grader.course.handout import starter
from grader.engine import Engine
from grader.server.store.failure_names import STARTER, UNFINISHED, stored
from tests.server.courses import DOUBLE_G, IDENTITY, WITH_EXAMPLE, exercise, write, write_homework

pytestmark = pytest.mark.slow

# Those in one list have one cause.
ALIKE = [
    ["def F(x):\n    return x\n", "import math\n\ndef F(y):  # mine\n    return +y\n"],
    ["def other(x):\n    return x\n", "x = 1\n"],
    ["def f(x)\n    return x\n", "\ndef f(y):\n    if y > 1\n        return y\n"],
    ["def f(x):\n    retrun x\n", "def f(y):\n    retrun y + 1\n"],
    ["def f(x):\n    if x && 1: pass\n", "def f(y):\n    if y > 0 && y < 9: pass\n"],
    ["def f(x):\n    if x = 1: pass\n", "def f(x):\n    if abs(x) = 1: pass\n"],
    ["def f(x):\nreturn x\n", "\n\ndef f(x):\n    if x:\n    return x\n"],
    ["def f(x):\n    return (x\n", "def f(x):\n    y = [x\n"],
    ["import socket\ndef f(x): socket.x\n", "import math, socket as s  # The\ndef f(x): s.x\n"],
    ["import torch\ndef f(x): torch.x\n", "def f(x): Linear()\nfrom torch.nn import Linear\n"],
    ["np.zeros(1)\n" + IDENTITY, IDENTITY + "a = np.ones(2)\n"],
    ["pd.Series()\n" + IDENTITY, IDENTITY + "print(pd)\n"],
    ["int('a')\n" + IDENTITY, IDENTITY + 'n = int("it\'s")\n'],
    ["input()\n" + IDENTITY, IDENTITY + "x = int(input('x?'))\n"],
    ["def f(x):\n    while True: pass\n", "def f(x):\n    while x: print\n"],
    ["def f(x):\n    return 1 / 0\n", "def f(y):\n    y = 0\n    return 1 / y\n"],
    ["def f(x):\n    exit()\n", "def f(y):\n    y = 0\n    exit()\n"],
    ["def f(x):\n    print(x)\n", "def f(x):\n    x += 1\n"],
]


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    course = write_homework(tmp_path_factory.mktemp("course"))
    with Engine(write(course, exercise("task", yaml=WITH_EXAMPLE))) as engine:
        yield engine


def name(engine, source, exercise="task", lang="en"):
    return stored(engine.grade(exercise, source, lang=lang))


def test_one_cause_has_one_name_in_any_language(engine):
    names = [(name(engine, one), name(engine, other, lang="ru")) for one, other in ALIKE]
    assert [sources for sources, (a, b) in zip(ALIKE, names, strict=True) if a != b] == []
    assert len({first for first, _second in names} - {None}) == len(ALIKE)
    assert name(engine, IDENTITY) is None


def test_a_starter_is_a_way_of_being_stuck(engine):
    for each in ("task", "hw"):
        assert name(engine, starter(engine.exercise(each)), each) == STARTER


def test_a_task_that_is_not_begun_counts_only_if_nothing_else_is_wrong(engine):
    stub, broken = "def g(x):\n    raise NotImplementedError\n", "def f(x)\n    return x\n"
    assert name(engine, IDENTITY, "hw") == name(engine, IDENTITY + stub, "hw") == UNFINISHED
    for rest in ("", stub, DOUBLE_G):
        assert name(engine, broken + rest, "hw") == name(engine, broken)
    assert name(engine, "x = 1\n", "hw") not in (None, UNFINISHED)
    assert name(engine, b"\xff\xfe\x00", "hw") not in (None, UNFINISHED)


def test_a_misnamed_function_in_a_homework_is_not_a_task_left_out(engine):
    misnamed = ALIKE[0][0]
    assert name(engine, misnamed + DOUBLE_G, "hw") == name(engine, misnamed)
