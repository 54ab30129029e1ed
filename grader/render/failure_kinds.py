"""Tells which wrong solutions fail alike."""

import hashlib
from dataclasses import replace
from typing import NamedTuple

from grader.render.view import failures
from grader.report import CheckResult, Example, Report


class FailureKind(NamedTuple):
    """How a solution fails. Those that fail alike have the same `digest`."""

    digest: str
    lead: CheckResult  # what the student is shown first
    failed: list[str]  # the ids of the checks
    example: Example | None  # the lead's, without what is particular to this solution


def failure_kind(report: Report) -> FailureKind | None:
    """For the report of one exercise, or of one task of a homework. None if no check failed."""
    if not (found := failures(report)):
        return None
    lead = found[0].lead
    failed = [check.id for check in report.checks if check.verdict not in ("passed", "not_run")]
    # Debugging prints and places in the code differ between solutions with the same fault.
    shown = lead.example and replace(lead.example, printed="", traceback="", line=None, cell=None)
    traits = (report.exercise, failed, lead.verdict, lead.mistake, shown)
    # A server stores digests, so a new field of `Example` would split the groups of a class.
    digest = hashlib.sha256(ascii(traits).encode()).hexdigest()[:16]
    return FailureKind(digest, lead, failed, shown)
