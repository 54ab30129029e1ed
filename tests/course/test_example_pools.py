import json

import pytest

from grader import Grader
from grader.authoring.export import export
from grader.course import handout
from grader.engine import Engine
from tests.helpers import cli, load, slow

TOTAL = "def f(items): return sum(items)"
NOSY = "def f(items):\n    print(items)\n    return -1"
SHARED = "class Bag:\n    items = []\n    def add(self, x):\n        self.items.append(x)\n"
SHARED += "        return len(self.items)\n"


def task(setup, public, hidden):
    cases = [{"run": public, "public": True}, {"run": hidden}]
    return json.dumps({"function": "f", "setup": setup, "checks": [{"id": "a", "cases": cases}]})


def pasted(source, *pieces):
    """What plain Python gives for the last line."""
    *lines, last = "\n".join(filter(None, pieces)).splitlines()
    names = {}
    exec("\n".join([source, *lines]), names)
    return repr(eval(last, names))


@pytest.mark.parametrize(
    ("setup", "public", "hidden"),
    [
        slow("items = [1, 2, 30]; top = items.pop()", "f(items)", "f([top])"),
        ("items = [1, 2, 77201]; top = items.pop()", "f(items)", "f([top])"),
        slow("items = [1]\nsame = items\nsame.append(2)\nhid = [77201]", "f(items)", "f(hid)"),
        slow("a = [1]\na.append(77201)\ntop = a.pop()", "f(a)", "f([top])"),
        slow("data = {'pub': [1]}; data['hid'] = [77201]", "f(data['pub'])", "f(data['hid'])"),
        ("data = {'pub': [1], 'hid': [77201]}", "f(data['pub'])", "f(data['hid'])"),
        slow("data = {'pub': [1], 'hid': [77201]}", "f(data['pub'])", "f(data['hid'] * 2)"),
        slow("data = [[77201], [1]]", "f(data[1])", "f(data[0])"),
        slow("pub, hid = [1], [77201]", "f(pub)", "f(hid)"),
        slow("d = {}\nfor k, v in [('a', 1), ('b', 77201)]: d[k] = [v]", "f(d['a'])", "f(d['b'])"),
        slow("pub = [\n  1,  # not 77201\n]", "f(pub)", "f([77201])"),
        slow("def make(n): return [1] if n else [77201]", "f(make(1))", "f(make(0))"),
        slow("data = [1, 2, 77201]", "f(data[:2])", "f(data)"),
        ("_ = f([77201])\npub = [1]", "f(pub)", "f([2])"),
        slow("import random\nrandom.seed(0)\npub = [random.random()]", "f(pub)", "f([2])"),
        slow("pub = []\nwhile not pub: pub = [5]\nhid = [77201]", "f(pub)", "f(pub + hid)"),
    ],
)
def test_an_example_reproduces_and_has_no_hidden_data(make_course, tmp_path, setup, public, hidden):
    course = make_course(task(setup, public, hidden), TOTAL)
    (shown,) = handout.examples(load(course))
    assert pasted(TOTAL, shown.call) == shown.expected
    with Engine(course) as engine:
        report = engine.grade("task", NOSY)
        example = report.checks[0].example
        assert (example.call, example.expected) == (shown.call, shown.expected)
        trace = engine.trace("task", NOSY, example)
        assert trace.steps[-1].returned == "-1"
        export(engine, tmp_path / "out", ["task"])
    files = [path.read_text() for path in (tmp_path / "out/cases/task").iterdir()]
    assert "772" not in repr([shown, report.checks, trace, files])
    assert handout.examples(load(tmp_path / "out")) == [shown]
    with Grader(tmp_path / "out") as grader:
        assert grader.grade("task", TOTAL).status == "passed"


@pytest.mark.parametrize(
    "setup",
    [
        "items = [5, 1]\nitems.append(3)",
        slow(f"items = {[*range(1, 3000)]}"),
        "def upto(n):\n    return [] if n < 1 else [n, *upto(n - 1)]\nitems = upto(3)",
    ],
)
def test_what_a_public_case_hands_over_is_shown_whole(make_course, setup):
    yaml = task(setup, "f(items)", "f(items[2:])")
    (shown,) = handout.examples(load(make_course(yaml, "def f(x): return min(x)")))
    assert shown.call == f"{setup}\nf(items)"


