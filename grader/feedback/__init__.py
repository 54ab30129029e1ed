"""The words and pictures for what went wrong. Nothing here runs any code.

`explanations.py` gives each failed check an `Explanation`. A wrong value is described in
`answers.py`, which hands a special kind of value to a module of its own, as it does with
`arrays.py`. A wrong file is described in `files.py`, and a file that does not load in
`rejections.py`.
"""

from dataclasses import dataclass
from enum import Enum, auto

from grader.report import Example


class Cause(Enum):
    """The kinds of explanation."""

    WRONG_VALUE = auto()  # and nothing more is known
    WRONG_TYPE = auto()
    LOOKS_THE_SAME = auto()
    UNSENDABLE = auto()
    FORMAT = auto()
    CHANGED_INPUT = auto()
    NO_RETURN = auto()
    STATE = auto()
    MISTAKE = auto()  # one that the exercise declares
    SOURCE = auto()
    MISSING_NAME = auto()
    ERROR = auto()
    TIMEOUT = auto()
    MEMORY = auto()
    DISK = auto()
    NOT_RUN = auto()


COSTLY_CAUSES = {"timeout": Cause.TIMEOUT, "memory": Cause.MEMORY}


@dataclass(frozen=True, slots=True)
class Explanation:
    """What a student is told of a failed check. Those with one cause and detail are shown once."""

    cause: Cause
    message: str
    example: Example | None = None
    detail: str = ""  # tells apart two faults of one kind; for a declared mistake, its id
    returned_none: bool = False
    printed_answer: bool = False  # in place of returning it
