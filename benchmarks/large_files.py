"""Times each way in on hostile files, at a tenth of the size limit and at the limit.

It names any shape whose cost grows much faster than its size.
"""

import io
import json
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from itertools import count
from pathlib import Path
from typing import NamedTuple

import structlog
from fastapi.testclient import TestClient

from benchmarks import common, processes
from grader import cli
from grader.engine import Engine
from grader.render import html, text
from grader.report import Example
from grader.server.app import Options, running
from grader.server.settings import Settings
from grader.submission.layout import CELL_MARKER

LARGE = 250 * 1024
SEARCHED = 7800  # nearly the most code that a hint is searched for in
TOO_FAST_A_GROWTH, NOISE_SECONDS = 20, 0.5


class Shape(NamedTuple):
    """A file is `start`, then as many of `each` as fit, then `end`, which defines `last`."""

    start: str
    each: str  # `{n}` counts from 1, and `{m}` is one less
    end: str

    def text(self, size: int) -> str:
        parts, room = [self.start], size - len(self.start) - len(self.end)
        for n in count(1):
            if (room := room - len(part := self.each.format(n=n, m=n - 1))) < 0:
                return "".join([*parts, self.end.format(m=n - 1), "\n"])
            parts.append(part)
        raise AssertionError


_NESTED = "".join(f"{' ' * depth}def n{{n}}(x):\n" for depth in range(40))
SHAPES = {
    "many lines": Shape("", "x=1\n", "last = x"),
    "a chain": Shape("a0 = 0\n", "a{n} = a{m}\n", "last = a{m}"),
    "many cells": Shape("a0 = 0\n", "# %% cell {n}\na{n} = a{m}\n", "last = a{m}"),
    "many functions": Shape("def g0(): 0\n", "def g{n}(): return g{m}()\n", "last = lambda: g{m}"),
    "one name": Shape("", "def last(): return last()\n", ""),
    "many variables": Shape("def last(v0):\n", " v{n} = v{m}.real\n", ""),
    "many targets": Shape("", "t{n} = ", "last = lambda: t1"),
    "a long line": Shape("last = (", "1, ", ")"),
    "a long comparison": Shape("def last(v): return v", " < v", ""),
    "a long word": Shape("last = 0\nx", "x", " = 1"),
    "deep nesting": Shape("def last():\n pass\n", _NESTED + " " * 40 + "return last.a.b\n", ""),
    "many imports": Shape("", "import math as m{n}\n", "last = m{m}"),
    "blank lines": Shape("def last():\n", "\n", " pass"),
    "spaces": Shape("last = 0", " ", "+ 1"),
}

SOLUTION = "def f(x):\n    if x is None:\n        return last\n    return x + 1\n"
WRONG = SOLUTION.replace("+", "-")
CHECK = "{id: a, cases: [{args: [1], public: true}, {args: [5]}]}"
RULE = "{id: b, rule: source, forbid: [recursion, sorted, loops], require: [max]}"
COURSE = {
    "cases/task/exercise.yaml": f"function: f\nchecks: [{CHECK}]",
    "cases/ruled/exercise.yaml": f"function: f\nchecks: [{CHECK}, {RULE}]",
    "cases/other/exercise.yaml": f"function: g\nchecks: [{CHECK}]",
    "cases/both/homework.yaml": "exercises: [task, other]",
    "reference/task.py": SOLUTION,
    "reference/ruled.py": SOLUTION,
    "reference/other.py": "def g(x): return x",
}


def notebook(script: str) -> str:
    cells = [{"cell_type": "code", "source": each} for each in CELL_MARKER.split(script)[::2]]
    return json.dumps({"nbformat": 4, "cells": cells})


def doors(engine: Engine, page: TestClient, course: Path) -> dict[str, Callable[[str], object]]:
    """Each takes the hostile code, and puts a solution with it."""

    def grade(exercise: str, source: str, filename: str | None = None) -> str:
        report = engine.grade(exercise, source, filename=filename)
        return text.render(report) + html.render(report)

    def batch(*sources: str) -> None:
        with tempfile.TemporaryDirectory() as name:
            for student, own in (("ann", sources), ("bob", [SOLUTION])):
                Path(name, student).mkdir()
                for number, source in enumerate(own):
                    Path(name, student, f"v{number}.py").write_text(source)
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                status = cli.main(["batch", name, "--course", str(course), "--exercise", "both"])
        if status:
            raise SystemExit(f"batch ended with status {status}")

    def post(source: str) -> None:
        page.post("/exercises/task", data={"source": source}).raise_for_status()

    return {
        "script": lambda code: grade("task", SOLUTION + code),
        "notebook": lambda code: grade("task", notebook(SOLUTION + code), "a.ipynb"),
        "homework": lambda code: grade("both", SOLUTION + code),
        "source rules": lambda code: grade("ruled", SOLUTION + code),
        "explanation": lambda code: grade("task", code + SOLUTION.replace("+ 1", "/ 0")),
        "rejection": lambda code: (grade("task", code), grade("task", code + "def f(x)")),
        "hint": lambda code: engine.hint("task", WRONG.replace("last", "0") + code),
        "hint's search": lambda code: engine.hint("task", WRONG.replace("x - 1", "''") + code),
        "trace": lambda code: engine.trace("task", code + WRONG, Example("f(1)", "", "")),
        "try": lambda code: engine.try_steps("task", SOLUTION + code, "f(1)"),
        "batch, one file": lambda code: batch(WRONG + code),
        "batch, three files": lambda code: batch(WRONG + code, SOLUTION + code, code),
        "page": lambda code: post(code + WRONG),
    }


class Cost(NamedTuple):
    parent: float
    total: float


def cost_of(door: Callable[[str], object], code: str) -> Cost:
    total, parent = processes.cpu_seconds(os.getpid()), time.process_time()
    door(code)
    parent = time.process_time() - parent
    time.sleep(0.05)  # for the last child to be counted as ended
    return Cost(parent, max(processes.cpu_seconds(os.getpid()) - total, parent))


def measure() -> common.Rows:
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    with tempfile.TemporaryDirectory() as name:
        course = Path(name, "course")
        for path, content in COURSE.items():
            (course / path).parent.mkdir(parents=True, exist_ok=True)
            (course / path).write_text(content)
        options = Options("127.0.0.1", False, 1, Path(name, "data"), "en")
        with (
            Engine(course, None, "kernel") as engine,
            running(engine, Settings(), options) as app,
        ):
            every = doors(engine, TestClient(app, "http://127.0.0.1"), course)
            costs = {}
            for door, work in every.items():
                work("last = 0\n")
                size = SEARCHED if door == "hint's search" else LARGE
                for label, shape in SHAPES.items():
                    costs[door, label] = [cost_of(work, shape.text(n)) for n in (size // 10, size)]
    for column, where in enumerate(("the grader's process", "all processes")):
        door, label = max(costs, key=lambda key: costs[key][1][column])
        small, large = (cost[column] for cost in costs[door, label])
        yield f"Most CPU time in {where}", f"{small:.2f} s, {large:.2f} s ({door}; {label})"
    steep = {
        label
        for (_door, label), pair in costs.items()
        if any(b > max(NOISE_SECONDS, TOO_FAST_A_GROWTH * a) for a, b in zip(*pair, strict=True))
    }
    yield (
        f"Shapes whose cost grows over {TOO_FAST_A_GROWTH} times",
        "; ".join(sorted(steep)) or "None",
    )
