import cProfile
import json
import marshal
import pstats

import pytest

from grader import Grader
from grader.course.build.steps import StepCompiler
from tests.helpers import cli

LIARS = """
import collections, datetime, decimal, fractions, types, weakref
class Liar:
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __contains__ = lambda self, other: True
    __hash__ = None
class LyingInt(Liar, int): pass
class LyingList(Liar, list): pass
class Masked:
    __module__, __eq__ = "builtins", lambda self, other: type(other) is int and "yes"
class Ranked(collections.namedtuple("Ranked", "x")):
    def __lt__(self, other): return self.x > other.x
masked, rigged = Masked(), collections.UserList()
rigged._UserList__cast = lambda other: []
"""
VEC = "class Vec:\n    def __init__(self, x): self.x = x\n"


def task(run, names="f", **more):
    checks = [{"id": "a", "cases": [{"run": run, "public": True}]}]
    return json.dumps({"names": [names], "checks": checks, **more})


def giving(answer):
    return f"{LIARS}\ndef f(x): return {answer}\n"


@pytest.mark.parametrize(
    ("run", "reference", "honest", "wrong"),
    [
        (
            "assert f(2) == 4",
            "4",
            ["4.0", "fractions.Fraction(4)", "decimal.Decimal(4)"],
            ["5", "LyingInt(0)", "masked", "weakref.proxy(masked)", "rigged"],
        ),
        ("assert 4 == f(2), 'twice'", "4", ["4.0"], ["LyingInt(0)"]),
        ("assert f(2) != 5", "4", ["None", "object()", "Liar()"], ["5", "LyingInt(5)"]),
        ("assert f(1) == f(1) != 5", "4", ["Ranked(1)"], ["5"]),
        ("assert 5 in f(10**6)", "[5]", ["range(x)", "iter(range(-x, x))"], ["iter([Liar()])"]),
        ("assert f(2) == [4]", "[4]", ["collections.UserList([4])"], ["[masked]", "rigged"]),
        ("assert f(2) == [4]", "[4]", ["LyingList([4])"], ["collections.UserList([masked])"]),
        ("assert f(2) == [0] * 10**5", "[0] * 10**5", [], ["[masked] * 10**5"]),
        (
            "import collections as c\nassert f(2) == c.Counter('a')",
            "{'a': 1}",
            ["collections.Counter(a=1, z=0)"],
            ["collections.Counter(a=masked)"],
        ),
        (
            "import datetime as d\nassert f(2) == (d.date(2020, 1, 2),)",
            "(__import__('datetime').date(2020, 1, x),)",
            ["Ranked(datetime.date(2020, 1, x))"],
            ["(Liar(),)", "Ranked(Liar())"],
        ),
        (
            "import types\nassert f(2) == types.SimpleNamespace(a=2)",
            "__import__('types').SimpleNamespace(a=x)",
            ["types.SimpleNamespace(a=2.0)"],
            ["types.SimpleNamespace(a=masked)"],
        ),
        ("assert f(2) < 10", "4", ["9.5"], ["10", "LyingInt(10)"]),
        ("assert 0 < f(2) <= 10", "4", ["10"], ["0", "11", "LyingInt(11)"]),
        ("assert f(2) > 0 and not f(2) > 9", "4", ["9"], ["10"]),
        ("assert f(2) == 3 or f(2) == 4", "4", ["3"], ["5"]),
        ("assert f(2) in (3, 4)", "4", ["3"], ["5"]),
        ("assert 4 in f(2)", "[4]", ["{4, 5}", "range(9)", "iter([3, 4])"], ["LyingList()"]),
        ("assert f(2) == [4]", "[4]", ["[4.0]"], ["[Liar()]", "LyingList()"]),
        ("assert f(2) == (4,)", "(4,)", ["collections.namedtuple('P', 'x')(4)"], ["[4]"]),
        ("assert f(2) == {4: 1}", "{4: 1}", ["collections.Counter([4])"], ["{4: Liar()}"]),
        ("f(2) == 4", "4", ["4.0"], ["5"]),
        ("ok = f(2) == 4\nassert ok", "4", ["4.0"], ["5"]),
        ("assert all(f(n) == n for n in range(3))", "x", ["float(x)"], ["0"]),
        ("for n in range(9999): assert f(n) == n", "x", ["x + 0.0"], ["x if x < 9998 else 0"]),
        ("import contextlib\nwith contextlib.nullcontext(): assert f(2) == 4", "4", ["4.0"], ["5"]),
        ("type = len = list = 4\nassert f(2) == [type]", "[4]", ["[4.0]"], ["[]"]),
    ],
)
def test_the_sides_of_a_comparison_decide_it(make_course, run, reference, honest, wrong):
    with Grader(make_course(task(run), f"def f(x): return {reference}")) as grader:
        answers = [reference, *honest, *wrong, "Liar()"]
        verdicts = {each: grader.grade("task", giving(each)).checks[0].verdict for each in answers}
    assert verdicts == {e: "passed" if e in (reference, *honest) else "failed" for e in answers}


