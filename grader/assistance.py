"""What the grader gives back beside a report, as frozen data: a try, a hint and a trace."""

from dataclasses import dataclass, field

from grader.report import Picture, Problem

MOST_SOLVED = 300  # how many right hand-ins one search for a hint may learn from


@dataclass(frozen=True, slots=True)
class TriedStep:
    """One of a student's own steps, and what it did."""

    code: str
    value: str | None = None  # the `repr` of an expression, other than a call of `print`
    printed: str = ""
    error: str | None = None
    traceback: str = ""
    changed: dict[str, str] = field(default_factory=dict)  # arguments, as the call has left them
    pictures: tuple[Picture, ...] = ()


@dataclass(frozen=True, slots=True)
class Tryout:
    """What came of a student's own steps, or why they could not be run."""

    problem: Problem | None
    steps: tuple[TriedStep, ...] = ()


@dataclass(frozen=True, slots=True)
class Hint:
    """Where to look in a wrong solution, as a small repair of it has shown."""

    lines: tuple[int, ...]  # numbers in the source
    message: str  # for the student
    repaired: str  # the source that passed; for staff only


@dataclass(frozen=True, slots=True)
class TraceStep:
    """A line that is about to run, or that has just returned a value."""

    line: int
    cell: int | None
    code: str
    function: str
    variables: dict[str, str]
    returned: str | None
    depth: int = 0  # how many of the solution's own calls are waiting for this one
    file: str | None = None


@dataclass(frozen=True, slots=True)
class Trace:
    """A solution's way through an example."""

    steps: tuple[TraceStep, ...]
    is_cut: bool  # it went on after the last step
