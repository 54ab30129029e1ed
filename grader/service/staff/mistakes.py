"""The mistakes that the most learners have made at a placement."""

from collections import defaultdict
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from grader.report import CheckResult, Report
from grader.service.platform import failures
from grader.service.platform.schema import enrolments, results, submissions
from grader.service.staff.classes import Row, SchoolClass

_MOST_SHOWN = 10  # declared mistakes, and as many others, so that neither crowds out the other
_row = submissions.c


class CommonMistake(NamedTuple):
    """How many learners have ever failed in one way, and the newest attempt that does."""

    learners: int
    sample: str  # the attempt's id
    check: CheckResult  # from its report


def common_mistakes(school_class: SchoolClass, placement: Row) -> list[CommonMistake]:
    """The commonest first."""
    learners: defaultdict[str, set[str]] = defaultdict(set)
    newest: dict[str, int] = {}
    for stored, who, number in school_class.rows(_by_failure(placement)):
        for name in stored.split(failures.SEPARATOR):
            learners[name].update(who.split())
            newest[name] = number
    ranked = sorted(learners, key=lambda name: (-len(learners[name]), name))
    shown = {
        name
        for declared in (True, False)
        for name in [n for n in ranked if failures.is_declared(n) == declared][:_MOST_SHOWN]
    }
    samples = _samples(school_class, {newest[name] for name in shown})
    common = []
    for name in filter(shown.__contains__, ranked):
        sample, checks = samples.get(newest[name], ("", {}))
        if name in checks:  # or else it was regraded or deleted this instant
            common.append(CommonMistake(len(learners[name]), sample, checks[name]))
    return common


def _by_failure(placement: Row) -> sa.Select[*tuple[str, str, int]]:
    """Each value of `failure`, its enrolments, and its newest submission, which gives the order."""
    placed = sa.select(enrolments.c.number).where(enrolments.c.placement == placement.number)
    own = (
        sa.select(_row.enrolment, _row.failure, sa.func.max(_row.number).label("number"))
        .where(_row.enrolment.in_(placed), _row.failure.is_not(None))
        .group_by(_row.enrolment, _row.failure)
        .subquery()
    )
    who = sa.func.aggregate_strings(sa.cast(own.c.enrolment, sa.Text), " ")
    newest = sa.func.max(own.c.number)
    return sa.select(own.c.failure, who, newest).group_by(own.c.failure).order_by(newest)


def _samples(
    school_class: SchoolClass, numbers: set[int]
) -> dict[int, tuple[str, dict[str, CheckResult]]]:
    """The id of each of these submissions, and the failures in its latest report."""
    query = sa.select(_row.number, _row.id, results.c.report).join_from(submissions, results)
    query = query.where(_row.number.in_(numbers), results.c.report.is_not(None))
    latest = {row.number: row for row in school_class.rows(query.order_by(results.c.revision))}
    return {
        number: (row.id, failures.in_report(msgspec.json.decode(row.report, type=Report)))
        for number, row in latest.items()
    }
