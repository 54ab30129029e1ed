"""What running a case showed. It says nothing of right or wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple


class Ending(StrEnum):
    """How a step ended, or the loading of a file."""

    RETURNED = "returned"
    EXCEPTION = "exception"
    EXIT = "exit"
    IMPORT = "import"  # of a module that is not allowed
    INPUT = "input"  # was read, in a case that has none
    FORBIDDEN = "forbidden"
    MISSING = "missing_function"
    AMBIGUOUS = "ambiguous"  # several files could be the one to grade
    SYNTAX = "syntax"
    TOO_DEEP = "too_deep"
    CPU = "cpu"
    IDLE = "idle"
    BUDGET = "budget"  # the time for all cases together ran out
    MEMORY = "memory"
    DISK = "disk"  # it wrote too many bytes or files
    CRASHED = "crashed"


RAISED = frozenset({Ending.EXCEPTION, Ending.EXIT})
TIMEOUTS = frozenset({Ending.CPU, Ending.IDLE, Ending.BUDGET})
FATAL = TIMEOUTS | {Ending.MEMORY, Ending.DISK, Ending.CRASHED}  # the child is gone after these


@dataclass(slots=True)
class Outcome:
    """How one step ended. All but a fatal `ending` is the child's own word, and may be a lie."""

    ending: Ending
    value: Any = None
    printed: str = ""
    text: str = ""  # of an exception, as in "KeyError: 1"; or the name that was refused
    classes: tuple[str, ...] = ()  # the built-in and required classes that the exception is of
    lines: tuple[int, ...] = ()  # the solution's lines that led to the failure
    visited: Sequence[Any] = ()  # in an experiment: the records of its lines, or their count
    is_deliberate: bool = False  # the exception came from a `raise` or an `assert` of the file
    with_prompts: str = ""  # what it printed and what `input()` asked, if that asked anything

    @property
    def line(self) -> int | None:
        """The line of the solution on which it failed."""
        return self.lines[-1] if self.lines else None

    @property
    def exception_name(self) -> str:
        """The exception's own class, by the name that it has in the solution."""
        return self.text.partition(":")[0]

    @property
    def exception_message(self) -> str:
        return self.text.partition(": ")[2]


class CellFault(NamedTuple):
    """A notebook's statement that the graded names may depend on, and that did not end well."""

    outcome: Outcome
    is_vital: bool  # it was to make something that they use


@dataclass(slots=True)
class Observation:
    """One run of a case: an outcome for each step, up to the first fatal one."""

    outcomes: list[Outcome]
    inputs_after: Any = None  # None if the child found them unchanged
    files: Any = None  # if they are compared: what `child/folder.py` says of the folder
    seconds: float = 0.0
    size: int = 0  # of the replies, in bytes; an answer that was too large counts in full
    source_faults: Any = ()  # after loading: [rule, feature, line or 0] for each that is broken
    graded_lines: tuple[int, ...] = ()  # and of several files, the first line of each graded one
    recursed: bool = False  # if that was watched for: a function was called from within itself
    cell_faults: tuple[CellFault, ...] = ()
    rebound: tuple[tuple[str, int], ...] = ()  # a used name, and the line that gave it a new value

    @property
    def last(self) -> Outcome:
        """The outcome of the last step that ran."""
        return self.outcomes[-1]

    @property
    def is_fatal(self) -> bool:
        """Whether the case ended its child."""
        return self.outcomes[-1].ending in FATAL
