"""The hints and traces that a student asks for, in the form in which they may see them."""

from dataclasses import dataclass

from pydantic import ConfigDict

from grader.report import Example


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
