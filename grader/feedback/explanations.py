"""Gives each failed check of a report its explanation, and shows each cause only once."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from grader.escaping import one_line, visible
from grader.feedback import COSTLY_CAUSES, Cause, Explanation, answers, examples
from grader.feedback.answers import ANSWER_LENGTH, subtle_difference
from grader.feedback.errors import cell_notes, failure_message, without_details
from grader.feedback.examples import line_in
from grader.feedback.files import files_id, given_files, wrong_files
from grader.feedback.pictures import FEWEST_PIXELS, pictures_of
from grader.feedback.tables import tables_of
from grader.i18n import _, localised
from grader.judge.comparator import (
    Aspect,
    Mismatch,
    can_be_tested,
    compare,
    first_unequal,
    is_accident,
    tidy_output,
)
from grader.judge.verdicts import verdict_of
from grader.model.case import Case
from grader.model.environment import PRINTED_BYTES
from grader.model.exercise import (
    CaseCheck,
    Check,
    Exercise,
    FormatRule,
    Mistake,
    Rule,
    UnchangedRule,
)
from grader.model.observation import RAISED, Ending, Observation, Outcome
from grader.model.values.comparing import Equality
from grader.model.values.printing import show
from grader.report import CheckResult, Example, Verdict
from grader.submission.layout import locate
from grader.submission.source import source_line

_NUMERAL_LENGTH = 100
_ASSERTION_LENGTH, _ASSERTION_LINES = 600, 8
# Two unexplained failures may well be two mistakes. More are most often one.
_MOST_SHOWN_APART = 2


def of_case(
    exercise: Exercise, check: Check, case: Case, observation: Observation, source: str
) -> Explanation:
    """For a case that counts against a check. It always has an example."""
    step, mismatch = last_shown_step(check, case, observation)
    case = case.for_students
    example = _example(case, observation, step, mismatch, source)
    if mismatch:
        found = _of_mismatch(exercise, case, observation, mismatch, example)
    else:
        found = answers.unwanted_change(case, observation.inputs_after, example)
    outcome, cause, message = observation.outcomes[step], found.cause, found.message
    if isinstance(check, FormatRule) and cause in (Cause.WRONG_VALUE, Cause.LOOKS_THE_SAME):
        cause, message = Cause.FORMAT, _("The answer is not in the required form.")
    if outcome.line and cause is Cause.TIMEOUT:
        stopped = _("The call was stopped on line {line}.")
        message += " " + stopped.format(line=line_in(source, outcome.line))
    notes = [*examples.step_notes(case, step), *cell_notes(exercise, source, observation)]
    is_none = bool(mismatch and mismatch.aspect is Aspect.VALUE and outcome.value is None)
    return Explanation(
        cause,
        visible("\n".join([message, *notes])),
        found.example and replace(found.example, actual=one_line(found.example.actual)),
        found.detail,
        returned_none=is_none,
        printed_answer=is_none and _prints(case.expected.outcomes[step].value, outcome),
    )


def last_shown_step(
    check: Check, case: Case, observation: Observation
) -> tuple[int, Mismatch | None]:
    """Where an example ends, and what is wrong there. One of a changed input is shown whole."""
    mismatch = None if isinstance(check, UnchangedRule) else compare(case, observation)
    return mismatch.step if mismatch else len(observation.outcomes) - 1, mismatch


def _example(
    case: Case, observation: Observation, step: int, mismatch: Mismatch | None, source: str
) -> Example:
    """Shows the step's value or exception. Other faults put their own two sides in its place."""
    outcome = observation.outcomes[step]
    expected = examples.expected_text(case, step)
    actual = examples.result_text(case, outcome, max(ANSWER_LENGTH, 2 * len(expected)))
    if examples.gives_no_value(case, step, case.expected.outcomes[step]):
        expected = _("(no exception)")
    elif case.comparison.then and step == case.steps.answer_step:
        expected = _("(an answer that passes the test)")
    if examples.gives_no_value(case, step, outcome):
        actual = _("(no exception)")
    printed = "".join(each.printed for each in observation.outcomes[: step + 1])
    line, cell, file = locate(source, outcome.line) if outcome.line else (None, None, None)
    return Example(
        call=examples.case_source(case, step),
        expected=expected,
        actual=actual,
        printed=visible(printed[:PRINTED_BYTES]),
        traceback=examples.traceback_text(source, outcome),
        line=line,
        cell=cell,
        file=file,
        stdin=examples.shown_input(case),
        pictures=pictures_of(case, observation, mismatch),
        tables=tables_of(case, observation, mismatch),
        files=given_files(case),
        files_id=files_id(case),
    )


