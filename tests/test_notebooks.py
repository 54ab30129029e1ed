"""Of a notebook, only what the graded names need is run."""

import ast
import json

import pytest

from grader import Grader
from grader.formats import text
from grader.model.environment import Environment
from grader.model.limits import NOTEBOOK_BYTES
from grader.submission.slicing import needed_code
from grader.submission.source import read_source
from tests.helpers import check_of, unpassed, write_course

YAML = """
    function: f
    limits: {call_seconds: 0.1, total_seconds: 0.4}
    optional_modules: [numpy]
    checks: [{id: a, cases: [{args: [2], public: true}, {args: [3]}]}]
"""
RIGHT = "def f(x):\n    return x * x"
LOOKS_UP = "def f(x):\n    return T[x]"
ENDLESS = "while True: pass"


def notebook(*cells, outputs=()):
    code = [
        {"cell_type": "code", "source": each.splitlines(True), "outputs": outputs} for each in cells
    ]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "# Task"}, *code]})


@pytest.fixture(scope="module")
def squares(tmp_path_factory):
    with Grader(write_course(tmp_path_factory.mktemp("course"), YAML, RIGHT)) as grader:
        yield lambda source, filename="hw.ipynb": grader.grade("task", source, filename=filename)


RIGHT_NOTEBOOKS = {
    "shell and magics": ("!pip install x\n%matplotlib inline\npip install y\nf?\nls", RIGHT),
    "a shell line in a block": ("if 1:\n    !ls \\\n      -l", "files = !ls", RIGHT),
    "another language": (RIGHT, "%%bash\nf=1\ndef f(x): 0", "%%writefile a.py\ndef f(x): 0"),
    "timed": ("%%time\n" + LOOKS_UP, "%time T = [0, 1, 4, 9]"),
    "percent signs": (
        'def f(x):\n    s = """\n%s\n!"""\n    return (x * x * len(s) // 5\n% 100 \\\n% 99)',
    ),
    "indented": ("  def f(x):\n      return x * x",),
    "plots": (
        "import matplotlib.pyplot as plt\nfrom google.colab import drive",
        RIGHT,
        "plt.plot(f(2))",
    ),
    "failing cells": ("1 / 0", RIGHT, "assert f(2) == 5", "exit()", "input()", ENDLESS),
    "another task's syntax": ("def g(:\n    x = (", RIGHT, "def h():\nreturn '", "await g()"),
    "the same cell's syntax": ("def g(x:\n    pass\n" + RIGHT,),
    "the last definition": ("def f(x):\n    raise NotImplementedError", "def f(:", RIGHT),
    "a later helper": ("def f(x): return g(x)", "def g(x): return 0", "def g(x): return x * x"),
    "a broken later helper": ("def g(x): return x * x", "def f(x): return g(x)", "def g(x:"),
    "a loop fills": (
        "T = []",
        "n = 4",
        "for i in range(n):\n    T.append(i * i)",
        "n = 0",
        LOOKS_UP,
    ),
    "a loop fills and draws": (
        "import matplotlib.pyplot as plt\nfrom tqdm import tqdm\nT = {}",
        "for i in tqdm(range(4)):\n    plt.plot(i)\n    assert i\n    T[i] = i * i",
        LOOKS_UP,
    ),
    "a function fills": ("T = []", "def fill(): T.extend([0, 1, 4, 9])", "fill()", LOOKS_UP),
    "a function rebinds": ("def fill():\n    global T\n    T = [0, 1, 4, 9]", "fill()", LOOKS_UP),
    "an argument is filled": (
        "def put(t, i): t[i] = i * i\ndef fill(t):\n    for i in range(4): put(t, i)",
        "T = {}\nfill(T)",
        LOOKS_UP,
    ),
    "an alias is filled": ("T = [0, 1]\nsame = T\nsame += [4, 9]", LOOKS_UP),
    "a part is filled": ("row = []\nG = [row]\nrow.extend([0, 1, 4, 9])", "f = lambda x: G[0][x]"),
    "a library fills": (
        "import numpy as np\nT = np.zeros(4, int)",
        "np.copyto(T, [0, 1, 4, 9])",
        "f = lambda x: int(T[x])",
    ),
    "a decorator registers": (
        "R = []\ndef register(g): R.append(g)",
        "@register\ndef square(x): return x * x",
        "def f(x): return R[0](x)",
    ),
    "an object is filled": (
        "class Table:\n    def load(self): self.rows = [0, 1, 4, 9]\nt = Table()",
        "t.load()",
        "def f(x): return t.rows[x]",
    ),
    "a download fails": ("T = [0, 1, 4, 9]", LOOKS_UP, "import numpy\nT = numpy.load('t.npy')"),
    "an optional import": (
        "try:\n    from fast import T\nexcept ImportError:\n    T = [0, 1, 4, 9]",
        LOOKS_UP,
    ),
    "an endless demonstration": (
        "T = [0, 1, 4, 9]",
        LOOKS_UP,
        "for _ in iter(int, 1): print(f(1), T)",
    ),
    "an endless change": ("T = [0, 1, 4, 9]", LOOKS_UP, "for _ in iter(int, 1): T[0] = 0"),
    "a builtin as a variable": ("sum = 0", "def f(x): return sum([x] * x)", "f = f(2)"),
    "a star import": ("from pylab import *\nfrom operator import *", "def f(x): return mul(x, x)"),
    "a setting": (
        "import sys\nsys.setrecursionlimit(9000)",
        "def f(x, n=3000):\n    return f(x, n - 1) if n else x * x",
    ),
    "lazy annotations": (
        "x = 1",
        "from __future__ import annotations\ndef f(x: Nope): return x * x",
    ),
    "form feeds": ("\fdef f(x):\n    y = x\n\f\n\f    return x * y",),
    "a builtin is passed": ("int = 3", "def f(x): return sum(map(int, [x] * x))"),
    "a builtin holds a field": ("a = 1\nlen = a.real", "def f(x): return len([0] * x) * x"),
    "a builtin builds": ("range = 3", "T = [i * i for i in range(4)]\n" + LOOKS_UP),
    "a builtin is imported": ("from torch import max", "def f(x): return max(x, 0) * x"),
    "a builtin's name is a constant": ("max = 2", "def f(x): return x**max"),
    "a loop reuses the name": (RIGHT, "for f in ['a.png']: print(f)"),
    "a bound method fills": ("T = []\nput = T.append", "for i in range(4): put(i * i)", LOOKS_UP),
    "a lambda fills": ("T = []\nput = lambda: T.extend([0, 1, 4, 9])", "put()", LOOKS_UP),
    "a map fills": ("T = []", "list(map(T.append, [0, 1, 4, 9]))", LOOKS_UP),
    "a closure fills": (
        "def make():\n    t = []\n    return t.extend, lambda i: t[i]\nput, get = make()",
        "put([0, 1, 4, 9])",
        "def f(x): return get(x)",
    ),
    "imports are tried together": (
        "try:\n    import torch\n    import math\nexcept ImportError:\n    !pip install torch",
        "def f(x): return math.prod([x, x])",
    ),
    "a loop draws on axes and pauses": (
        "import time\nimport matplotlib.pyplot as plt\nfrom tqdm import trange",
        "_, ax = plt.subplots()\nT = []",
        "for i in trange(4):\n    ax.plot(i)\n    g = plt.figure()\n    time.sleep(9)\n"
        "    T.append(i * i)",
        LOOKS_UP,
    ),
    "a course's star import": ("from utils import *", "def f(x): return x * x if x else typo"),
    "a progress bar": ("from tqdm import tqdm\nT = [i * i for i in tqdm(range(4))]", LOOKS_UP),
    "indented after a comment": ("# mine\n  def f(x):\n      return x * x",),
    "a name that is normalised": ("\u00b5 = [0, 1]", "\u00b5 += [4, 9]", "f = lambda x: \u00b5[x]"),
    "a name that is computed": ("globals()['T'] = [0, 1, 4, 9]", LOOKS_UP),
    "an output by position": (
        "import numpy as np\nT = np.arange(4)\nnp.multiply(T, T, T)",
        "f = lambda x: int(T[x])",
    ),
    "a loop that an exception ends": (
        "T, rest = [], iter([0, 1, 4, 9])\nwhile True: T.append(next(rest))",
        LOOKS_UP,
    ),
    "introspection elsewhere": (RIGHT, "print(f.__code__)"),
}