@pytest.mark.parametrize(
    "setup",
    [
        "import random\nrandom.seed(5)\nhid, pub = [[random.random()] for _ in 'ab']",
        slow("text = 'abc secret'\npub, hid = text.split()"),
        slow("d = [[n, n] for n in range(772)]\npub, hid = d[1], d[-1]"),
    ],
)
def test_setup_that_is_not_safe_gives_no_example_and_no_export(make_course, tmp_path, setup):
    course = make_course(task(setup, "f(pub)", "f(hid)"), "def f(x): return x[0]")
    assert handout.examples(load(course)) == []
    with Grader(course) as grader:
        check = grader.grade("task", NOSY).checks[0]
    assert (check.example, "fails on a public case" in check.message) == (None, True)
    assert "this public case has no example" in cli("verify", "--course", course).stdout
    done = cli("export", tmp_path / "out", "--course", course)
    assert (done.returncode, "gives away a hidden case's data" in done.stderr) == (2, True)


def test_an_input_that_the_setup_rebinds_is_shown_again(make_course):
    case = {"run": "f([k, *box])", "inputs": {"k": 1}, "public": True}
    spec = {"function": "f", "setup": "k = 5\nbox = [k]", "checks": [{"id": "a", "cases": [case]}]}
    (shown,) = handout.examples(load(make_course(json.dumps(spec), TOTAL)))
    assert pasted(TOTAL, shown.call) == shown.expected == "6"


def test_a_call_is_shown_with_the_setup_that_prepares_the_solution(make_course):
    source = "base = [0]\ndef f(x): return x + base[0]\ndef shift(n): base[0] = n"
    checks = [{"id": "a", "cases": [{"args": [1], "public": True}]}]
    spec = {"function": "f", "names": ["shift"], "setup": "shift(2)\nx = 7", "checks": checks}
    (shown,) = handout.examples(load(make_course(json.dumps(spec), source)))
    assert shown.steps == (("shift(2)", ""), ("f(1)", "3"))


@pytest.mark.parametrize("apart", [True, False])
def test_an_answer_that_an_earlier_case_has_spoilt_is_shown_after_it(make_course, apart):
    cases = [{"run": f"Bag().add({n})", "public": True} for n in (1, 2)]
    checks = [{"id": "a", "cases": cases[:1]}, {"id": "b", "cases": cases[1:]}]
    spec = {"names": ["Bag"], "checks": checks if apart else [{"id": "a", "cases": cases}]}
    reference = SHARED + "    def __init__(self): self.items = []"
    with Grader(make_course(json.dumps(spec), reference)) as grader:
        example = grader.grade("task", SHARED).checks[-1].example
    assert pasted(SHARED, example.after, example.call) == example.actual == "2"


def test_an_answer_that_only_several_cases_spoil_has_no_example(make_course):
    cases = [{"args": [n], "public": True} for n in (1, 2, 3)]
    source = "seen = []\ndef f(x):\n    seen.append(x)\n    return x if len(seen) < 3 else 0"
    yaml = json.dumps({"function": "f", "checks": [{"id": "a", "cases": cases}]})
    with Grader(make_course(yaml)) as grader:
        check = grader.grade("task", source).checks[0]
    assert ("keeps state" in check.message, check.example) == (True, None)


def test_an_expected_answer_that_is_owed_to_an_earlier_case_is_not_shown(make_course):
    cases = [{"run": f"f(Bag(), {n})", "public": True} for n in (1, 2)]
    checks = [{"id": f"c{at}", "cases": [case]} for at, case in enumerate(cases)]
    yaml = json.dumps({"function": "f", "given": SHARED, "checks": checks})
    course = make_course(yaml, "def f(bag, x): return bag.add(x)")
    assert [each.expected for each in handout.examples(load(course))] == ["1"]
    with Grader(course) as grader:
        first, second = grader.grade("task", "def f(bag, x): return 0").checks
    assert (first.example.expected, second.example) == ("1", None)


@pytest.mark.slow
def test_a_slow_solution_still_gets_an_example(make_course):
    checks = [{"id": "a", "cases": [{"args": [50]}], "generator": "g", "count": 1}]
    course = make_course(
        json.dumps({"function": "f", "checks": checks}), checks="def g(rng, size): return [size]"
    )
    burn = "import time\ndef burn(s):\n    end = time.thread_time() + s\n"
    burn += "    while time.thread_time() < end: pass\n"
    with Grader(course) as grader:
        for start in ("def f(x): return burn(0.22) or", "burn(0.6)\ndef f(x): return"):
            example = grader.grade("task", f"{burn}{start} min(x, 1)").checks[0].example
            assert (example.call, example.actual) == ("f(2)", "1")


