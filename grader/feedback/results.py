"""Turns verdicts and findings into the checks of a report, with each cause explained once."""

from collections import defaultdict
from collections.abc import Mapping

from grader.feedback.errors import without_details
from grader.feedback.findings import COSTLY_CAUSES, Cause, Finding
from grader.feedback.pictures import FEWEST_PIXELS
from grader.i18n import _, localised
from grader.model.exercise import CaseCheck, Check, Exercise, FormatRule, Rule, UnchangedRule
from grader.report import CheckResult, Example, Verdict

# Two unexplained failures may well be two mistakes. More are most often one.
_MOST_SHOWN_APART = 2


def results(
    exercise: Exercise,
    verdicts: Mapping[Check, Verdict],
    findings: Mapping[Check, Finding],
    hidden_cases: Mapping[Check, Example | None],
) -> tuple[CheckResult, ...]:
    """The report's checks. One with no finding is described by its verdict alone."""
    explained = {
        check: findings.get(check) or _from_verdict(exercise, check, verdict)
        for check, verdict in verdicts.items()
        if verdict != "passed"
    }
    hints = {check: _hint(check, explained) for check in explained}
    leaders = _leaders(explained)
    leaders = _without_empty_findings(leaders, explained, verdicts, hints)
    return tuple(
        CheckResult(
            check.id,
            localised(check.title),
            verdict,
            0,
            check.points,
            f"{finding.message} {hints[check]}".strip(),
            finding.example,
            finding.detail if finding.cause is Cause.MISTAKE else None,
            leaders.get(check),
            hidden_cases.get(check),
        )
        if (finding := explained.get(check))
        else CheckResult(check.id, localised(check.title), verdict, check.points, check.points)
        for check, verdict in verdicts.items()
    )


def _from_verdict(exercise: Exercise, check: Check, verdict: Verdict) -> Finding:
    if verdict == "not_run":
        if isinstance(check, Rule):
            message = _("Some checks did not run: no call returned an answer.")
        else:
            message = _("Some checks did not run: earlier ones used up the time.")
        return Finding(Cause.NOT_RUN, message, detail=check.id)
    factor = check.time_factor if isinstance(check, CaseCheck) else 1
    cause = COSTLY_CAUSES.get(verdict, Cause.WRONG_VALUE)
    return Finding(cause, without_details(exercise, verdict, factor))


def _hint(check: Check, findings: Mapping[Check, Finding]) -> str:
    """A hint is about one topic, so it is no help with a fault that spoils many topics."""
    finding = findings[check]
    is_bare_limit = finding.cause in COSTLY_CAUSES.values() and not finding.example
    if finding.cause not in (Cause.WRONG_VALUE, Cause.FORMAT) and not is_bare_limit:
        return ""
    topics = sum(
        not isinstance(other, Rule) and findings[other].cause == finding.cause for other in findings
    )
    return localised(check.hint) if isinstance(check, Rule) or topics <= _MOST_SHOWN_APART else ""


def _without_empty_findings(
    leaders: Mapping[Check, str],
    findings: Mapping[Check, Finding],
    verdicts: Mapping[Check, Verdict],
    hints: Mapping[Check, str],
) -> dict[Check, str]:
    """Puts a bare "fails on a hidden case" under a finding that has an example to work on."""
    shown = [c for c, f in findings.items() if f.example and c not in leaders]
    shown = [check for check in shown if not isinstance(check, UnchangedRule)]
    moved = {}
    for check, finding in findings.items():
        if check in leaders or finding.example or finding.cause != Cause.WRONG_VALUE:
            continue
        # An answer in the wrong form has failed its own check too.
        if shown and (
            isinstance(check, FormatRule) or not (isinstance(check, Rule) or hints[check])
        ):
            alike = (other for other in shown if verdicts[other] == verdicts[check])
            moved[check] = next(alike, shown[0]).id
    new_ids = {check.id: leader for check, leader in moved.items()}
    return {check: new_ids.get(leader, leader) for check, leader in leaders.items()} | moved


def _leaders(findings: Mapping[Check, Finding]) -> dict[Check, str]:
    """For each check that shares its cause, the one among them that explains it best."""
    groups: dict[object, list[Check]] = defaultdict(list)
    shown = {f.example: f for f in findings.values() if f.example and f.cause is not Cause.FORMAT}
    by_case = {(example.call, example.stdin): finding for example, finding in shown.items()}
    for check, finding in findings.items():
        if finding.cause is Cause.FORMAT and (example := finding.example):
            finding = by_case.get((example.call, example.stdin), finding)
        groups[finding.cause, finding.detail].append(check)
    unexplained = groups[Cause.WRONG_VALUE, ""]
    if sum(isinstance(check, CaseCheck) for check in unexplained) <= _MOST_SHOWN_APART:
        for check in groups.pop((Cause.WRONG_VALUE, "")):
            example = findings[check].example
            groups[(example.call, example.stdin) if example else check].append(check)

    def clarity(check: Check) -> tuple[int, ...]:
        example = findings[check].example
        if not example:
            return (2,)
        tiny = sum(each.width * each.height < FEWEST_PIXELS for each in example.pictures)
        if findings[check].cause == Cause.WRONG_VALUE:
            # Topics go from simple to hard, so the first to fail is the place to start.
            is_general = not isinstance(check, CaseCheck) or all(c.public for c in check.cases)
            return 0, tiny, is_general
        return (
            isinstance(check, Rule),
            tiny,
            example.expected == "None",
            len(example.call + (example.stdin or "")),
        )

    leaders = {}
    for checks in groups.values():
        leader = min(checks, key=clarity)
        leaders.update({check: leader.id for check in checks if check is not leader})
    return leaders
