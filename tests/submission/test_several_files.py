"""Of several files, the one that defines the names is graded, and may import the others."""

import pytest

from grader.engine import Engine
from grader.render import text
from grader.submission.layout import files_of
from grader.submission.source import read_source
from tests.helpers import check_of, slow, unpassed, write_files
from tests.submission.test_notebooks import notebook

CASES = "cases: [{args: [2], public: true}, {args: [3]}]"
SQUARE = f"function: f\nlimits: {{call_seconds: 0.1}}\nchecks:\n- {{id: a, {CASES}}}\n"
RULE = "- {id: s, rule: source, forbid: [loops, recursion, math.pow, sum]}"
RIGHT = "def f(x):\n    return x * x\n"
WRONG = "def f(x):\n    return 0\n"
G = "def g(x):\n    return x * x\n"
CALLS_G = "def f(x):\n    return g(x)\n"
USES_H = "import h\ndef f(x):\n    return h.g(x)\n"
LOOPS = "def g(x):\n    n = 0\n    for _ in range(x):\n        n += x\n    return n\n"
TOOLS = """
import csv
calls = []
def g(x):
    if x < 0:
        raise ValueError("negative")
    calls.append(x)
    return eval("x * x")
"""
COURSE = {
    "cases/square/exercise.yaml": SQUARE,
    "reference/square.py": RIGHT,
    "cases/ruled/exercise.yaml": SQUARE + RULE,
    "reference/ruled.py": RIGHT,
    "cases/double/exercise.yaml": "checks: [{id: a, cases: [{stdin: '3', public: true}]}]",
    "reference/double.py": "print(2 * int(input()))",
    "cases/pair/exercise.yaml": "names: [f, Bad]\n"
    "checks: [{id: a, cases: [{run: 'f(-1)', raises: Bad}]}]",
    "reference/pair.py": "class Bad(Exception): pass\ndef f(x): raise Bad",
    "cases/plus/exercise.yaml": f"function: k\ngiven: |\n  def f(x): return x * x\n"
    f"checks: [{{id: a, {CASES}}}]",
    "reference/plus.py": "def k(x): return f(x) + 1",
    "cases/hw/homework.yaml": "exercises: {square: 1, plus: 1}",
    "cases/helped/exercise.yaml": """
function: f
files: [tools.py]
given: from tools import calls
setup: import tools
checks:
- {id: a, cases: [{args: [2], public: true}, {args: [-1], raises: ValueError}]}
- {id: b, cases: [{run: "f(4)\\ntools.calls[-1]"}]}
- {id: s, rule: source, forbid: [tools.banned]}
""",
    "cases/helped/tools.py": TOOLS + "def banned(x): return g(x)",
    "reference/helped.py": "from tools import g\n" + CALLS_G,
}


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    with Engine(write_files(tmp_path_factory.mktemp("course"), COURSE)) as engine:
        yield engine


def assert_passes(report):
    assert (report.problem, unpassed(report)) == (None, {}), text.render(report)


