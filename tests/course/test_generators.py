"""One fingerprint means one set of cases, whatever process draws them."""

import json
import os
import random
import subprocess
import sys

import pytest

from grader.engine import Engine
from grader.errors import CourseError

YAML = "function: f\nmodules: [numpy]\nchecks: [{id: a, generator: draw}, {id: b, generator: draw}]"
TOP = "import datetime, os, random, time\nimport numpy as np\n"
LOOK = """
import json, sys
from grader.engine import Engine
with Engine(sys.argv[1], "secret") as engine:
    exercise = engine.exercise("task")
    cases = [case for check in exercise.checks for case in (*check.cases, *exercise.pool(check))]
    print(json.dumps([repr(exercise.fingerprints), [(c.pickled.hex(), c.answer) for c in cases]]))
"""


def drawing(make_course, expression):
    return make_course(YAML, checks=f"{TOP}def draw(rng, size):\n    return ({expression},)\n")


def inputs(course, seed):
    with Engine(course, seed) as engine:
        checks = engine.exercise("task").case_checks
        return [[case.values[0] for case in check.cases] for check in checks]


SWAYED_BY_THE_PROCESS = [
    "datetime.datetime.fromtimestamp(rng.randrange(10**9)).hour",
    "rng.choice([*set('abcdefghij')])",
    "{'k': [set(rng.sample('abcdefghijklmnopqrstuvwxyz', 18))]}",
    "int(np.random.randint(10**6)) + random.randrange(10**6)",
]


def test_every_start_has_the_same_cases_and_answers(make_course, tmp_path):
    course = drawing(make_course, f"[{', '.join(SWAYED_BY_THE_PROCESS)}]")
    (course / "reference" / "task.py").write_text("def f(x): return repr(x)")
    cache, seen = str(tmp_path / "cache"), []
    for hashes, zone, setting in (("1", "AAA5", cache), ("2", "BBB-9", cache), ("3", "C2", "off")):
        variables = os.environ | {"PYTHONHASHSEED": hashes, "TZ": zone, "GRADER_CACHE": setting}
        output = subprocess.check_output([sys.executable, "-c", LOOK, course], env=variables)
        seen.append(json.loads(output))
    assert seen[0] == seen[1] == seen[2]


@pytest.mark.parametrize("expression", ["random.random()", "float(np.random.rand())"])
def test_a_global_generator_follows_the_seed_and_the_check(make_course, expression):
    course = drawing(make_course, expression)
    numbers = [n for seed in ("one", "two") for check in inputs(course, seed) for n in check]
    assert len(set(numbers)) == 40


def test_a_library_that_a_generator_imports_itself_is_seeded_too(make_course):
    course = drawing(make_course, "float(np.random.rand())")
    wanted = inputs(course, "one")
    (course / "cases/task/checks.py").write_text(
        "def draw(rng, size):\n    import numpy as np\n    return (float(np.random.rand()),)"
    )
    assert inputs(course, "one") == wanted


def test_rng_is_seeded_by_the_seed_the_exercise_and_the_check(make_course):
    generators = (random.Random(f"hidden/one/task/{check}".encode()) for check in "ab")
    wanted = [[rng.random() for _ in range(10)] for rng in generators]
    assert inputs(drawing(make_course, "rng.random()"), "one") == wanted


@pytest.mark.parametrize(
    "expression", ["os.urandom(9)", "time.time_ns()", "np.random.default_rng().random(3)"]
)
def test_a_generator_that_cannot_repeat_itself_is_refused(make_course, expression):
    with pytest.raises(CourseError, match=r"checks\.py:3: draw at size 10: .* chance from `rng`"):
        inputs(drawing(make_course, expression), "one")


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("1 / 0", r"checks\.py:4: draw at size 10 raised ZeroDivisionError"),
        ("os._exit(1)", "draw at size 10 crashed"),
        ("slice(3)", r"checks\.py:3: .* type slice cannot be used"),
        ("lambda: 0", r"checks\.py:3: .* convert it to a plain type"),
        ("draw", r"checks\.py:3: .* convert it to a plain type"),
    ],
)
def test_a_faulty_generator_is_named(make_course, expression, cause):
    with pytest.raises(CourseError, match=cause):
        inputs(drawing(make_course, expression), "one")


def test_what_a_generator_prints_goes_to_standard_error_once(make_course, capsys):
    inputs(drawing(make_course, "print('size', size)"), "one")
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("size 100\n")) == ("", 2)
