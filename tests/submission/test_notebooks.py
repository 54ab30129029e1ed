"""A notebook is graded as a kernel would run it, whatever the sandbox lacks."""

import json
import tracemalloc

import pytest

from grader import Grader
from grader.model.environment import NOTEBOOK_BYTES, NOTEBOOK_CELLS
from grader.render import text
from grader.submission.source import read_source
from tests.helpers import check_of, slow, slow_among, unpassed, write_course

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
        "for i in tqdm(range(4)):\n    print(f'{plt.plot(i):.2f}')\n    T[i] = i * i",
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
    "a builtin is imported": ("from torch import max", "def f(x): return max(x, 0) * x"),
    "a builtin's name is a constant": ("max = 2", "def f(x): return x**max"),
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
    "a broken later definition": (RIGHT, "def f(x)\n    return x"),
    "another task's error above": ("def g(): 1 / 0\ng()\nT = [0, 1, 4, 9]\n" + LOOKS_UP,),
    "a missing file above": (
        "T = []",
        "data = open('a').read()\nlen(data)\nT += [0, 1, 4, 9]",
        LOOKS_UP,
    ),
    "a test for Colab": (
        "T = []",
        "import sys\n'colab' in sys.modules\nT += [0, 1, 4, 9]",
        LOOKS_UP,
    ),
    "a plot takes an item": ("import pylab\nT = [7, 0, 1, 4, 9]", "pylab.plot(T.pop(0))", LOOKS_UP),
    "a helper draws and builds": (
        "import pylab\ndef make():\n    _, (a, b) = pylab.subplots(2)\n    a.plot()\n"
        "    return [0, 1, 4, 9]\nT = make()",
        LOOKS_UP,
    ),
    "a main guard": ("T = []", "if __name__ == '__main__':\n    T += [0, 1, 4, 9]", LOOKS_UP),
    "a call replaces its function": ("def k(): return 2", "k = k()", "def f(x): return x**k"),
    "a demonstration fills": (
        "T = {}\ndef f(x, put=None):\n    return T.setdefault(x, put)",
        "f(2, 4), f(3, 9)",
    ),
    "a library clips": (
        "import numpy as np\nT = np.array([0, 1, 4, 99])",
        "np.clip(T, 0, 9, T)",
        "f = lambda x: int(T[x])",
    ),
    "draws after a seed": (
        "import random\nfrom random import randint\ndef start(): random.seed(7)",
        "start()\na = randint(0, 99)",
        "b = randint(0, 99)",
        "def f(x): return x * x + b - 19",
    ),
    "display": ("def f(x):\n    display(x)\n    return x * x",),
    "an imported display and a bar": (
        "from IPython.display import display, clear_output\nfrom tqdm.auto import tqdm",
        "def f(x):\n    clear_output(); display(x)\n    return sum(x for _ in tqdm(range(x)))",
    ),
    "the graded function draws": (
        "import matplotlib.pyplot as plt",
        "def f(x):\n    import seaborn\n    _, ax = plt.subplots()\n    seaborn.histplot(ax=ax)\n"
        "    return x * x",
    ),
    "a written module draws": (
        "%%writefile sol.py\nimport matplotlib.pyplot as plt\n"
        "def f(x):\n    plt.plot(x)\n    return x * x",
        "from sol import f",
    ),
    "a file is run": ("%%writefile sol.py\nK = 2\ndef f(x): return x**K", "%run sol.py", "K = 3"),
    "a file is imported": (
        "%%writefile sol.py\nimport pylab\nT = [0, 1]",
        f"%%writefile -a sol.py\nT += [4, 9]\n{LOOKS_UP}\nif __name__ == '__main__': T.clear()",
        "from sol import f",
    ),
    "prompts": (">>> def f(x):\n...     return x * x\n...\n>>> f(2)\n4",),
    "numbered prompts": ("In [1]: def f(x):\n   ...:     return x * x",),
    "prompts in a docstring": ('def f(x):\n    """\n>>> f(2)\n"""\n    return x * x',),
    "many endless cells": (RIGHT, *["while f(2): pass"] * 7),
    "many endless cells that share data": ("T = [0, 1, 4, 9]", LOOKS_UP, *["while T: f(2)"] * 15),
    "a library refuses a stand-in": (
        "T = []\ndef f(x): pass",
        "import json, re\ntext = open('a').read()\ndef words(): re.findall('a', text)\n"
        "json.loads(text)[T]\nwords()\nT += [0, 1, 4, 9]\n" + LOOKS_UP,
    ),
    "demonstrations hold memory": (
        *(f"image{n} = bytes(f(1) * 10**8)" for n in range(2)),
        "def f(x): return x * x + 0 * len(bytes(10**8))",
        *(f"image{n} = bytes(f(1) * 10**8)" for n in range(2, 6)),
    ),
    "a lazy value reads later": ("K = 2\nrest = (i**K for i in range(4))", "T = [*rest]", LOOKS_UP),
    "a file is reloaded": (
        "%%writefile sol.py\nf = abs",
        "import sol, importlib",
        "%%writefile sol.py\n" + RIGHT,
        "importlib.reload(sol)\nfrom sol import f",
    ),
    "a reset": ("sum = 0", "%reset -f", "def f(x): return sum([x] * x)"),
    "an await": ("T = []\nasync def g(): return [0, 1, 4, 9]", "T += await g()", LOOKS_UP),
    "many slow demonstrations": (
        "import time\ndef burn():\n    end = time.thread_time() + 0.3\n"
        "    while time.thread_time() < end: pass",
        RIGHT,
        *["burn()"] * 12,
    ),
    "a cell fills the memory": (RIGHT, "junk = []\nwhile True: junk.append([f(2)] * 10**6)"),
    "a cell crashes": (RIGHT, "import random\nrandom._os.abort()"),
}