def _of_mismatch(
    exercise: Exercise, case: Case, observation: Observation, mismatch: Mismatch, example: Example
) -> Explanation:
    """The words for each aspect in which a case can be wrong."""
    found, step = mismatch.difference, mismatch.step
    match mismatch.aspect:
        case Aspect.VALUE if found:
            both = case.expected.outcomes[step].value, observation.outcomes[step].value
            return answers.wrong_answer(exercise, case, found, example, both)
        case Aspect.ARGUMENTS if found:
            return answers.wrong_change(case, observation, found, example)
        case Aspect.FILES if mismatch.file:
            return wrong_files(case, observation, mismatch.file, example)
        case Aspect.ASSERTION | Aspect.CLAIM if mismatch.compared:
            is_claim = mismatch.aspect is Aspect.CLAIM
            sides = answers.wrong_comparison(case, mismatch.compared, is_claim, example)
            authors_words = observation.outcomes[step].exception_message
            return replace(sides, message=f"{sides.message}\n{authors_words}".strip())
        case Aspect.ASSERTION:
            message = _("An assertion fails.")
        case Aspect.JUDGED if case.comparison.then:
            message = _unmet_condition(case, observation.outcomes[step])
        case Aspect.JUDGED:
            message = _("The answer is not one of the right ones. One that is right is shown.")
        case Aspect.NO_EXCEPTION:
            message = _("Here the code must raise {name}, but it raises nothing.")
            message = message.format(name=case.expected.outcomes[step].classes[0])
        case Aspect.MESSAGE if found:
            message = _("The exception is right, but its message is not.")
            message = f"{message} {subtle_difference(found.expected, found.actual)}".strip()
        case Aspect.PRINTED if found:
            return _of_printed(case, found.expected, found.actual, example)
        case _:
            return _of_ending(exercise, case, observation, mismatch, example)
    return Explanation(Cause.WRONG_VALUE, message, example)


def _unmet_condition(case: Case, outcome: Outcome) -> str:
    """Its statements, and the first lines of the assertion's own words, such as NumPy's."""
    lines = [_("The answer fails this test:"), examples.condition_text(case)]
    answer = tidy_output(outcome.printed) if case.steps.is_program else outcome.value
    answer = case.comparison.copy_of(answer)
    refusal = getattr(case.comparison.judge, "refusal", None)
    found = refusal(answer) if refusal and can_be_tested(answer, None) else None
    if found and isinstance(found[1], AssertionError):
        words = str(found[1])[:_ASSERTION_LENGTH].splitlines()
        lines += [each for each in words if each.strip()][:_ASSERTION_LINES]
    return "\n".join(lines)


def _of_printed(case: Case, expected: str, actual: str, example: Example) -> Explanation:
    message = _("The printed text is wrong.") if actual else _("Nothing is printed.")
    nearest, about_number = expected, ""
    if case.comparison.numbers:
        nearest, about_number = _with_right_lines(expected, actual, case.comparison.equality)
    message = f"{message} {about_number or subtle_difference(nearest, actual)}".strip()
    example = replace(
        example,
        expected=show(expected),
        actual=show(actual, 2 * ANSWER_LENGTH),
        diff=examples.line_diff(nearest, actual),
    )
    return Explanation(Cause.WRONG_VALUE, message, example)


def _with_right_lines(expected: str, actual: str, equality: Equality) -> tuple[str, str]:
    """The expected text with the solution's right lines, and words if a number goes wrong first."""
    lines, message = expected.split("\n"), None
    for at, (ours, theirs) in enumerate(zip(lines, actual.split("\n"), strict=False)):
        match first_unequal(ours, theirs, equality):
            case None:
                lines[at] = theirs
            case wanted, got, True if message is None:
                message = _("Line {line} has {actual}, where {expected} is expected.")
                message = message.format(line=at + 1, actual=_cut(got), expected=_cut(wanted))
            case _:
                message = message or ""
    return "\n".join(lines), message or ""


def _cut(numeral: str) -> str:
    return numeral if len(numeral) <= _NUMERAL_LENGTH else numeral[:_NUMERAL_LENGTH] + "…"


def _of_ending(
    exercise: Exercise, case: Case, observation: Observation, mismatch: Mismatch, example: Example
) -> Explanation:
    outcome, wanted = observation.outcomes[mismatch.step], case.expected.outcomes[mismatch.step]
    if outcome.ending is Ending.MISSING:
        return Explanation(Cause.MISSING_NAME, _undefined(outcome.text), example, outcome.text)
    message = failure_message(exercise, outcome, case.time_factor)
    if outcome.ending is Ending.DISK:
        return Explanation(Cause.DISK, message, example)
    if cause := COSTLY_CAUSES.get(verdict_of(mismatch, observation)):
        return Explanation(cause, message, example)
    if wanted.classes and outcome.ending in RAISED:
        if is_accident(wanted, outcome):
            advice = _(
                "Here the code must raise {name} on purpose, with `raise`. This error is an "
                "accident, and does not count."
            )
        elif outcome.exception_name == wanted.classes[0]:
            advice = _("Here the code must raise {name}, but it raises another class of that name.")
        else:
            advice = _("Here the code must raise {name}, or a subclass of it.")
        message = f"{advice.format(name=wanted.classes[0])}\n{message}"
    return Explanation(Cause.ERROR, message, example, f"{outcome.exception_name} {outcome.line}")


