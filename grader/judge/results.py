"""Turns verdicts and findings into the checks of a report, with each cause explained once."""

from collections import defaultdict
from collections.abc import Mapping

from grader.course.exercise import Check, Exercise
from grader.i18n import _, localised
from grader.judge.endings import without_details
from grader.judge.findings import FORMAT, WRONG_VALUE, Finding, with_hint
from grader.judge.verdicts import COSTLY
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
            return Finding((check,), _("Some checks did not run: no call returned an answer."))
        return Finding((check,), _("Some checks did not run: earlier ones used up the time."))
    cause = (verdict,) if verdict in COSTLY else WRONG_VALUE
    return Finding(cause, with_hint(without_details(exercise, verdict, check.stretch), check))


def _leaders(findings: Mapping[Check, Finding]) -> dict[Check, str]:
    """For each check that shares its cause, the one among them that explains it best."""
    groups: dict[object, list[Check]] = defaultdict(list)
    by_call = {
        f.example.call: f.cause for f in findings.values() if f.example and f.cause != FORMAT
    }
    for check, finding in findings.items():
        repeats = finding.cause == FORMAT and finding.example
        groups[by_call.get(repeats.call, FORMAT) if repeats else finding.cause].append(check)
    if sum(not check.rule for check in groups[WRONG_VALUE]) <= _MOST_SHOWN_APART:
        for check in groups.pop(WRONG_VALUE):
            example = findings[check].example
            groups[example.call if example else check].append(check)

    def clarity(check: Check) -> tuple[int, ...]:
        example = findings[check].example
        if not example:
            return (2,)
        if findings[check].cause == WRONG_VALUE:
            # Only a hint explains it, and the first topic to fail has the likeliest one.
            return 0, all(case.public for case in check.cases)
        return bool(check.rule), example.expected == "None", len(example.call)

    leaders = {}
    for checks in groups.values():
        leader = min(checks, key=clarity)
        leaders.update({check: leader.id for check in checks if check is not leader})
    return leaders