RIGHT_HAND_INS = {
    "import": {"a.py": USES_H, "h.py": G},
    "star": {"a.py": "from h import *\n" + CALLS_G, "h.py": G},
    "inside a function": {"a.py": "def f(x):\n    from h import g\n    return g(x)", "h.py": G},
    "re-export": {"a.py": "from h import f\n1 / 0", "h.py": RIGHT},
    "renamed": {"a.py": "from h import g as f", "h.py": G, "demo.py": "from a import f\n1 / 0"},
    "wrapper": {"a.py": "import h\ndef f(x): return h.f(x) + x * x", "h.py": WRONG},
    "wrapping call": {
        "a.py": "import h\ndef fixed(k): return lambda x: k(x) + x * x\nf = fixed(h.f)",
        "h.py": WRONG,
    },
    "wrapping lambda": {"a.py": "import h\nf = lambda x: h.f(x) + x * x", "h.py": WRONG},
    "demo's answer": {"a.py": RIGHT, "demo.py": "import a\nf = round(a.f(2))"},
    "demo's alias": {"a.py": RIGHT, "demo.py": "import a\nf = a.f\n1 / 0"},
    "copies": {"a/a.py": USES_H, "a/h.py": G, "b/a.py": USES_H, "b/h.py": G},
    "export": {"a.ipynb": notebook("!ls", RIGHT), "a.py": f"# In[1]:\n{RIGHT}"},
    "stale": {
        "a.ipynb": notebook(f"%%writefile h.py\n{RIGHT}", "from h import f"),
        "h.py": WRONG,
    },
    "named as its package": {"f/f.py": "from f.h import g\n" + CALLS_G, "f/h.py": G},
    "decomposed name": {"a.py": "from мой import g\n" + CALLS_G, "мои\u0306.py": G},
    "helper with cells": {
        "a.py": USES_H,
        "h.py": f"# %%\n{G}# %%\nimport matplotlib.pyplot as plt\nplt.plot([1])",
    },
    "stray file": {"a.py": "import random\nrandom.seed(0)\n" + RIGHT, "random.py": "1 / 0"},
    "edited markers": f"\n# [grader file] h.py \n{G}# [grader file] a.py\n{USES_H}",
    "named re-export": {"solution.py": "from b import f", "a.py": WRONG, "b.py": RIGHT},
    "starter left": {"f.py": "def f(x):\n    pass", "mine.py": RIGHT},
    "tests": {"a.py": RIGHT, "test_a.py": "import a, pytest\n" + WRONG, "tests/b.py": WRONG},
    "demo's variable": {"a.py": RIGHT, "demo.py": "import a\nwith open('x') as f: 1 / 0"},
    "broken strangers": {"a.py": RIGHT, "b.py": "def (", "c.py": b"\xff", "d.ipynb": "{"},
    "broken, never imported": {"a.py": RIGHT + "def show():\n    import b", "b.py": "def ("},
    "only a demo's": {
        "a.py": f"import plots\n{RIGHT}if __name__ == '__main__': plots.show()",
        "plots.py": "import matplotlib.pyplot as plt\nplt.ion()",
    },
    "imported for its effect": {
        "a.py": "import fill\nfrom h import T\ndef f(x): return T[x]",
        "fill.py": "import h\nfrom h import put\n@put\ndef g(x): return x * x",
        "h.py": "T = []\ndef put(g): T.extend(map(g, range(4)))",
    },
    "package": {
        "a.py": "from lib import g\n" + CALLS_G,
        "lib/__init__.py": "from .g import g",
        "lib/g.py": "from . import two\nfrom ..h import *\nassert two.N == 2",
        "lib/two.py": "N = 2",
        "h.py": G,
    },
    "no __init__": {"a.py": "import x.y.h\ndef f(n): return x.y.h.g(n)", "x/y/h.py": G},
    "__all__": {
        "a.py": "from lib import *\ndef f(x): return h.g(x)",
        "lib/__init__.py": "__all__ = ['h']",
        "lib/h.py": G,
    },
    "inside a package": {
        "lib/__init__.py": "from .a import f",
        "lib/a.py": "from lib.h import g\n" + CALLS_G,
        "lib/h.py": G,
    },
    "in a folder": {"src/a.py": USES_H, "src/h.py": G, "h.py": "1 / 0"},
    "sys.path": {"a.py": "import sys\nsys.path.append('lib')\n" + USES_H, "lib/h.py": G},
    "circular": {"a.py": "N = 2\n" + USES_H, "h.py": "import a\ndef g(x): return x**a.N"},
    "main guard": {"a.py": USES_H, "h.py": G + "if __name__ == '__main__':\n    g = None"},
    "helper's tests": {
        "a.py": "from h import g, show\n" + CALLS_G,
        "h.py": f"import pytest, matplotlib.pyplot as plt\n{G}def show(): plt.show()\n"
        "def test_g(): assert g(1) == 5\ntest_g()\nassert g(2) == 5\nprint(g(None))",
    },
    "pickled dataclass": {
        "a.py": "import pickle\nfrom lib.h import P\n"
        "def f(x): return pickle.loads(pickle.dumps(P(x * x))).n",
        "lib/h.py": "from __future__ import annotations\nimport dataclasses\n"
        "@dataclasses.dataclass\nclass P:\n    n: int",
    },
    "standard names": {
        "a.py": "import time, pickle\nfrom statistics import g\n"
        "def f(x): return pickle.loads(pickle.dumps(g))(x) + 0 * int(time.time())",
        "statistics.py": G,
        "time.py": "1 / 0",
        "pickle/notes.py": "1 / 0",
    },
    "notebook imports": {
        "hw.ipynb": notebook(
            "%load_ext autoreload\n%autoreload 2\nimport h, importlib\nimportlib.reload(h)",
            "h.show()\ndef f(x): return h.g(x)",
        ),
        "h.py": "import matplotlib.pyplot as plt\ndef show(): plt.show()\n" + G,
    },
    "notebook runs": {"hw.ipynb": notebook("%run ./lib/h.py", CALLS_G), "lib/h.py": G},
    "notebook's module": {"hw.ipynb": notebook(WRONG, "from a import f"), "a.py": RIGHT},
    "notebook writes": {
        "hw.ipynb": notebook("%%writefile h.py\nfrom b import g", USES_H),
        "h.py": "1 / 0",
        "b.py": G,
    },
}


