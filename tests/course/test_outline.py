"""A starter runs, has every signature, and tells nothing of the reference's workings."""

import textwrap

from grader import Grader
from grader.course import handout
from tests.helpers import load

BODY = "# Replace the next line with your solution.", "raise NotImplementedError"
REFERENCE = '''
    import heapq
    import pathlib
    from collections.abc import Callable, Iterator
    from dataclasses import dataclass, field
    from functools import cache
    from typing import TypeVar

    T = TypeVar("T")
    Pair = tuple[int, int]
    _SIZE = 3
    _TABLE = [4, 8, 15]
    LIMIT = 1623

    @dataclass(frozen=True)
    class Point:
        x: int
        tags: list[str] = field(default_factory=list)

    class _Base(ValueError):
        def code(self): return 1

    class Full(_Base):
        pass

    class Heap:
        """Uses heapq."""
        __slots__ = ("_items",)
        def __init__(self, size: int = _SIZE, /, *, key: Callable[[T], int] = lambda v: -v): ...
        @property
        def top(self) -> Pair: return heapq.nsmallest(1, _TABLE)
        @top.setter
        def top(self, value): ...
        @classmethod
        def of(cls, *points: Point, table=_TABLE, **rest: pathlib.Path) -> "Heap": ...
        def _sift(self): ...

    @cache
    def walk(heap: Heap, cell: Cell, start_from_this: Pair = (0, 0), most=LIMIT) -> Iterator[int]:
        yield 1
'''
OUTLINE = """\
from collections.abc import Iterator
from dataclasses import dataclass
from dataclasses import field

LIMIT = ...

@dataclass(frozen=True)
class Point:
    x: int
    tags: list[str] = field(default_factory=list)

class Full(ValueError):
    def code(self):

class Heap:
    def __init__(self, size: int = 3, /, *, key=...):
    @property
    def top(self) -> tuple[int, int]:
    @top.setter
    def top(self, value):
    @classmethod
    def of(cls, *points: Point, table=..., **rest) -> 'Heap':

def walk(
    heap: Heap,
    cell: 'Cell',
    start_from_this: tuple[int, int] = (0, 0),
    most=LIMIT,
) -> Iterator[int]:"""


def test_a_module_is_outlined_without_its_private_parts(make_course):
    yaml = """
        names: [walk, Heap, Full, Point, LIMIT]
        given: "class Cell: pass"
        checks: [{id: a, cases: [{run: "_ = Heap()"}]}]
    """
    course = make_course(yaml, REFERENCE)
    exercise = load(course)
    assert exercise.declaration == OUTLINE
    starter = handout.starter(exercise)
    assert "class Cell" not in starter
    method = "def top(self, value):\n" + textwrap.indent("\n".join(BODY), " " * 8)
    assert f"{method}\n\n    @classmethod\n    def of" in starter
    exec(starter, {"__name__": __name__})  # it needs nothing from the course
    with Grader(course) as grader:
        report = grader.grade("task", starter)
    assert (report.problem, report.checks[0].verdict) == (None, "error")


def test_a_function_that_is_made_by_assignment_still_has_its_signature(make_course):
    yaml = "{function: f, checks: [{id: a, cases: [{args: [1]}]}]}"
    exercise = load(make_course(yaml, "def _g(x): return x\nf = _g"))
    assert handout.starter(exercise) == "\n    ".join(["def f(x):", *BODY]) + "\n"


ASSIGNED = """
    import enum
    import operator

    def _by(operation): return lambda self, other, key=object(): operation(self.x, other.x)

    class Vec:
        __slots__ = ("x", "y")
        __hash__ = None
        __doc__ = "Uses operator."
        LOW, HIGH = 1, 9
        START = LOW
        def __mul__(self, k): ...
        __rmul__ = times = __mul__
        def get_size(self): ...
        size = property(get_size)
        def _set(self, new): ...
        first = property(lambda self: self.x, _set)
        __add__ = _by(operator.add)
        of = staticmethod(lambda x: Vec())
        _scale = __mul__

    class Axis(enum.IntEnum):
        X = 17

    Vector = Vec
    def gcd(a, b): ...
    hcf = gcd
    half = lambda n, by=2: n / by
"""
ASSIGNED_OUTLINE = """\
import enum
from enum import auto

class Vec:
    __slots__ = ('x', 'y')
    __hash__ = None
    LOW = ...
    HIGH = ...
    START = ...
    def __mul__(self, k):
    __rmul__ = __mul__
    times = __mul__
    def get_size(self):
    size = property(get_size)
    @property
    def first(self):
    @first.setter
    def first(self, value):
    def __add__(self, other, key=...):
    @staticmethod
    def of(x):

class Axis(enum.IntEnum):
    X = auto()

Vector = Vec

def gcd(a, b):

hcf = gcd

def half(n, by=2):"""


def test_what_is_made_by_assignment_is_declared_without_its_workings(make_course):
    yaml = """
        names: [hcf, gcd, Vector, Vec, Axis, half]
        checks: [{id: a, cases: [{run: "2 * Vec()"}]}]
    """
    exercise = load(make_course(yaml, ASSIGNED))
    assert exercise.declaration == ASSIGNED_OUTLINE
    starter, names = handout.starter(exercise), {"__name__": __name__}
    assert "NotImplementedError\n\n    __rmul__ = __mul__\n    times" in starter
    exec(starter, names)
    assert names["Vector"].__rmul__ is names["Vec"].__mul__
