"""Feedback on a saved attempt, in the language of the page that shows it."""

from contextlib import suppress

from fastapi import HTTPException, Request

from grader.errors import GraderError
from grader.homework_grading import UNCOMPILED
from grader.report import Report
from grader.service.guest_checks import GuestChecker


def _grade_of(report: Report) -> object:
    return report.fingerprints, [(check.id, check.verdict, check.score) for check in report.checks]


async def reworded(
    saved: Report, source: str, lang: str, guests: GuestChecker, request: Request
) -> Report | None:
    """Grades a saved attempt again in `lang`. Returns None unless the grade is the same."""
    if any(check.verdict == "timeout" for check in saved.checks):
        return None  # the page would wait for the whole time limit
    with suppress(HTTPException, GraderError):
        is_unread = saved.problem is not None and saved.problem.kind in UNCOMPILED
        fresh = await guests.check(request, saved.exercise, source, lang, must_compile=is_unread)
        if _grade_of(fresh) == _grade_of(saved):
            return fresh
    return None