@pytest.mark.parametrize(
    ("setup", "public", "hidden"),
    [
        ("d = {'pub': [1]}; d['hid'] = [77201]", "f(d, 'pub')", "f(d, 'hid')"),
        ("d = {'pub': [1], 'hid': [77201]}", "f(d, 'pub')", "f(d, 'hid')"),
        ("d = [[1], [77201]]", "f(d, 0)", "f(d, 1)"),
    ],
)
def test_a_shared_table_is_shown_without_a_hidden_cases_entry(make_course, setup, public, hidden):
    source = "def f(table, key): return table[key]"
    (shown,) = handout.examples(load(make_course(task(setup, public, hidden), source)))
    assert (pasted(source, shown.call), "772" in shown.call) == (shown.expected, False)


LOOK_UP = "def f(table, key): return dict(table)[key] * 2"
FIND = "def f(items, item): return items.index(item)"


@pytest.mark.parametrize(
    ("source", "table", "keys", "shown"),
    [
        (FIND, ["apple", "cherry", "damson"], ("damson", "cherry"), None),
        (FIND, ["apple", "cherry", "damson"], ("apple", "damson"), ["apple", "cherry"]),
        (LOOK_UP, {"alice": 1, "robert": 77201}, ("alice", "robert"), {"alice": 1}),
        slow(LOOK_UP, {"a": 1, "b": 2, "c": 3}, "ab", {"a": 1, "c": 3}),
        slow(LOOK_UP, {1: "x", 2: "y"}, (2, 1), {2: "y"}),
        (LOOK_UP, [("b", 2), ("a", 1)], "ab", [("a", 1)]),
        slow(
            LOOK_UP, {"paris": ["london"], "london": ["rome"], "rome": []}, ("rome", "london"), None
        ),
        ("def f(rows, at): return rows[0][at]", [[5, 6, 2], [7, 8, 9]], (0, 2), None),
        slow(FIND, [*range(3000)], (0, 2999), [*range(2999)]),
    ],
)
def test_a_table_loses_only_whole_entries(make_course, source, table, keys, shown):
    public, hidden = (f"f(t, {key!r})" for key in keys)
    course = make_course(task(f"t = {table}", public, hidden), source)
    (example,) = handout.examples(load(course))
    assert example.call == f"t = {shown or table}\n{public}"


def test_a_public_case_that_fails_only_with_hidden_data_is_not_called_hidden(make_course):
    yaml = task("xs = ['apple', 'banana', 'cherry']", "f(xs, 'apple')", "f(xs, 'cherry')")
    with Grader(make_course(yaml, "def f(x, k): return k in x")) as grader:
        check = grader.grade("task", "def f(x, k): return k in x[len(x) // 3 :]").checks[0]
    assert (check.example, "fails on a public case" in check.message) == (None, True)


def test_a_shared_object_is_shown_with_all_that_was_put_into_it(make_course):
    source = (
        "class f(list):\n    def push(self, x): self.append(x)\n    def top(self): return self[-1]"
    )
    setup = "s = f()\ns.push(1)\ns.push(2)"
    yaml = task(setup, "s.top()", "s.pop(); s.top()")
    (shown,) = handout.examples(load(make_course(yaml, source)))
    assert shown.call == f"{setup}\ns.top()"


@pytest.mark.slow
def test_a_search_that_runs_out_of_its_own_time_blames_no_call(make_course):
    checks = [
        {"id": f"c{n}", "cases": [{"args": [50 + n]}], "feedback_cases": [{"args": [2 + n]}]}
        for n in range(12)
    ]
    slow_to_load = "import time\nend = time.thread_time() + 0.7\n"
    slow_to_load += "while time.thread_time() < end: pass\ndef f(x): return 1"
    with Grader(make_course(json.dumps({"function": "f", "checks": checks}))) as grader:
        report = grader.grade("task", slow_to_load)
    assert {check.example.actual for check in report.checks if check.example} == {"1"}


LARGE = "table = [0] * 20_000_000\ndef helper(): pass\n"  # over half of the memory limit
PATIENT = "limits: {call_seconds: 10}"


@pytest.mark.slow
def test_a_large_module_is_not_held_twice_when_an_example_loads_it_again(make_course):
    checks = "[{id: a, cases: [{args: [1], public: true}, {args: [2], public: true}]}]"
    with Grader(make_course(f"function: f\n{PATIENT}\nchecks: {checks}")) as grader:
        (check,) = grader.grade("task", f"{LARGE}def f(x): return 1").checks
    assert (check.verdict, check.example.actual) == ("failed", "1")


def test_a_program_has_all_its_memory_in_each_case(make_course):
    checks = "[{id: a, cases: [{stdin: a}, {stdin: b}]}]"
    with Grader(make_course(f"{PATIENT}\nchecks: {checks}", "print(input())")) as grader:
        assert grader.grade("task", f"{LARGE}print(input())").status == "passed"
