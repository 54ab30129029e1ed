"""The reference runs as a solution does, and equal values are one case."""

import json
import pickle
from contextlib import closing

import pytest

from grader import Grader
from grader.course import Course, handout
from grader.sandbox.launchers import Sandbox
from grader.sandbox.session import Session
from tests.helpers import ROOT, cli, cli_in_new_process, load, unpassed

WORDS = "{function: f, checks: [{id: a, cases: [{args: [[ant, bee, cat, dog, eel, fox]]}]}]}"


@pytest.mark.parametrize("isolation", ["kernel", "process"])
def test_a_reference_that_iterates_over_a_set_passes_against_itself(make_course, isolation):
    source = "def f(words): return list(set(words))"
    arguments = ("check", "-", "--course", make_course(WORDS, source), "--isolation", isolation)
    assert cli_in_new_process(*arguments, stdin=source, env={"PYTHONHASHSEED": "7"}).returncode == 0


@pytest.mark.parametrize(
    ("hidden", "drawn"),
    [("[dog, dog]", "['dog'] * 2"), ("{dog: 1, b: 2}", "{'b': 2, 'dog': 1}")],
)
def test_a_hidden_case_is_never_shown_however_it_is_drawn(make_course, hidden, drawn):
    yaml = f"{{function: f, checks: [{{id: a, generator: g, cases: [{{args: [{hidden}]}}]}}]}}"
    course = make_course(yaml, checks=f"def g(rng, size): return ({drawn} if size < 5 else [],)")
    with Grader(course) as grader:
        report = grader.grade("task", "def f(x): return 0")
    assert unpassed(report) == {"a": "failed"}
    assert "dog" not in json.dumps(report.to_dict())


@pytest.mark.parametrize(
    ("hidden", "is_shown"),
    [
        ({"run": "f(['dog', -1])"}, False),
        ({"run": 'f( ["dog",\n -1] )  # a comment'}, False),
        ({"run": "words = ['dog', -1]\nf(words)"}, False),
        ({"run": "f(words)", "inputs": {"words": ["dog", -1]}}, False),
        ({"run": "f([a, -b])", "inputs": {"a": "dog", "b": 1}}, False),
        ({"run": "f(['dog', -1.0])"}, True),
        ({"run": "f(['dog', -1])[1]"}, True),
        ({"run": "f(words)", "inputs": {"words": ["dog", -1], "unused": 1}}, False),
    ],
)
def test_a_hidden_case_is_never_shown_however_it_is_spelt(make_course, hidden, is_shown):
    spec = {"function": "f", "checks": [{"id": "a", "generator": "g", "cases": [hidden]}]}
    checks = "def g(rng, size): return (['dog', -1] if size < 5 else [],)"
    with Grader(make_course(json.dumps(spec), checks=checks)) as grader:
        report = grader.grade("task", "def f(x): return [0, 0]")
    assert unpassed(report) == {"a": "failed"}
    assert ("dog" in json.dumps(report.to_dict())) == is_shown


@pytest.mark.parametrize(
    ("setup", "run", "is_shown"),
    [
        ("box = [k]", "f(word)", False),
        ("box = []\nbox.append(k)", "f(word)", False),
        ("box = [k]", "f(word), box", True),
        ("k = 0\nbox = [k]", "f(word), box", True),
        ("box = []\ntwice = 2 * k\nbox.append(twice)", "f(word), box", True),
        ("def get(): return k", "f(word), get()", True),
        ("import random\nrandom.seed(k)", "f(word)", True),
        ("f(k)", "f(word)", True),
        ("_ = f(k)", "f(word)", True),
        ("for i in range(k): f(i)", "f(word)", True),
        ("import heapq\nbox = []\nfor i in [k]: heapq.heappush(box, i)", "f(word), box", True),
        ("box = [[]]\nfor row in box: row.append(k)", "f(word), box", True),
        ("box = []\nother = box\nother.append(k)", "f(word), box", True),
        ("box = []\nother = box\nother += [k]", "f(word), box", True),
        ("box = [0]\nother = box\nother[0] = k", "f(word), box", True),
        ("box = []\ndef add(v): box.append(v)\nsize = add(k)", "f(word), box", True),
    ],
)
def test_an_input_makes_another_case_only_if_it_can_reach_a_step(make_course, setup, run, is_shown):
    hidden = {"inputs": {"word": "dog", "k": 1}}
    check = {"id": "a", "run": run, "generator": "g", "cases": [hidden]}
    yaml = json.dumps({"function": "f", "setup": setup, "checks": [check]})
    checks = "def g(rng, size): return {'word': 'dog' if size < 5 else '', 'k': 2}"
    with Grader(make_course(yaml, checks=checks)) as grader:
        report = grader.grade("task", "def f(x): return 0")
    assert unpassed(report) == {"a": "failed"}
    assert ("dog" in json.dumps(report.to_dict())) == is_shown