@pytest.mark.parametrize("name", RIGHT_NOTEBOOKS)
def test_a_right_solution_passes_whatever_stands_around_it(squares, name):
    report = squares(notebook(*RIGHT_NOTEBOOKS[name]))
    assert (report.problem, unpassed(report)) == (None, {})


EXPORTS = {
    "jupyter": "#!/usr/bin/env python\n\n# In[1]:\n\nget_ipython().system('pip install x')\n"
    "get_ipython().run_line_magic('time', 'T = [0, 1, 4, 9]')\n\n# In[ ]:\n\n"
    "get_ipython().run_cell_magic('time', '', 'def f(x):\\n    return T[x]\\n')\n1 / 0\n",
    "colab": '# -*- coding: utf-8 -*-\n"""hw.ipynb\n\nAutomatically generated by Colab.\n"""\n\n'
    "!pip install x\n\n# Commented out IPython magic to ensure Python compatibility.\n"
    "# %%time\n# def g(x):\n# \n#     return x * x\n\n"
    "def f(x):\n    return (g(x) + 100\n#      % 100)\n",
    "jupytext": "# ---\n# jupyter:\n#   jupytext:\n# ---\n\n# %time T = [0, 1]\n"
    f"# # %time T = []\nif 1:\n    # !ls\nT += [4, 9]\n1 / 0\n{LOOKS_UP}\n",
    "percent": f"# %% [markdown]\n# Task\n\n# %%\nimport os\nos.listdir()\n\n# %%\n{RIGHT}\n",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_exported_script_is_graded_as_its_notebook(squares, name):
    report = squares(EXPORTS[name], "hw.py")
    assert (report.problem, unpassed(report)) == (None, {})


@pytest.mark.parametrize(
    ("cells", "kind", "place"),
    [
        ((RIGHT, "\ndef f(x)\n    return x"), "syntax", (3, 2)),
        (("x = 1\nimport os", "def f(x): return os.sep"), "import", (2, 2)),
        (("%%time\nT = [1 / 0]", LOOKS_UP), "exception", (2, 2)),
        (("T = [0, 1, 4, 9]\nfor i in range(5): T[i] += 0\n" + LOOKS_UP,), "exception", (2, 2)),
        (("def g(x): pass",), "missing_function", (None, None)),
    ],
)
def test_a_fault_in_needed_code_names_the_cell_and_the_line(squares, cells, kind, place):
    problem = squares(notebook(*cells)).problem
    assert (problem.kind, (problem.cell, problem.line)) == (kind, place)


def test_an_error_in_a_call_names_the_cell_and_the_line(squares):
    report = squares(notebook("T = []", "!ls\n" + LOOKS_UP))
    example = check_of(report, "a").example
    assert (example.cell, example.line) == (3, 3)
    assert "line 3 of cell 3: return T[x]" in text.render(report)


def test_outputs_are_ignored_however_large(squares):
    content = notebook(RIGHT, outputs=[{"data": {"image/png": "A" * 30_000_000}}])
    assert squares(content.encode("utf-8-sig")).status == "passed"


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (notebook(RIGHT)[:-5], "notebook"),
        (RIGHT, "notebook"),
        ('{"worksheets": []}', "notebook"),
        ('{"cells": [{"cell_type": "code", "source": 1}]}', "notebook"),
        ('{"a": ' + "[" * 10**5, "notebook"),
        (notebook("#" * 300_000), "too_large"),
        (lambda: bytes(NOTEBOOK_BYTES + 1), "too_large"),
    ],
    ids=range(7),
)
def test_a_damaged_or_huge_notebook_is_refused(squares, content, kind):
    assert squares(content() if callable(content) else content).problem.kind == kind


