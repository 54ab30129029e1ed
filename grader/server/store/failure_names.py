"""Names the ways in which a report fails, so that a class's mistakes are counted without reports.

A declared mistake goes by its id. Any other failure goes by the digest of its kind, one for
each task of a homework.
"""

from grader.render.view import failure_kind
from grader.report import CheckResult, Report, exercise_reports

SEPARATOR = "\n"


def in_report(report: Report) -> dict[str, CheckResult]:
    """Each failure's name, and a check that shows it."""
    named = {check.mistake: check for check in reversed(report.checks) if check.mistake}
    for part in exercise_reports(report):
        found = None if report.problem or part.problem else failure_kind(part)
        if found and not found.lead.mistake:
            named[f"#{found.digest}"] = found.lead
    return named


def stored(report: Report) -> str | None:
    """The value of a submission's column `failure`."""
    return SEPARATOR.join(sorted(in_report(report))) or None


def is_declared(name: str) -> bool:
    """Whether a failure's name is the id of a declared mistake."""
    return not name.startswith("#")