@pytest.mark.parametrize("setup", ["", "later = -n"])
@pytest.mark.parametrize(
    ("answer", "example"),
    [("0 if x == 1 else x", None), ("0", "n = 2"), ("0 if x == -1 else x", "n = 1")],
)
def test_an_example_is_never_cut_down_to_a_hidden_case(make_course, setup, answer, example):
    longer = "f(n)\nf(later)" if setup else "f(n)\nf(-n)"
    checks = [
        {"id": "edge", "run": "f(n)", "cases": [{"inputs": {"n": 1}}]},
        {"id": "both", "run": longer, "generator": "g"},
    ]
    yaml = json.dumps({"function": "f", "setup": setup, "checks": checks})
    draw = "def g(rng, size): return {'n': size if size < 5 else -1}"
    with Grader(make_course(yaml, checks=draw)) as grader:
        both = grader.grade("task", f"def f(x): return {answer}").checks[1]
    assert both.verdict == "failed"
    assert (both.example and both.example.call.splitlines()[0]) == example


def test_an_example_of_a_changed_input_is_not_cut_and_so_is_shown(make_course):
    longer = {"run": "f(xs)\nf([2])", "inputs": {"xs": [1]}}
    checks = [
        {"id": "a", "cases": [{"args": [[1]]}], "feedback_cases": [longer]},
        {"id": "kept", "rule": "inputs_unchanged"},
    ]
    with Grader(make_course(json.dumps({"function": "f", "checks": checks}))) as grader:
        answers, kept = grader.grade("task", "def f(x): return x.pop()").checks
    assert answers.example is None
    assert kept.example.call == "xs = [1]\nf(xs)\nf([2])"


@pytest.mark.parametrize(
    ("used", "unused"),
    [
        ("box = []\ntwice = 2 * n\nbox.append(twice)", "secret = []\nsecret.append(box)"),
        ("import heapq\nbox = []\nfor i in range(n):\n    heapq.heappush(box, i)", "secret = 7"),
        (
            "def fill(a, b):\n    a += [b]\nbox = []\n_ = fill(box, n)",
            "secret = []\nfill(secret, n)",
        ),
        ("import math\nbox = math.floor(n)", "secret = math.floor(7.5)"),
        ("import random\nrandom.seed(n)\nbox = random.random()", "s = [7]\nrandom.shuffle(s)"),
        ("for i in range(n):\n    items.append(i)\nbox = items", "secret = len(items)"),
        ("box = []\nfor i in [n]:\n    box.append(i)", "s = []\nfor i in [7]: s.append(i)"),
        ("box = []\nt = n\nbox.append(t)", "t = 7"),
        ("box = []\na = []\nb = [n]\nbox.append(a)\na.append(b)", ""),
        ("box = 0\nfor v in [n]:\n    box += v", "secret = []\nfor v in [7]: secret.append(v)"),
        ("box = [n]", "secret = [7]\nbig = box.copy() + secret"),
        ("part = []\nbox = [part]\npart.append(n)", ""),
        ("total = 0\nfor v in [n]:\n    total += v\n    box = total", ""),
        ("import random\nfor v in [n]:\n    random.seed(v)\nbox = random.random()", ""),
        ("def get():\n    return k\nk = n\nbox = get()", "items = [7]\nitems.append(7)"),
    ],
)
def test_an_example_has_the_setup_that_it_needs_and_no_more(make_course, used, unused):
    case = {"run": "f(box)", "inputs": {"n": 2, "items": []}, "public": True}
    spec = {"function": "f", "setup": f"{used}\n{unused}", "checks": [{"id": "a", "cases": [case]}]}
    with Grader(make_course(json.dumps(spec))) as grader:
        example = grader.grade("task", "def f(x): return 0").checks[0].example
    assert example.call == f"n = 2\nitems = []\n{used}\nf(box)"


def test_an_example_leaves_out_earlier_setup_that_shares_a_variable_name(make_course):
    used = "box = []\nt = 1\nfor i in [t]:\n    box.append(i)"
    setup = f"t = 7\nsecret = []\nfor i in [t]: secret.append(i)\n{used}"
    checks = [{"id": "a", "cases": [{"run": "f(box)", "public": True}]}]
    spec = {"function": "f", "setup": setup, "checks": checks}
    with Grader(make_course(json.dumps(spec))) as grader:
        example = grader.grade("task", "def f(x): return 0").checks[0].example
    assert example.call == f"{used}\nf(box)"


