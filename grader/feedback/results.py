"""Puts the explanations into a report's checks, so that each cause is explained once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.feedback import COSTLY_CAUSES, Cause, Explanation
from grader.feedback.explanations import of_verdict
from grader.feedback.pictures import FEWEST_PIXELS
from grader.i18n import _, localised
from grader.model.exercise import CaseCheck, Check, Exercise, FormatRule, Rule, UnchangedRule
from grader.report import CheckResult, Example

# Two unexplained failures may well be two mistakes. More are most often one.
_MOST_SHOWN_APART = 2


def with_explanations(
    exercise: Exercise,
    results: Mapping[Check, CheckResult],
    known: Mapping[Check, Explanation],
    notes: Sequence[str],
) -> tuple[CheckResult, ...]:
    """Every check that has not passed gets a message. `notes` follow each one that has failed."""
    failed = {
        check: known.get(check) or of_verdict(exercise, check, result.verdict)
        for check, result in results.items()
        if result.verdict != "passed"
    }
    hints = {check: _hint(check, failed) for check in failed}
    leaders = _with_bare_failures_led(_leaders(failed), failed, results, hints)
    explained = dict(results)
    for check, explanation in failed.items():
        message = f"{explanation.message} {hints[check]}".strip()
        explained[check] = replace(
            results[check],
            message=message if explanation.cause is Cause.NOT_RUN else "\n".join([message, *notes]),
            example=explanation.example,
            mistake=explanation.detail if explanation.cause is Cause.MISTAKE else None,
            same_as=leaders.get(check),
        )
    return tuple(explained.values())


def waiting_for(unpassed: Sequence[Check]) -> Explanation:
    """For a check that depends on these."""
    titles = ", ".join(_("“{title}”").format(title=localised(each.title)) for each in unpassed)
    message = _("Some checks did not run: {titles} must pass first.").format(titles=titles)
    return Explanation(Cause.NOT_RUN, message)


def _hint(check: Check, failed: Mapping[Check, Explanation]) -> str:
    """A hint is about one topic, so it is no help with a fault that spoils many topics."""
    explanation = failed[check]
    is_bare_limit = (
        explanation.cause in (*COSTLY_CAUSES.values(), Cause.DISK) and not explanation.example
    )
    if explanation.cause not in (Cause.WRONG_VALUE, Cause.FORMAT) and not is_bare_limit:
        return ""
    topics = sum(
        not isinstance(other, Rule) and failed[other].cause == explanation.cause for other in failed
    )
    return localised(check.hint) if isinstance(check, Rule) or topics <= _MOST_SHOWN_APART else ""


def _case_of(example: Example) -> tuple[str | None, ...]:
    return example.call, example.stdin, example.files_id


def _leaders(failed: Mapping[Check, Explanation]) -> dict[Check, str]:
    """For each check that shares its cause, the one among them that explains it best."""
    groups: dict[object, list[Check]] = defaultdict(list)
    shown = {e.example: e for e in failed.values() if e.example and e.cause is not Cause.FORMAT}
    by_case = {_case_of(example): explanation for example, explanation in shown.items()}
    for check, explanation in failed.items():
        if explanation.cause is Cause.NOT_RUN:
            continue
        if explanation.cause is Cause.FORMAT and (example := explanation.example):
            explanation = by_case.get(_case_of(example), explanation)
        groups[explanation.cause, explanation.detail].append(check)
    unexplained = groups[Cause.WRONG_VALUE, ""]
    if sum(isinstance(check, CaseCheck) for check in unexplained) <= _MOST_SHOWN_APART:
        for check in groups.pop((Cause.WRONG_VALUE, "")):
            example = failed[check].example
            groups[_case_of(example) if example else check].append(check)

    def clarity(check: Check) -> tuple[int, ...]:
        example = failed[check].example
        if not example:
            return (2,)
        tiny = sum(each.width * each.height < FEWEST_PIXELS for each in example.pictures)
        if failed[check].cause == Cause.WRONG_VALUE:
            # Topics go from simple to hard, so the first to fail is the place to start.
            is_general = not isinstance(check, CaseCheck) or all(c.public for c in check.cases)
            return 0, tiny, is_general
        return (
            isinstance(check, Rule),
            tiny,
            example.expected == "None",
            len(example.call + (example.stdin or "") + "".join(f.text for f in example.files)),
        )

    leaders = {}
    for checks in groups.values():
        leader = min(checks, key=clarity)
        leaders.update({check: leader.id for check in checks if check is not leader})
    return leaders


def _with_bare_failures_led(
    leaders: Mapping[Check, str],
    failed: Mapping[Check, Explanation],
    results: Mapping[Check, CheckResult],
    hints: Mapping[Check, str],
) -> dict[Check, str]:
    """Puts a bare "fails on a hidden case" under a failure that has an example to work on."""
    shown = [c for c, each in failed.items() if each.example and c not in leaders]
    shown = [check for check in shown if not isinstance(check, UnchangedRule)]
    moved = {}
    for check, explanation in failed.items():
        if check in leaders or explanation.example or explanation.cause != Cause.WRONG_VALUE:
            continue
        # An answer in the wrong form has failed its own check too.
        if shown and (
            isinstance(check, FormatRule) or not (isinstance(check, Rule) or hints[check])
        ):
            alike = (other for other in shown if results[other].verdict == results[check].verdict)
            moved[check] = next(alike, shown[0]).id
    new_ids = {check.id: leader for check, leader in moved.items()}
    return {check: new_ids.get(leader, leader) for check, leader in leaders.items()} | moved
