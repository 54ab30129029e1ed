"""Turns verdicts and findings into the checks of a report, with each cause explained once."""

from collections import defaultdict
from collections.abc import Mapping

from grader.course.exercise import Check, Exercise
from grader.i18n import _, localised
from grader.judge.endings import without_details
from grader.judge.findings import WRONG_VALUE, Finding, with_hint
from grader.report import CheckResult, Example, Verdict

# Two unexplained failures may well be two mistakes. More are most often one.
_MOST_SHOWN_APART = 2


def results(
    exercise: Exercise,
    verdicts: Mapping[Check, Verdict],
    findings: Mapping[Check, Finding],
    hidden_cases: Mapping[Check, Example | None],
) -> tuple[CheckResult, ...]:
    explained = {
        check: findings.get(check) or _from_verdict(exercise, check, verdict)
        for check, verdict in verdicts.items()
        if verdict != "passed"
    }
    leaders = _leaders(explained)
    return tuple(
        CheckResult(
            check.id,
            localised(check.title),
            verdict,
            0,
            check.points,
            finding.message,
            finding.example,
            finding.mistake,
            leaders.get(check),
            hidden_cases.get(check),
        )
        if (finding := explained.get(check))
        else CheckResult(check.id, localised(check.title), verdict, check.points, check.points)
        for check, verdict in verdicts.items()
    )


def not_loaded(exercise: Exercise) -> tuple[CheckResult, ...]:
    message = _("Not run: the file could not be loaded.")
    return tuple(
        CheckResult(check.id, localised(check.title), "not_run", 0, check.points, message)
        for check in exercise.checks
    )


def _from_verdict(exercise: Exercise, check: Check, verdict: Verdict) -> Finding:
    if verdict == "not_run":
        if check.rule:
            return Finding((check,), _("Not run: no call returned an answer."))
        return Finding((check,), _("Not run: earlier checks used up the time."))
    cause = (verdict,) if verdict in ("timeout", "memory") else (check,)
    return Finding(cause, with_hint(without_details(exercise, verdict), check))


def _leaders(findings: Mapping[Check, Finding]) -> dict[Check, str]:
    """For each check that shares its cause, the one among them with the smallest example."""
    groups = defaultdict(list)
    for check, finding in findings.items():
        groups[finding.cause].append(check)
    if len(groups[WRONG_VALUE]) <= _MOST_SHOWN_APART:
        del groups[WRONG_VALUE]

    def clarity(check: Check) -> tuple[bool, bool, int]:
        example = findings[check].example
        return not example, bool(check.rule), len(example.call) if example else 0

    leaders = {}
    for checks in groups.values():
        leader = min(checks, key=clarity)
        leaders.update({check: leader.id for check in checks if check is not leader})
    return leaders