def test_examples_with_equal_values_and_other_answers_are_all_kept(make_course):
    runs = ["a = [1]; f(a, a)", "a = [1]; b = [1]; f(a, b)", "f([1], [1])"]
    check = {"id": "a", "cases": [{"args": [1, 2]}], "feedback_cases": [{"run": r} for r in runs]}
    yaml = json.dumps({"function": "f", "checks": [check]})
    exercise = load(make_course(yaml, "def f(a, b): return a is b"))
    assert sorted(case.answer for case in exercise.pool(exercise.checks[0])) == [False, True]


def test_open_observations_never_come_from_a_child_that_saw_a_hidden_case(make_course):
    yaml = "{function: f, checks: [{id: a, cases: [{args: [1]}, {args: [2], public: true}]}]}"
    source = "seen = []\ndef f(x):\n    seen.append(x)\n    return seen"
    with closing(Sandbox("kernel")) as sandbox:
        exercise = Course(make_course(yaml)).load("task", sandbox=sandbox)
        hidden, public = exercise.cases
        with Session(sandbox, exercise.environment, source) as session:
            with pytest.raises(ValueError, match="hidden"):
                session.run_public([hidden])
            assert [s.for_staff().last.value for _, s in session.run_hidden([hidden])] == [[1]]
            assert [seen.last.value for _, seen in session.run_public([public])] == [[2]]
    assert pickle.loads(public.pickled) == (2,)


def test_a_reference_may_use_what_a_solution_may_not(make_course):
    reference = """
        import pathlib
        def f(words):
            import csv
            return pathlib.Path(__file__).name
    """
    with Grader(make_course(WORDS, reference)) as grader:
        assert grader.grade("task", "def f(words): return 'task.py'").status == "passed"


def test_an_exercise_in_the_first_released_format_still_grades_as_it_did():
    course = ROOT / "tests/released/course"
    with Grader(course) as grader:
        report = grader.grade("task", (course / "submissions/task/no_lower_bound.py").read_text())
    released = json.loads((course / "report.json").read_text("utf-8"))

    def part(now, then):
        """Later releases may add fields."""
        if isinstance(then, dict):
            return {key: part(now[key], value) for key, value in then.items()}
        return list(map(part, now, then)) if isinstance(then, list) else now

    assert part(report.to_dict(), released) == released


def test_a_course_names_its_own_default(make_course):
    course = make_course(WORDS)
    (course / "cases/other").mkdir()
    (course / "cases/other/exercise.yaml").write_text(WORDS)
    assert Course(course).default() is None
    (course / "cases/course.yaml").write_text("default: other")
    assert Course(course).default() == "other"


def test_a_reference_sees_the_graders_folder_and_variables(make_course, tmp_path):
    (tmp_path / "data.txt").write_text("a")
    reference = "import os\ndef f(words): return open('data.txt').read() + os.environ['MORE']"
    arguments = ("check", "-", "--course", make_course(WORDS, reference))
    done = cli(*arguments, stdin="f = lambda x: 'ab'", env={"MORE": "b"}, cwd=tmp_path)
    assert done.returncode == 0


def test_setup_is_trimmed_in_the_graders_folder_too(make_course, tmp_path, monkeypatch):
    (tmp_path / "data.txt").write_text("a")
    monkeypatch.chdir(tmp_path)
    checks = [{"id": "a", "cases": [{"run": "f(word)", "public": True}]}]
    yaml = json.dumps({"function": "f", "setup": "word = 'b'\nother = 1", "checks": checks})
    reference = "START = open('data.txt').read()\ndef f(word): return START + word"
    (shown,) = handout.examples(Course(make_course(yaml, reference)).load("task"))
    assert (shown.call, shown.expected) == ("word = 'b'\nf(word)", "'ab'")


def test_an_example_says_whether_its_input_was_cut(make_course):
    inputs = f"!array {[0] * 401}", f"!array {[0] * 400}", "'[1, ...], dtype='"
    cases = ", ".join(f"{{args: [{each}], public: true}}" for each in inputs)
    yaml = f"{{function: f, modules: [numpy], checks: [{{id: a, cases: [{cases}]}}]}}"
    shown = handout.examples(Course(make_course(yaml, "def f(x): return 0")).load("task"))
    assert [each.is_cut for each in shown] == [True, False, False]
