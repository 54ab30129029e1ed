"""Fills an exercise's outline out into a file that runs, for a student to begin with."""

import re

from grader.i18n import _
from grader.model.exercise import Exercise

# An outline has no bodies, so a `def` ends at the first line that ends with a colon.
_HEADER = re.compile(r"^( *)(?:async )?def .*?:$", re.MULTILINE | re.DOTALL)
_LATER_METHOD = re.compile(r"^(?!class | *@)(.+\n)(?=    (?:@|def |async def ))", re.MULTILINE)
_BETWEEN_DEFINITIONS = re.compile(r"\n\n(?=@|def |async def |class )")


def skeleton(exercise: Exercise) -> str:
    """Functions raise NotImplementedError, constants are `...`, and a program does nothing."""
    if not exercise.environment.names:
        return (
            "# " + _("Write your program here. Read with input(), and answer with print().") + "\n"
        )
    comment = _("Replace the next line with your solution.")
    code = _HEADER.sub(
        lambda found: (
            f"{found[0]}\n{found[1]}    # {comment}\n{found[1]}    raise NotImplementedError"
        ),
        exercise.declaration,
    )
    return _BETWEEN_DEFINITIONS.sub("\n\n\n", _LATER_METHOD.sub("\\1\n", code)) + "\n"
