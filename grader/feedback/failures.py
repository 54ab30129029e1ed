"""Words for a call that did not return."""

from grader.feedback.imports import refused_import
from grader.feedback.python_errors import explain_error
from grader.feedback.versions import version_note
from grader.i18n import _
from grader.model.exercise import Exercise
from grader.model.observation import Ending, Outcome
from grader.report import Verdict


def failure_message(exercise: Exercise, outcome: Outcome, time_factor: float = 1) -> str:
    """Quotes the submission, so it is only for a process that has seen no hidden input."""
    match outcome.ending:
        case Ending.IMPORT:
            return refused_import(outcome.text, exercise.modules, exercise.absent_modules)
        case Ending.INPUT:
            return _("input() has nothing to read here: the data comes in the arguments.")
        case Ending.FORBIDDEN:
            return _("`{name}` is not available in this sandbox.").format(name=outcome.text)
        case Ending.EXIT if not exercise.environment.names:
            return _("The program ends with an error status: {error}").format(error=outcome.text)
        case Ending.EXIT:
            return _("The code calls exit(), which ends the whole program. Use `return`.")
        case Ending.CRASHED:
            return _("The Python interpreter crashed. Recursion that is too deep can cause this.")
        case Ending.MEMORY:
            return without_details(exercise, "memory")
        case Ending.IDLE:
            return _("The call sleeps or waits, and does not return.")
        case Ending.CPU | Ending.BUDGET:
            return without_details(exercise, "timeout", time_factor)
    message = _("The code raised an exception: {error}").format(error=outcome.text)
    return "\n".join(
        filter(None, (message, explain_error(outcome.text), version_note(outcome.text)))
    )


def without_details(exercise: Exercise, verdict: Verdict, time_factor: float = 1) -> str:
    """What can be said from the verdict alone."""
    limits = exercise.limits
    if verdict == "timeout" and limits.seconds_per_kib:
        return _(
            "Time ran out: a call on a small input may compute for {call:g} s, and all calls for "
            "{total:g} s. Look for a loop that never ends, a sleep, or work that is done again and "
            "again."
        ).format(call=limits.call_seconds * time_factor, total=limits.total_seconds * time_factor)
    if verdict == "timeout":
        return _(
            "Time ran out: a call may compute for {call:g} s, and all calls for {total:g} s. "
            "Look for a loop that never ends, a sleep, or work that is done again and again."
        ).format(call=limits.call_seconds * time_factor, total=limits.total_seconds * time_factor)
    if verdict == "memory":
        return _(
            "The code needs more than {size} MiB of memory. Look for a collection that keeps "
            "growing."
        ).format(size=limits.memory_mib)
    if not exercise.environment.functions:  # a program, or steps that may use a class
        if verdict == "error":
            return _("On a hidden case, the code raised an exception or stopped with an error.")
        return _("The code fails on a hidden case.")
    if verdict == "error":
        return _("On a hidden case, the function raised an exception or stopped the program.")
    return _("The function fails on a hidden case.")
