"""Describes an exception for the grader."""

from grader.model.observation import Ending
from grader.sandbox.child.namespace import RefusedImport
from grader.sandbox.child.policy import FILENAME, Refused
from grader.sandbox.child.solution import NothingDefined
from grader.sandbox.messages import Raised

_MOST_FRAMES = 8
_TEXT_LENGTH = 1000


def of_compiling(error: Exception) -> Raised:
    """The reply for a file that cannot be compiled."""
    ending, text, lines = Ending.TOO_DEEP, str(error), []
    if isinstance(error, Refused):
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
    if isinstance(error, RefusedImport):
        ending, text = Ending.IMPORT, str(error.name)
    elif isinstance(error, Refused):
        ending = Ending.INPUT if text == "input" else Ending.FORBIDDEN
    else:
        if isinstance(error, ImportError):
            text = text.replace(f" ({error.path})", "")  # the host's folders are no help
        ending = Ending.EXIT if isinstance(error, SystemExit) else Ending.EXCEPTION
        text = f"{type(error).__name__}: {text}" if text else type(error).__name__
    return Raised(seconds, ending.value, text[:_TEXT_LENGTH], classes, own_lines(error))


def own_lines(error: BaseException) -> list[int]:
    """The solution's lines on the way to an exception."""
    lines: list[int] = []
    step = error.__traceback__
    while step:
        if step.tb_frame.f_code.co_filename == FILENAME and lines[-1:] != [step.tb_lineno]:
            lines.append(step.tb_lineno)
        step = step.tb_next
    return lines[-_MOST_FRAMES:]