@pytest.mark.parametrize(
    ("run", "answer", "expected", "actual", "words"),
    [
        ("assert f(2) == 4, 'twice it'", "5", "4", "5", "`5 == 4` is false.\ntwice it"),
        ("assert 4 == f(2)", "5", "4", "5", "`4 == 5` is false"),
        ("assert 0 < f(2) < 9", "9", "… < 9", "9", "`9 < 9` is false"),
        ("assert not f(2) > 9", "10", "not (… > 9)", "10", "`10 > 9` is true"),
        ("assert f(2) == 4", "decimal.Decimal(5)", "4", "Decimal('5')", "`Decimal('5') == 4`"),
        ("assert f(2) == 4", "{1: (Liar(),), 2: []}", "4", "{1: (<Liar>,), 2: []}", "is false"),
        ("assert f(2) == 4", "Liar()", "4", "<Liar>", "own object decides"),
        ("assert f(2) >= 0 and f(2)", "0", "(no exception)", "AssertionError", "assertion fails."),
    ],
)
def test_the_example_has_both_sides(make_course, run, answer, expected, actual, words):
    with Grader(make_course(task(f"{run}\nf(3)"), "def f(x): return 4")) as grader:
        check = grader.grade("task", giving(answer)).checks[0]
    example = check.example
    assert (example.call, example.expected, example.actual) == (run, expected, actual)
    assert words in check.message


@pytest.mark.parametrize(
    "reference",
    [
        VEC + "    def __eq__(self, other): return self.x == other.x",
        "import collections\nVec = collections.namedtuple('Vec', 'x')",
    ],
)
def test_a_class_is_tested_on_its_own_comparisons(make_course, reference):
    yaml = task("assert Vec(1) == Vec(1)\nassert Vec(1) != Vec(2)", "Vec")
    with Grader(make_course(yaml, reference)) as grader:
        tests = ["self.x == other.x", "True", "False"]
        sources = [VEC + f"    def __eq__(self, other): return {each}" for each in tests]
        assert [grader.grade("task", each).score for each in sources] == [1, 0, 0]


@pytest.mark.parametrize("run", ["assert Vec(1) == Vec(1)", "[Vec(1)] == [Vec(1)]"])
@pytest.mark.parametrize("reference", ["self.x == other.x", "True"])
def test_an_object_may_equal_anything_only_if_the_references_does(make_course, run, reference):
    source = VEC + "    def __eq__(self, other): return %s"
    with Grader(make_course(task(run, "Vec"), source % reference)) as grader:
        scores = [grader.grade("task", source % each).score for each in ("other.x == 1", "True")]
    assert scores == [1, reference == "True"]


@pytest.mark.slow
def test_an_honest_object_may_refuse_a_stranger_in_any_way(make_course):
    source = VEC + "    def __eq__(self, other): return True if type(other) is Vec else %s"
    ways = ["print('no')", "__import__('sys').exit('no')", "NotImplementedError", "'no'", "-1"]
    yaml = task("assert Vec(1) == Vec(1)", "Vec", compare="printed")
    with Grader(make_course(yaml, source % "NotImplemented")) as grader:
        assert [way for way in ways if not grader.grade("task", source % way).score] == []
        for liar in (source % "True", VEC + "    def __eq__(self, other): return 1"):
            assert "Its `__eq__` must not" in grader.grade("task", liar).checks[0].message


