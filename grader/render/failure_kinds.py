"""Tells which wrong solutions fail alike."""

import hashlib
from dataclasses import replace
from typing import NamedTuple

from grader.render.text import failures
from grader.report import CheckResult, Example, Report


class Likeness(NamedTuple):
    """How a solution fails. Those that fail alike have the same `digest`."""

    digest: str
    lead: CheckResult  # what the student is shown first
    failed: list[str]  # the ids of the checks
    example: Example | None  # the lead's, without what is particular to this solution


def likeness(report: Report) -> Likeness | None:
    """For the report of one exercise, or of one task of a homework. None if no check failed."""
    causes = failures(report)
    if not causes:
        return None
    lead = causes[0][1]
    failed = [check.id for check in report.checks if check.verdict not in ("passed", "not_run")]
    # Debugging prints and places in the code differ between solutions with the same fault.
    shown = lead.example and replace(lead.example, printed="", traceback="", line=None, cell=None)
    traits = (report.exercise, failed, lead.verdict, lead.mistake, shown)
    return Likeness(hashlib.sha256(ascii(traits).encode()).hexdigest()[:16], lead, failed, shown)
