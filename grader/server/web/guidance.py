"""The hints and traces that a student asks for, in the form in which they may see them."""

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import ConfigDict

from grader.report import Example, Trace, TraceStep


@dataclass(frozen=True)
class StudentHint:
    """A hint without its repair."""

    lines: tuple[int, ...]
    message: str


@dataclass(frozen=True)
class ChosenExample:
    """What tells one example of a report from the others."""

    __pydantic_config__ = ConfigDict(extra="ignore")  # a report's example may be sent whole
    call: str
    stdin: str | None = None
    after: str | None = None

    def as_example(self) -> Example:
        """The form in which the engine looks it up."""
        return Example(self.call, expected="", actual="", after=self.after, stdin=self.stdin)


def with_changes(trace: Trace) -> Iterator[tuple[TraceStep, set[str]]]:
    """Each step, and the variables that differ from the step before it in the same call."""
    running: dict[int, TraceStep] = {}  # the last step of each unfinished call, by depth
    for step in trace.steps:
        last = running.get(step.depth)
        before = last.variables if last and last.function == step.function else {}
        running = {depth: each for depth, each in running.items() if depth < step.depth}
        if step.returned is None:
            running[step.depth] = step
        yield step, {name for name, value in step.variables.items() if before.get(name) != value}