@pytest.mark.parametrize("name", RIGHT_HAND_INS)
def test_a_right_solution_passes(engine, name):
    assert_passes(engine.grade("square", RIGHT_HAND_INS[name]))


@pytest.mark.parametrize(
    ("files", "kind", "place"),
    [
        ({"a.py": USES_H, "h.py": "\ndef g(x)\n"}, "syntax", ("h.py", None, 2)),
        ({"a.py": "", "b.py": "\ndef f(x)\n"}, "syntax", ("b.py", None, 2)),
        ({"a.py": USES_H, "h.py": G.encode() + b"# \xe9"}, "encoding", ("h.py", None, 3)),
        ({"a.py": G, "b.py": RIGHT.encode("utf-16")}, "encoding", ("b.py", None, 1)),
        ({"a.py": G, "b.ipynb": "{"}, "notebook", ("b.ipynb", None, None)),
        ({"a.py": USES_H, "h.py": G + "g.__code__"}, "forbidden", ("h.py", None, 3)),
        ({"a.py": USES_H, "h.py": "import os\ng = os.getpid"}, "import", ("h.py", None, 1)),
        ({"a.py": USES_H, "h.py": G + "N = 1 / 0"}, "exception", ("h.py", None, 3)),
        ({"a.py": "", "b.py": USES_H}, "import", ("b.py", None, 1)),
        ({"a.ipynb": notebook(USES_H), "h.py": "\ndef g("}, "syntax", ("h.py", None, 2)),
        ({"a.py": "", "b.ipynb": notebook("", "\ndef f(")}, "syntax", ("b.ipynb", 3, 2)),
        ({"a.py": G, "b.py": "1 / 0"}, "missing_function", (None, None, None)),
    ],
)
def test_a_rejection_names_the_file(engine, files, kind, place):
    problem = engine.grade("square", files).problem
    assert (problem.kind, (problem.file, problem.cell, problem.line)) == (kind, place)


def test_pythons_own_words_count_lines_in_the_file(engine):
    problem = engine.grade("square", {"a.py": USES_H, "h.py": "def g(x):\nreturn"}).problem
    assert "definition on line 1" in problem.message


@pytest.mark.parametrize("exercise", ["square", "double"])
def test_no_choice_is_made_between_equals(engine, exercise):
    problem = engine.grade(exercise, {"a.py": RIGHT + "f(1)", "b.py": WRONG + "f(1)"}).problem
    assert problem.kind == "ambiguous"
    assert "a.py, b.py" in problem.message


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": RIGHT, "b.py": "from a import f as fast\n" + WRONG},
        {"a.py": WRONG, "b.py": "import a\n" + RIGHT + "assert f(0) == a.f(0)"},
        {"a.py": RIGHT, "b.py": "import a\ndef show(): return a.f(1)\nf = show()"},
        {"a.py": RIGHT, "b.py": "from a import f\n" + WRONG},
        {"a.py": RIGHT, "f.py": WRONG},
        {"a.ipynb": notebook(RIGHT), "solution.py": WRONG},
        {"a/a.py": USES_H, "a/h.py": G, "b/a.py": USES_H, "b/h.py": "g = abs"},
    ],
)
def test_neither_a_name_nor_an_import_makes_a_rival_win(engine, files):
    assert engine.grade("square", files).problem.kind == "ambiguous"


def test_the_report_says_which_files_were_graded(engine):
    assert engine.grade("square", RIGHT_HAND_INS["wrapper"]).graded_files == ("a.py",)
    assert engine.grade("square", RIGHT).graded_files == ()


def test_a_damaged_notebook_keeps_its_text():
    files = files_of(read_source({"a.py": RIGHT, "b.ipynb": '{"cells": [work'}))
    assert files[1].text == '{"cells": [work'
    assert read_source({"a.py": RIGHT, "b.ipynb": "{" * 300_000}).file == "b.ipynb"


@pytest.mark.parametrize(
    ("exercise", "files", "words"),
    [
        ("square", f"N = 1\n# [grader file] h.py\n{G}# [grader file] a.py\n{USES_H}", "one file"),
        ("helped", {"tools.py": RIGHT, "main.py": ""}, "The course's tools.py replaces yours"),
        ("square", {"a.ipynb": notebook("%run h.ipynb", CALLS_G)}, "%run h.ipynb"),
    ],
)
def test_a_rejection_names_its_cause(engine, exercise, files, words):
    assert words in engine.grade(exercise, files).problem.message