@pytest.mark.parametrize(
    "name",
    slow_among(
        RIGHT_NOTEBOOKS,
        "many endless cells",
        "many endless cells that share data",
        "many slow demonstrations",
        "an endless change",
    ),
)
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
    "jupyter with a file": "# In[1]:\nget_ipython().run_cell_magic('writefile', 'a.py', "
    f"{RIGHT!r})\n# In[2]:\nget_ipython().run_line_magic('run', 'a.py')\n",
    "colab with a file": '"""\nAutomatically generated by Colab.\n"""\n'
    "# %%writefile a.py\n# def f(x):\n#     return x * x\n\nfrom a import *\n",
    "marked cells": f"# %%\nT = [0, 1, 4, 9]\n# %%\n1 / 0\nT = []\n# %%\n{LOOKS_UP}",
    "percent": f"# %% [markdown]\n# Task\n\n# %%\nimport os\nos.listdir()\n\n# %%\n{RIGHT}\n",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_exported_script_is_graded_as_its_notebook(squares, name):
    report = squares(EXPORTS[name], "hw.py")
    assert (report.problem, unpassed(report)) == (None, {})


@pytest.mark.parametrize(
    ("cells", "kind", "place"),
    [
        (("def f(x): 1 / 0", "\ndef f(x)\n    return x"), "syntax", (3, 2)),
        (("%%writefile a.py\n\ndef f(x)", "from a import f"), "syntax", (2, 3)),
        (("from mine import *",), "import", (2, 1)),
        slow(("T = [0 for _ in iter(int, 1) if _]", LOOKS_UP), "timeout", (2, 1)),
        (("def f(x):\n    return f.__code__",), "forbidden", (2, 2)),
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


@pytest.mark.slow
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


def test_the_limit_on_cells_counts_text_cells_too(squares):
    cells = [""] * (NOTEBOOK_CELLS - 2)
    assert squares(notebook(*cells, RIGHT)).status == "passed"
    problem = squares(notebook(*cells, "", RIGHT)).problem
    assert (problem.kind, "more than 5000 cells" in problem.message) == ("too_large", True)


@pytest.mark.parametrize(
    ("start", "repeated", "end"),
    [
        ("", '{"cell_type":"code","source":""},', '{"cell_type":"code"}'),
        ("", '{"cell_type":""},', '{"cell_type":"code"}'),
        ('{"cell_type":"code","source":[', '"ab",', '""]}'),
        ('{"cell_type":"code","source":"', "# %% cell 1\\n", '"}'),
        ('{"cell_type":"code","outputs":[', "[{}],", "0]}"),
        ('{"cell_type":"code"', ',"key":0', "}"),
        ('{"cell_type":"😀', "a", '"}'),
    ],
    ids=["code cells", "other cells", "lines", "markers", "outputs", "keys", "type"],
)
def test_reading_a_notebook_takes_little_more_memory_than_its_file(start, repeated, end):
    content = f'{{"cells":[{start}{repeated * (4_000_000 // len(repeated))}{end}]}}'.encode()
    tracemalloc.start()
    try:
        read_source(content, "a.ipynb")
        assert tracemalloc.get_traced_memory()[1] < 2 * len(content)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        (("T = [0] * 4", "T[2] = 4\nT[9] = 0\nT[3] = 9", LOOKS_UP), "Line 2 of cell 3 failed"),
        (("T = [0] * 4", "1 / 0\nT = [0, 1, 4, 9]", LOOKS_UP), "ZeroDivisionError"),
        (("T = [0] * 4", "T[2:] = 4, 9\ndef g(:", LOOKS_UP), "Line 2 of cell 3 failed"),
        (("T = [0] * 4\ndef put(t): open('t')", "put(T)", LOOKS_UP), "Line 1 of cell 3 failed"),
        slow(("T = [0] * 4", "while T: T[0] = 0", LOOKS_UP), "Line 1 of cell 3 took too long"),
        (
            ("T = [0, 1, 4, 9]", LOOKS_UP, "T = [1] * 4"),
            "Line 1 of cell 4 gives a new value to `T`",
        ),
        (("sum = 0", "def f(x): return sum([x] * x)"), "cell 2 gives a new value to `sum`"),
        ((RIGHT, "def f(x): return x"), "Line 1 of cell 3 gives a new value to `f`"),
        ((RIGHT, "f = f(2)"), "Line 1 of cell 3 gives a new value to `f`"),
        (("import os", "def f(x): return 4 if x == 2 else os.sep"), "os cannot be imported"),
    ],
)
def test_a_failure_names_the_cell_that_may_be_behind_it(squares, cells, note):
    report = squares(notebook(*cells))
    assert note in (report.problem or check_of(report, "a")).message