def test_a_program_is_the_last_cell_that_reads_input(make_course):
    course = make_course("checks: [{id: a, cases: [{stdin: '3'}]}]", "print(int(input()) ** 2)")
    cells = (RIGHT, "print(input())", "x = int(input())\nprint(f(x))", "print('done')")
    with Grader(course) as grader:
        assert grader.grade("task", notebook(*cells), filename="a.ipynb").status == "passed"


def test_the_cell_that_checks_the_work_is_not_the_program(make_course):
    course = make_course("checks: [{id: a, cases: [{stdin: ''}]}]", "print(4)")
    cells = ("print(4)", "from grader import check_notebook\n\ncheck_notebook('task')")
    with Grader(course) as grader:
        assert grader.grade("task", notebook(*cells), filename="a.ipynb").status == "passed"


def test_a_training_loop_that_shares_only_variables_and_a_seed_is_left_out():
    trains = "import random\nfor i in range(2):\n    v = i\n    random.seed(i)"
    fills = "T = []\nfor i in range(4):\n    v = random.random()\n    T.append(v + i)"
    script = read_source(notebook(trains, fills, LOOKS_UP), "a.ipynb")
    environment = Environment(names=("f",))
    assert "seed" not in ast.unparse(needed_code(script, environment, lambda tree: None))
