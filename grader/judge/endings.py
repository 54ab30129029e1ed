"""Words for a call that did not return."""

import re

from grader.course.exercise import Exercise
from grader.i18n import _
from grader.limits import DEFAULT_MODULES
from grader.report import Verdict
from grader.sandbox.outcome import Outcome

_MIXED_NAME = re.compile(r"NameError: name '(?=\w*[a-z])\w*[а-яё]", re.IGNORECASE)


def ending(exercise: Exercise, outcome: Outcome, stretch: float = 1) -> str:
    """Quotes the submission, so it is only for a process that has seen no hidden input."""
    match outcome.kind:
        case "import":
            return _refused_import(exercise, outcome.text)
        case "input":
            return _("input() has nothing to read here: the data comes in the arguments.")
        case "forbidden":
            return _("`{name}` is not available in this sandbox.").format(name=outcome.text)
        case "exit":
            return _("The code calls exit(), which ends the whole program. Use `return`.")
        case "crashed":
            return _("The Python interpreter crashed. Recursion that is too deep can cause this.")
        case "memory":
            return without_details(exercise, "memory")
        case "idle":
            return _("The call sleeps or waits, and does not return.")
        case "cpu" | "budget":
            return without_details(exercise, "timeout", stretch)
    message = _("The code raised an exception: {error}").format(error=outcome.text)
    if _MIXED_NAME.match(outcome.text):
        message += "\n" + _("This name mixes Latin and Cyrillic letters. Type it again.")
    return message


def _refused_import(exercise: Exercise, module: str) -> str:
    if module.partition(".")[0] in exercise.absent_modules:
        message = _("The module {module} is not installed here. Install it, or do without it.")
    else:
        message = _("The module {module} cannot be imported. Allowed modules: {allowed}.")
    allowed = ", ".join(sorted(DEFAULT_MODULES | set(exercise.modules)))
    return message.format(module=module, allowed=allowed)


def without_details(exercise: Exercise, verdict: Verdict, stretch: float = 1) -> str:
    """What can be said from the verdict alone."""
    limits = exercise.limits
    if verdict == "timeout":
        return _(
            "Time ran out: a call may compute for {call:g} s, and all calls for {total:g} s. "
            "Look for a loop that never ends, a sleep, or work that is done again and again."
        ).format(call=limits.call_seconds * stretch, total=limits.total_seconds * stretch)
    if verdict == "memory":
        return _(
            "The code needs more than {size} MiB of memory. Look for a collection that keeps "
            "growing."
        ).format(size=limits.memory_mib)
    if verdict == "error":
        return _("On a hidden case, the function raised an exception or stopped the program.")
    return _("The function fails on a hidden case.")