def test_a_failure_names_no_cell_that_it_does_not_depend_on(squares):
    cells = ("import pylab\nT = [0] * 4", "1 / 0", LOOKS_UP, "pylab.plot(T)", "assert f(2) == 4")
    assert "cell" not in check_of(squares(notebook(*cells)), "a").message


def test_a_source_rule_sees_only_the_last_definition(make_course):
    yaml = YAML.replace("checks: [", "checks: [{id: s, rule: source, forbid: loops}, ")
    looping = "def f(x):\n    return sum(x for _ in range(x))"
    with Grader(make_course(yaml, RIGHT)) as grader:
        broken = [
            unpassed(grader.grade("task", notebook(*cells), filename="a.ipynb"))
            for cells in (
                (looping, "for i in (1, 2): print(f(i))", RIGHT),
                (RIGHT, looping),
                ("%%writefile a.py\n" + looping, "from a import f"),
            )
        ]
    assert broken == [{}, {"s": "failed"}, {"s": "failed"}]


@pytest.fixture(scope="module")
def doubles(tmp_path_factory):
    yaml = "checks: [{id: a, cases: [{stdin: '3', public: true}, {stdin: '4'}]}]"
    course = write_course(tmp_path_factory.mktemp("course"), yaml, "print(2 * int(input()))")
    with Grader(course) as grader:
        yield lambda *cells: grader.grade("task", notebook(*cells), filename="a.ipynb")


@pytest.mark.parametrize(
    "others",
    [
        (),
        ("1 / 0", "n.nothing", "def g(:"),
        ("import matplotlib.pyplot as plt\nplt.plot([n])", "display(n)", "n"),
        (ENDLESS, "while n: pass", "import time\nwhile True: time.sleep(1)"),
        ("exit()", "print(1)"),
    ],
)
def test_a_program_is_all_its_cells(doubles, others):
    assert doubles("n = int(input())", "print(2 * n)", *others).status == "passed"


def test_a_long_statement_runs_whole_if_a_program_may_print_after_it(doubles):
    builds = "def build():\n    global T\n    T = []\n    for i in range(30000): T.append(2 * i)"
    writes = "def main():\n    build()\n    stdout.write(str(T[n]))"
    start = "from sys import stdout\nn = int(input())"
    assert doubles(start, builds, "build()", "print(T[n])").status == "passed"
    assert doubles(start, builds, writes, "main()").status == "passed"


def test_a_hint_is_found_beside_a_seed_and_a_helper(make_course):
    start = (
        "import random\nrandom.seed(7)\ndef start():\n    global K\n    K = random.randint(0, 99)"
    )
    cells = (start, "start()", "def f(x):\n    return x * x + (K + 41)", "print(f(2))")
    with Grader(make_course(YAML, RIGHT)) as grader:
        assert grader.hint("task", notebook(*cells), filename="a.ipynb").lines


def test_a_programs_failing_cell_is_named(doubles):
    check = check_of(doubles("n = input()", "print(2 + n)"), "a")
    assert check.verdict == "error"
    assert "Line 1 of cell 3 failed" in check.message and "TypeError" in check.message
    problem = doubles("n = int(input())", "print(2 * n").problem
    assert (problem.kind, problem.cell) == ("syntax", 3)


def test_the_cell_that_checks_the_work_is_not_the_program(make_course):
    course = make_course("checks: [{id: a, cases: [{stdin: ''}]}]", "print(4)")
    cells = ("print(4)", "from grader import check_notebook\n\ncheck_notebook('task')")
    with Grader(course) as grader:
        assert grader.grade("task", notebook(*cells), filename="a.ipynb").status == "passed"
