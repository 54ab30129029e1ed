"""Words for code that breaks a source rule."""

from collections.abc import Sequence

from grader.escaping import visible
from grader.feedback.findings import Cause, Finding
from grader.feedback.places import line_in
from grader.i18n import _
from grader.submission.source import source_line


def of_source_faults(faults: Sequence[tuple[str, int]], source: str) -> Finding:
    """Each fault is a feature and the line that uses it, or 0 if it is required and absent."""
    message = visible("\n".join(_words(feature, line, source) for feature, line in faults))
    return Finding(Cause.SOURCE, message, detail=message)


def _words(feature: str, line: int, source: str) -> str:
    if line:
        text = {
            "loops": _(
                "Loops and comprehensions are not allowed here, but line {line} has one: {code}"
            ),
            "recursion": _("Recursion is not allowed here, but line {line} uses it: {code}"),
        }.get(feature, _("`{name}` is not allowed here, but line {line} uses it: {code}"))
    else:
        text = {
            "loops": _("The solution must use a loop."),
            "recursion": _("The solution must use recursion."),
        }.get(feature, _("The solution must use `{name}`."))
    return text.format(name=feature, line=line_in(source, line), code=source_line(source, line))