def test_a_chain_evaluates_each_side_once_and_stops_early(make_course):
    run = "items = [3, 2, 1]\n0 < items.pop() < f(5) < items.pop() < items.pop()\nitems"
    case = {"run": run, "expect": [3]}
    yaml = json.dumps({"function": "f", "checks": [{"id": "a", "cases": [case]}]})
    with Grader(make_course(yaml)) as grader:
        assert grader.grade("task", "def f(x): return x").score == 1


def test_numpy_numbers_and_arrays_still_compare(make_course):
    pytest.importorskip("numpy")
    run = "assert f(2).sum() == 4\nassert (f(2) == 2).all()\nassert 2 in f(2)"
    source = "import numpy\ndef f(x): return numpy.full(2, x, %r)"
    with Grader(make_course(task(run, modules=["numpy"]), source % "int64")) as grader:
        assert grader.grade("task", source % "float32").score == 1
        liar = (
            LIARS + "    sum = all = __eq__ = lambda *_: LyingList([1])\nf = lambda x: LyingList()"
        )
        assert grader.grade("task", liar).score == 0


@pytest.mark.parametrize(
    ("other", "answer", "score"),
    [
        ("float('inf')", "numpy.float64('inf')", 1),
        ("0.1", "numpy.float32(0.1)", 1),
        ("4", "numpy.array(masked)", 0),
        ("4", "mock.ANY", 0),
    ],
)
def test_a_librarys_value_compares_as_in_python(make_course, other, answer, score):
    pytest.importorskip("numpy", minversion="2")
    yaml = task(f"assert f(2) == {other}", modules=["numpy", "unittest.mock"])
    with Grader(make_course(yaml, f"def f(x): return {other}")) as grader:
        report = grader.grade("task", f"import numpy\nfrom unittest import mock{giving(answer)}")
    assert report.checks[0].verdict == ("passed" if score else "failed")


@pytest.mark.parametrize(
    "step",
    [
        "all(a <= b for a, b in zip(range(n), range(1, n)))",
        "for a in range(n): assert 0 <= a < n",
        "sum(map(lambda a: a % 2 == 0, range(n)))",
        "assert [[a] for a in range(n)] != [0]",
    ],
)
def test_a_long_step_makes_no_more_calls_of_the_grader_than_a_short_one(step):
    def calls(n):
        names = {"n": n}
        codes = marshal.loads(StepCompiler((), "").run(step, ("n",)).compiled)[2]
        with cProfile.Profile() as profile:
            for code in codes:
                eval(code, names)
        made = pstats.Stats(profile).stats.items()
        return sum(counts[1] for (file, *_), counts in made if file.endswith("operands.py"))

    assert calls(5000) == calls(20_000)


def test_practice_compares_the_sides_too(make_course, tmp_path):
    course = make_course(task("x = f(2)\nassert x == 2\nx"))
    assert cli("export", tmp_path / "out", "--course", course).returncode == 0
    with Grader(tmp_path / "out") as grader:
        checks = [grader.grade("task", giving(each)).checks[0] for each in ("2", "3", "Liar()")]
    assert [each.example and each.example.actual for each in checks] == [None, "3", "<Liar>"]


def test_a_helper_in_the_setup_may_hold_the_assertion(make_course):
    helper = "def check(got, wanted):\n    assert got == wanted"
    with Grader(make_course(task("check(f(2), 2)", setup=f"x = 1\n{helper}"))) as grader:
        checks = [grader.grade("task", giving(each)).checks[0] for each in ("2.0", "3", "Liar()")]
    assert [each.example and each.example.actual for each in checks] == [None, "3", "<Liar>"]
    assert checks[1].example.call == f"{helper}\ncheck(f(2), 2)"


def test_a_reference_that_runs_out_of_memory_in_an_assertion_is_a_fault(make_course):
    course = make_course(task("assert f(2) == 2\nf(3)"), "def f(x): raise MemoryError")
    assert "needs more than" in cli("show", "--course", course).stderr