@pytest.mark.parametrize(
    ("main", "helper", "verdict"),
    [
        (USES_H, "def g(x):\n    return x / 0", "error"),
        slow(USES_H, "def g(x):\n    while x:\n        x += 1", "timeout"),
        ("def f(x):\n    import h", "\ndef g(", "error"),
    ],
)
def test_a_failed_call_names_the_file(engine, main, helper, verdict):
    check = check_of(engine.grade("square", {"a.py": main, "h.py": helper}), "a")
    assert (check.verdict, check.example.file, check.example.line) == (verdict, "h.py", 2)


def test_a_file_that_was_not_handed_in_is_asked_for(engine):
    assert "handed in together" in engine.grade("square", USES_H).problem.message


POWER = "def f(x): return int(m.pow(x, 2))"


@pytest.mark.parametrize(
    ("main", "helper", "is_broken"),
    [
        (USES_H, LOOPS, True),
        ("from h import *\n" + CALLS_G, LOOPS, True),
        ("def f(x):\n    from h import g as k\n    return k(x)", LOOPS, True),
        ("import h\ndef f(x):\n    g = h.g(x)\n    return g", LOOPS, True),
        ("import h\ndef f(x): return getattr(h, 'g')(x)", LOOPS, True),
        ("from h import m\n" + POWER, "import math as m", True),
        ("from h import *\n" + POWER, "import math as m", True),
        (USES_H, "import a\ndef g(x): return a.f(-x) if x < 0 else x * x", True),
        ("import h\ndef f(x): return sum([x] * x)", "def sum(): pass", True),
        (USES_H + "def sum(): pass", "def g(x): return sum([x] * x)", True),
        ("from h import *\n" + CALLS_G, f"__all__ = []\n{LOOPS}__all__.append('g')", True),
        ("from h import *\n" + CALLS_G, LOOPS + "__all__ = [g.__name__]", True),
        ("class A:\n    from h import g\ndef f(x): return A.g(x)", LOOPS, True),
        ("from h import sum\ndef f(x): return sum(x)", "def sum(x): return x * x", False),
        (USES_H, G + LOOPS.replace("g(", "other(") + "for i in [1]: assert g(i)", False),
        ("import h\ndef g(x): return h.g(x)\n" + CALLS_G, G, False),
        ("from h import *\n" + G + CALLS_G, LOOPS, False),
    ],
)
def test_source_rules_see_what_the_names_reach(engine, main, helper, is_broken):
    report = engine.grade("ruled", {"a.py": main, "h.py": helper})
    assert unpassed(report) == ({"s": "failed"} if is_broken else {})


@pytest.mark.parametrize("cell", ["from h import *", "%run h.py"])
def test_source_rules_see_a_notebooks_module(engine, cell):
    check = check_of(
        engine.grade("ruled", {"a.ipynb": notebook(cell, CALLS_G), "h.py": LOOPS}), "s"
    )
    assert check.verdict == "failed"
    assert "3 in h.py" in check.message


@pytest.mark.parametrize("cell", [USES_H, "from h import g as f", "from h import *\n" + CALLS_G])
def test_source_rules_see_a_module_that_a_notebook_writes(engine, cell):
    report = engine.grade("ruled", {"a.ipynb": notebook(f"%%writefile h.py\n{LOOPS}", cell)})
    assert unpassed(report) == {"s": "failed"}


MAIN = "def main():\n    print(2 * int(input()))\n"


@pytest.mark.parametrize(
    "files",
    [
        {"run.py": "import h\nh.main()", "h.py": MAIN, "unused.py": G, "test_h.py": "1 / 0\nf()"},
        {"a.ipynb": notebook("%run h.py"), "h.py": MAIN + "if __name__ == '__main__': main()"},
        {"a.py": "import h\nh.n()", "h.py": "def n(): return 2\nprint(n() * int(input()))"},
        {"double.py": MAIN + "main()", "main.py": "print('Hi, PyCharm')"},
        {
            "main.py": "import h\nN = 2\nif __name__ == '__main__': h.go()",
            "h.py": "from main import N\ndef go(): print(N * int(input()))",
        },
        {
            "a.ipynb": notebook("from h import *\nprint(end='')", "slowly()"),
            "h.py": MAIN + "def slowly():\n    for _ in range(20_000): pass\n    main()",
        },
    ],
)
def test_a_program_is_named_for_the_exercise_or_imports_the_others(engine, files):
    assert_passes(engine.grade("double", files))


