"""Generated notebooks give the same values with us as in real IPython."""

import contextlib
import gc
import io
import json
import os
import random
import subprocess
import sys

import pytest

from grader import Grader
from tests.helpers import ROOT, check_of
from tests.submission.test_notebooks import notebook

pytestmark = pytest.mark.slow

NOTEBOOKS = 150
START = """\
import random, heapq, functools, sys
import numpy as np
from random import randint
from numpy.random import seed
random.seed(1); seed(1)
class Model:
    seen = []
    def __init__(self): self.w = 0
    def fit(self, x): self.w += len(x); self.seen.append(self.w)
"""
DATA = "a, b, c = [1], [2], [3]\nm, n = 1, 2\nT, U = np.arange(4), np.ones(4, int)"
STATEMENTS = [
    "{L} = [{i}]",
    "{L} = {M}",
    "{L} = {M} + [{n}]",
    "{L} += [{i}]",
    "{L}.append({n})",
    "{L}.pop()",
    "{L}[0] = {i}",
    "{n} = {L}.pop()",
    "{n} += {i}",
    "{n} = len({L})",
    "heapq.heappush({L}, {i})",
    "random.shuffle({L})",
    "random.seed({i})",
    "seed({i})",
    "{n} = randint(0, 99)",
    "{n} = int(np.random.randint(99))",
    "print(random.random(), np.random.rand())",
    "def start():\n    import random as r\n    r.seed({i})\nstart()",
    "np.clip({T}, 0, {i}, {T})",
    "{T} = {U}[::-1]",
    "{T} += {i}",
    "{T}.sort()",
    "model = Model()",
    "model.fit({L})",
    "def helper(x): x.append({i})",
    "def helper(x):\n    global {n}\n    {n} = len(x)",
    "helper({L})",
    "put = {L}.append",
    "put = functools.partial(list.insert, {L}, 0)",
    "put({i})",
    "box = {{'it': {L}}}",
    "box['it'].append({i})",
    "def k(): return {i}",
    "k = k()",
    "{n} = k + 1",
    "[({n} := x) for x in {L}]",
    "for {n} in range({i}):\n    {L}.append({n})",
    "for x in range(3):\n    {L}.append(x)\n    assert x < {i}",
    "globals()['{n}'] = {i}",
    "if __name__ == '__main__':\n    {L}.append({i})",
    "try:\n    {L}[{i}]\nexcept IndexError:\n    {n} = -1",
    "f()",
    "display({L}.pop())",
    "%time {L}.append({i})",
    "%pwd",
    "other = [{i}]",
    "other.append(other[{i}])",
    "1 / 0",
    "assert {n} > {i}",
    "undefined",
    "def broken(:",
]
CELLS = [
    *["{code}"] * 12,
    "%%time\n{code}",
    "%%capture\n{L}.append({i})",
    ">>> for x in range({i}):\n...     {L}.append(x)\n>>> {n} = {i}",
    "%%writefile part.py\nP = [{i}]\ndef helper(x): x.extend(P)",
    "%run part.py",
    "from part import helper",
    "P = [7]",
]
GRADED = [
    "def f(): return [a, m]",
    "def f(): return [b, T.tolist(), Model.seen]",
    "def f(): return [a, b, c, m, n, T.tolist(), U.tolist()]",
    "def f(): return [n, randint(0, 99), int(np.random.randint(99))]",
    "def f(calls=[]):\n    calls.append(len(c))\n    return calls",
]


def generated(number):
    draw = random.Random(number)

    def fill(template, code=""):
        (first, second), arrays = draw.sample("abc", 2), draw.sample("TU", 2)
        names = {"L": first, "M": second, "T": arrays[0], "U": arrays[1], "n": draw.choice("mn")}
        return template.format(**names, i=draw.randrange(5), code=code)

    def cell():
        statements = draw.choices(STATEMENTS, k=draw.randint(1, 4))
        return fill(draw.choice(CELLS), "\n".join(map(fill, statements)))

    cells = [cell() for _ in range(draw.randint(4, 16))]
    for graded in draw.sample(GRADED, draw.randint(1, 2)):
        cells.insert(draw.randint(0, len(cells)), graded)
    return [START, DATA, "%%writefile part.py\nP = [9]\nhelper = len", *cells]


def answers_in_ipython(count):
    """Runs in a process of its own, since a shell takes over `__main__` and the builtins."""
    from importlib import invalidate_caches

    from IPython.core.interactiveshell import InteractiveShell

    sys.dont_write_bytecode = True  # part.py changes many times in a second
    shell = InteractiveShell.instance()
    shell.showtraceback = shell.showsyntaxerror = lambda *args, **options: None
    fresh = dict(shell.user_ns)
    gc.freeze()  # `%run` collects garbage
    for number in range(count):
        shell.user_ns.clear()
        shell.user_ns.update(fresh)
        sys.modules.pop("part", None)
        with contextlib.redirect_stdout(io.StringIO()):
            for cell in generated(number):
                invalidate_caches()
                shell.run_cell(cell)
        yield repr(shell.user_ns["f"]())


@pytest.fixture(scope="module")
def in_ipython(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    code = (
        f"import json; import {__name__} as test; "
        f"open('answers', 'w').write(json.dumps([*test.answers_in_ipython({NOTEBOOKS})]))"
    )
    environment = {"IPYTHONDIR": str(folder), "PYTHONPATH": str(ROOT)}
    subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=os.environ | environment, check=True
    )
    return json.loads((folder / "answers").read_text())


def test_the_graded_function_answers_as_it_does_in_ipython(in_ipython, make_course):
    """The one case shows the solution's answer, since the reference never agrees with it."""
    yaml = "{function: f, modules: [numpy], checks: [{id: a, cases: [{args: [], public: true}]}]}"
    with Grader(make_course(yaml, "def f(): return 'another'")) as grader:
        for number, expected in enumerate(in_ipython):
            cells = generated(number)
            report = grader.grade("task", notebook(*cells), filename="hw.ipynb")
            example = check_of(report, "a").example
            assert (example and example.actual) == expected, "\n# %%\n".join(cells)
    assert len(set(in_ipython)) > NOTEBOOKS / 2
