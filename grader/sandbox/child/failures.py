"""Describes an exception for the grader."""

from opcode import opmap
from traceback import walk_tb

from grader.model.observation import Ending
from grader.sandbox.child.policy import (
    COURSE_FOLDER,
    FILENAME,
    GIVEN_FILENAME,
    Refused,
    RefusedImport,
)
from grader.sandbox.messages import Broken, Raised
from grader.submission.choosing import Ambiguous

_MOST_FRAMES = 8
_TEXT_LENGTH = 1000
_FAULTY_RAISE = ("TypeError: exceptions must derive from", "RuntimeError: No active exception")


class NothingDefined(Exception):
    """The module has none of the required names. The text lists the functions that it has."""


class Uncompiled(SyntaxError):
    """A file is imported that could not be compiled."""

    def __init__(self, cause: Exception) -> None:
        super().__init__(str(cause))
        self.cause = cause


# What a faulty hand-in can make compiling raise. Any other error there is our own.
OF_COMPILING = (
    *(SyntaxError, UnicodeError, Refused, RecursionError, MemoryError),
    *(Ambiguous, NothingDefined),
)


def of_our_own(error: BaseException) -> Broken:
    """The reply for an error that nothing expected. It says where, for whoever must mend it."""
    *_, (frame, line) = walk_tb(error.__traceback__)
    text = f"{type(error).__name__}: {error}"[:_TEXT_LENGTH]
    return Broken(f"{text} ({frame.f_globals.get('__name__')}, line {line})")


def of_compiling(error: BaseException) -> Raised:
    """The reply for a file that cannot be compiled."""
    lines: list[int | None]
    ending, text, lines = Ending.TOO_DEEP, str(error), []
    if isinstance(error, NothingDefined):
        return of_running(error, 0.0, [])
    if isinstance(error, Uncompiled):
        return of_compiling(error.cause)
    if isinstance(error, Ambiguous):
        ending, lines = Ending.AMBIGUOUS, [*error.lines]
    elif isinstance(error, Refused):
        ending, lines = Ending.FORBIDDEN, [error.line]
    elif isinstance(error, ValueError):
        ending = Ending.SYNTAX
    elif isinstance(error, SyntaxError):
        cause = error.msg
        nested = cause.startswith("too many") and ("nested" in cause or "levels" in cause)
        ending = Ending.TOO_DEEP if nested else Ending.SYNTAX
        text, lines = f"{type(error).__name__}: {cause}", [error.lineno]
    return Raised(0.0, ending.value, text[:_TEXT_LENGTH], [], lines)


def of_running(error: BaseException, seconds: float, classes: list[str]) -> Raised:
    """The reply for code that raised."""
    try:
        text = str(error)
    except BaseException:
        text = ""
    if isinstance(error, NothingDefined):
        return Raised(seconds, Ending.MISSING.value, text[: 20 * _TEXT_LENGTH], [], [])
    if isinstance(error, Uncompiled):
        fault = of_compiling(error)
        ending = Ending.FORBIDDEN if isinstance(error.cause, Refused) else Ending.EXCEPTION
        return Raised(seconds, ending.value, fault.text, classes, own_lines(error) + fault.lines)
    if isinstance(error, RefusedImport):
        ending, text = Ending.IMPORT, str(error.name)
    elif isinstance(error, Refused):
        ending = Ending.INPUT if text == "input" else Ending.FORBIDDEN
    else:
        if isinstance(error, ImportError):
            text = text.replace(f" ({error.path})", "")  # the host's folders are no help
        ending = Ending.EXIT if isinstance(error, SystemExit) else Ending.EXCEPTION
        text = f"{type(error).__name__}: {text}" if text else type(error).__name__
    lines, is_deliberate = own_lines(error), _is_deliberate(error, text)
    return Raised(seconds, ending.value, text[:_TEXT_LENGTH], classes, lines, is_deliberate)


def _is_deliberate(error: BaseException, text: str) -> bool:
    """Whether it began at a `raise` or an `assert` of the solution or of the course's code."""
    step = error.__traceback__
    while step and step.tb_next:
        step = step.tb_next
    file = step.tb_frame.f_code.co_filename if step else ""
    if not step or not (file in (FILENAME, GIVEN_FILENAME) or file.startswith(COURSE_FOLDER)):
        return False
    is_raise = step.tb_frame.f_code.co_code[step.tb_lasti] == opmap["RAISE_VARARGS"]
    return is_raise and not text.startswith(_FAULTY_RAISE)


def own_lines(error: BaseException) -> list[int]:
    """The solution's lines on the way to an exception."""
    lines: list[int] = []
    step = error.__traceback__
    while step:
        if step.tb_frame.f_code.co_filename == FILENAME and lines[-1:] != [step.tb_lineno]:
            lines.append(step.tb_lineno)
        step = step.tb_next
    return lines[-_MOST_FRAMES:]