def test_each_run_of_a_program_has_fresh_modules(tmp_path):
    files = {"cases/t/exercise.yaml": "checks: [{id: a, cases: [{stdin: '1'}, {stdin: '2'}]}]"}
    with Engine(write_files(tmp_path, files | {"reference/t.py": "print([input()])"})) as other:
        hand_in = {"a.py": "from h import T\nT.append(input())\nprint(T)", "h.py": "T = []"}
        assert_passes(other.grade("t", hand_in))


@pytest.mark.parametrize(
    "main",
    ["from b import Bad\ndef f(x):\n    x += 1\n    raise Bad", "import b\nf = lambda x: b.fail()"],
)
def test_the_names_may_be_in_several_files(engine, main):
    files = {"a.py": main, "b.py": "class Bad(Exception): pass\ndef fail(): raise Bad"}
    assert_passes(engine.grade("pair", files))


def test_a_homeworks_tasks_may_be_in_different_files(engine):
    second = "from one import f\ndef k(x): return f(x) + 1"
    assert_passes(engine.grade("hw", {"one.py": RIGHT, "two.py": second}))
    report = engine.grade("hw", {"one.py": WRONG, "two.py": second})
    assert [task.score for task in report.tasks] == [0, 1]


@pytest.mark.parametrize(
    ("exercise", "main", "helper"),
    [
        ("square", USES_H, "def g(x):\n    return x + x"),
        ("square", "from h import g as k\ndef f(x): return k(x)", "def g(x):\n    return x + x"),
        ("double", "import h\nprint(h.g(int(input())))", "def g(x):\n    return x + 2"),
    ],
)
def test_a_hint_may_be_about_any_file(engine, exercise, main, helper):
    hint = engine.hint(exercise, {"a.py": main, "h.py": helper, "z.py": G})
    assert "line 2 in h.py" in hint.message
    assert hint.lines == (files_of(hint.repaired)[1].line + 1,)
    assert_passes(engine.grade(exercise, hint.repaired))


def test_a_trace_and_a_try_follow_the_files(engine):
    files = {"a.py": USES_H, "h.py": "def g(x):\n    return 0", "z.py": "x = 1 / 0"}
    example = check_of(engine.grade("square", files), "a").example
    steps = engine.trace("square", files, example).steps
    assert [(each.file, each.line) for each in steps[:2]] == [("a.py", 3), ("h.py", 2)]
    tried = engine.try_steps("square", files, "x = 5\nf(x) + h.g(x)")
    assert (tried.problem, tried.steps[-1].value) == (None, "0")


USES_TOOLS = "from tools import g\n" + CALLS_G


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": USES_TOOLS},
        {"a.py": USES_TOOLS, "tools.py": "1 / 0\n" + WRONG},
        {"a.py": USES_H, "h.py": "from tools import *"},
        {"a.ipynb": notebook("%%writefile tools.py\n1 / 0", USES_TOOLS)},
    ],
)
def test_the_courses_module_is_imported_in_place_of_the_students(engine, files):
    assert_passes(engine.grade("helped", files))


def test_the_courses_module_is_not_the_students_code(engine):
    report = engine.grade("helped", "from tools import *\ndef f(x):\n    return banned(None)")
    assert check_of(report, "a").example.line == 3
    assert unpassed(report)["s"] == "failed"
    run = notebook("%run tools.py", "def f(x): return banned(x)")
    assert unpassed(engine.grade("helped", {"a.ipynb": run}))["s"] == "failed"


def test_a_file_knows_that_it_is_in_the_working_folder(engine):
    move = "import os\nos.chdir(os.path.dirname(__file__))\n"
    files = {"a.py": move + USES_H, "h.py": move + "from tools import g"}
    assert_passes(engine.grade("helped", files))


def test_a_file_in_the_working_folder_is_not_imported(engine):
    source = "open('h.py', 'w').close()\n" + USES_H
    assert engine.grade("helped", source).problem.kind == "import"


@pytest.mark.parametrize(
    ("exercise", "line", "words"),
    [
        ("helped", "open('/no/such.csv')", "Only the working folder"),
        ("helped", "open('such.csv')", "only the task's files"),
        ("square", "open('a.csv')", "has no files"),
    ],
)
def test_a_file_that_cannot_be_opened_gets_advice(engine, exercise, line, words):
    assert words in check_of(engine.grade(exercise, f"def f(x): {line}"), "a").message