def _prints(answer: Any, outcome: Outcome) -> bool:
    text = answer if type(answer) is str else show(answer)
    pattern = rf"(?<![\w.-]){re.escape(text)}(?!\w|\.\d)"
    printed = outcome.printed[-PRINTED_BYTES:]
    last_line = printed.rstrip().rfind("\n") + 1
    return bool(printed) and any(each.end() >= last_line for each in re.finditer(pattern, printed))


def of_mistake(mistake: Mistake, example: Example | None) -> Explanation:
    """The author's own words for a misconception."""
    return Explanation(Cause.MISTAKE, localised(mistake.message), example, mistake.id)


def of_missing_return(known: Mapping[Check, Explanation]) -> dict[Check, Explanation]:
    """For a function that never gives a value. One stray match in its prints proves nothing."""
    silent = {check: each for check, each in known.items() if each.returned_none}
    if all(each.printed_answer for each in silent.values()):
        message = _("The function prints its answer. Use `return`: printing is not returning.")
    else:
        message = _("The function returned None every time. Is a `return` missing?")
    return {c: Explanation(Cause.NO_RETURN, message, each.example) for c, each in silent.items()}


def of_kept_state(example: Example | None = None) -> Explanation:
    """For a case that passes alone, and fails after others."""
    message = _(
        "The code passes this case alone, but fails it after other calls: it keeps state. Look "
        "for a global variable, a class attribute that all objects share, a default argument such "
        "as `seen=[]`, a cache, or `random`."
    )
    return Explanation(Cause.STATE, message, example)


def of_full_disk(exercise: Exercise) -> Explanation:
    """For a case that may not be shown, and that wrote too much."""
    return Explanation(Cause.DISK, failure_message(exercise, Outcome(Ending.DISK)))


def of_unrepeated_failure() -> Explanation:
    """For a public case that failed, but that cannot be shown as an example."""
    message = _(
        "The code fails on a public case. There is no example, because the failure could not be "
        "repeated with only the data that you may see."
    )
    return Explanation(Cause.WRONG_VALUE, message)


def of_missing_names(exercise: Exercise, missing: Any) -> dict[Check, Explanation]:
    """For the checks that need a name which the file does not define. Loading lists those."""
    found: dict[Check, Explanation] = {}
    for check in exercise.case_checks if type(missing) is list and missing else ():
        needed = {name for case in check.cases for name in case.steps.needs}
        outcomes = (outcome for case in check.cases for outcome in case.expected.outcomes)
        needed |= {outcome.classes[0] for outcome in outcomes if outcome.classes}
        undefined = [n for n in exercise.environment.names if n in needed and n in missing]
        if names := ", ".join(undefined):
            found[check] = Explanation(Cause.MISSING_NAME, _undefined(names), detail=names)
    return found


def _undefined(names: str) -> str:
    return _("The file does not define {names}, which this check needs.").format(names=names)


def of_source_faults(faults: Sequence[tuple[str, int]], source: str) -> Explanation:
    """Each fault is a feature and the line that uses it, or 0 if it is required and absent."""
    message = visible("\n".join(_source_fault(feature, line, source) for feature, line in faults))
    return Explanation(Cause.SOURCE, message, detail=message)


def _source_fault(feature: str, line: int, source: str) -> str:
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


def _of_verdict(exercise: Exercise, check: Check, verdict: Verdict) -> Explanation:
    """For a check of which nothing else may be told."""
    if verdict == "not_run":
        if isinstance(check, Rule):
            message = _("Some checks did not run: no call returned an answer.")
        else:
            message = _("Some checks did not run: earlier ones used up the time.")
        return Explanation(Cause.NOT_RUN, message, detail=check.id)
    factor = check.time_factor if isinstance(check, CaseCheck) else 1
    cause = COSTLY_CAUSES.get(verdict, Cause.WRONG_VALUE)
    return Explanation(cause, without_details(exercise, verdict, factor))


def with_explanations(
    exercise: Exercise,
    results: Mapping[Check, CheckResult],
    known: Mapping[Check, Explanation],
    notes: Sequence[str],
) -> tuple[CheckResult, ...]:
    """Every check that has not passed gets a message. `notes` follow each one that has failed."""
    failed = {
        check: known.get(check) or _of_verdict(exercise, check, result.verdict)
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
