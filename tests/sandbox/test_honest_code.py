"""Plain Python means in the sandbox what it means in CPython."""

import ast
import subprocess
import sys

import pytest

from grader import Grader
from tests.helpers import RIGHT, solution, unpassed, write_course

PROGRAMS = {
    "annotations": "x: int = 1\nclass A:\n    y: 'list[int]' = []\nr = x, str(A.__annotations__)",
    "future": "from __future__ import annotations\ndef g(a: Nope[int]): 'doc'\nr = g.__doc__",
    "chained unpacking": "s = [(1, 2), (3, 4)]\nt = a, b = s.pop()\nr = t, a, b, s",
    "lazy unpacking": "i = iter(range(9))\ntry: a, b = i\nexcept ValueError: r = list(i)",
    "augmented items": "x = [[1]]\nx[0][0] += 1\nx[0] += [3]\nr = x",
    "private names": "class A:\n    __x = 1\n    def _g(self): return self.__x\n"
    "r = A()._g(), A._A__x",
    "reserved names": "printed = _getattr_ = builtins = _ = 1\nr = printed, __name__ != '__main__'",
    "nonlocal": "def g():\n    n = 0\n    def h():\n        nonlocal n\n        n += 1\n"
    "    h()\n    return n\nr = g()",
    "match": "match {'a': [1, 2]}:\n    case {'a': [int(x), *y]} | {'b': [x, *y]}: r = x, y",
    "classes": "import abc\nclass A(metaclass=abc.ABCMeta):\n"
    "    def __init_subclass__(cls, k): cls.k = k\n"
    "class B(A, k=2):\n    def __init__(self): super().__init__()\n"
    "r = B().k, B().__class__.__name__",
    "dataclass": "from dataclasses import *\n@dataclass(order=True, frozen=True, slots=True)\n"
    "class P:\n    x: int\n    y: list = field(default_factory=list)\n"
    "r = asdict(replace(P(1), x=2)), repr(P(1)), P.__doc__",
    "typing": "import typing as t\nclass P(t.NamedTuple):\n    x: 'int'\n"
    "r = P(1)._asdict(), str(t.get_type_hints(P))",
    "misspelt attribute": "try: [].apend\nexcept AttributeError as e: r = str(e)",
    "format": "r = '{0.real:>{w}}'.format(1, w=3), f'{1.5:.2f} {[1]!r}', '%s' % 1",
    "counter": "from collections import Counter, abc\nr = Counter('aab').most_common(1)",
    "strptime": "import datetime as d, time\nx = d.datetime.strptime('2020-02-03', '%Y-%m-%d')\n"
    "r = x.strftime('%d %B'), time.strptime('2020', '%Y')[0], d.date.today().year > 2000",
    "long int": "import sys\nsys.set_int_max_str_digits(0)\nr = len(str(7**30000))",
    "random": "import random\nrandom.seed('text')\nr = random.random()",
    "codecs": "r = ['я'.encode(c) for c in ('cp1251', 'utf-16', 'koi8-r', 'unicode_escape')]",
    "cyrillic": "def расстояние(а): return а\nr = расстояние(1), '\\N{BULLET}'",
    "deep copy": "import copy\nclass A: pass\nr = type(copy.deepcopy([A()])[0]).__name__",
    "singledispatch": "import functools\n@functools.singledispatch\ndef g(x): return 0\n"
    "@g.register\ndef _(x: int): return 1\nr = g(1), g('')",
    "enum": "import enum\nclass C(enum.IntFlag):\n    A = enum.auto()\nr = repr(C.A)",
    "logging": "import logging\nlogging.basicConfig(level=10, format='%(asctime)s %(message)s')\n"
    "try: 1 / 0\nexcept Exception: logging.exception('x')\nr = 1",
    "traceback": "import traceback, warnings\nwarnings.warn('x')\n"
    "try: 1 / 0\nexcept Exception: r = traceback.format_exc().splitlines()[-1]",
    "streams": "import sys\nsys.stdout.reconfigure(encoding='utf-8')\n"
    "sys.stdout.buffer.write(b'')\n"
    "print(1, file=sys.stderr, flush=True)\nread = sys.stdin.readline\nr = sys.maxsize",
    "optional import": "try: import nothing_like_it\nexcept ImportError: r = 1",
    "recursion": "def g(n): return n and g(n - 1) + 1\nr = g(990)",
    "raised recursion": "import sys\nsys.setrecursionlimit(10**5)\n"
    "def g(n): return n and g(n - 1) + 1\nr = g(50000)",
    "long elif": "x = 699\nif x < 0: pass\n"
    + "".join(f"elif x == {i}: r = x\n" for i in range(700)),
    "async": "async def g(): return 1\ntry: g().send(None)\nexcept StopIteration as e: r = e.value",
    "groups": "try: raise ExceptionGroup('', [KeyError()])\nexcept* KeyError: r = 1",
    "numbers": "import statistics as s, fractions, decimal, pprint, json, re\n"
    "r = s.stdev([1, 2, 4]), str(fractions.Fraction('1/3')), str(decimal.Decimal(1) / 3), "
    "pprint.pformat({1: 2}), json.loads('[1]'), re.sub(r'(a)', r'\\1\\1', 'a')",
}


@pytest.fixture(scope="module")
def plain_grader(tmp_path_factory):
    yaml = "{function: f, checks: [{id: a, cases: [{args: [], public: true}]}]}"
    root = write_course(tmp_path_factory.mktemp("course"), yaml, "def f(): return 'another'")
    with Grader(root) as grader:
        yield grader


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_gives_what_cpython_gives(plain_grader, name, tmp_path):
    source = f"{PROGRAMS[name]}\ndef f(): return r\n"
    (tmp_path / "solution.py").write_text(source, encoding="utf-8")
    command = [sys.executable, "-S", "-c", "import solution; print(ascii(solution.f()))"]
    cpython = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    report = plain_grader.grade("task", source)
    assert report.problem is None
    assert ast.literal_eval(report.checks[0].example.actual) == ast.literal_eval(cpython.stdout)


COMMENTED = "# Выбор профиля\n" + RIGHT
FILES = {
    "bom": COMMENTED.encode("utf-8-sig"),
    "bom in text": "\ufeff" + COMMENTED,
    "crlf": COMMENTED.replace("\n", "\r\n").encode(),
    "cr in text": COMMENTED.replace("\n", "\r"),
    "tabs": COMMENTED.replace("    ", "\t"),
    "coding line": ("# -*- coding: cp1251 -*-\n" + COMMENTED).encode("cp1251"),
    "coding line in text": "# -*- coding: cp1251 -*-\n" + COMMENTED,
    "no final newline": COMMENTED.rstrip(),
    "demo call": RIGHT + "print(pick_profile([], [1]))\nassert pick_profile([], [1]) is None",
    "main guard": RIGHT + "if __name__ == '__main__':\n    import os\n    eval(input(open('x')))",
    "an import in a docstring": '"""\nimport os\n"""\n' + RIGHT,
    "constants and a test": RIGHT + "A = [\n1,\n]\nB = 2; assert pick_profile([], A) == B\n",
    "lambda": RIGHT.replace("pick_profile", "f") + "pick_profile = lambda *args: f(*args)",
    "restored inputs": solution("shape.append(0); shape.pop(); profiles[:] = list(profiles)"),
    "nearly the largest file": RIGHT + "x = [1, 2]\n" * 23000,
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_passes_however_it_is_saved(grade, name):
    assert unpassed(grade(FILES[name])) == {}
