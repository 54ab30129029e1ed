"""One submission's way through: load it, run the cases, judge them, explain what failed.

Feedback is imported only once something has failed, which makes a passing check start sooner.
"""

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from grader.i18n import _, localised
from grader.judge.verdicts import Scorecard, right_value
from grader.model.case import Case
from grader.model.exercise import Check, Exercise
from grader.model.observation import Ending, Observation
from grader.report import CheckResult, Example, Problem
from grader.sandbox.batch import Batch
from grader.sandbox.launchers import Sandbox
from grader.sandbox.session import Session, Unconfirmed, keeping_children
from grader.submission.source import read_source

if TYPE_CHECKING:
    from grader.feedback.findings import Finding

_MOST_DOUBTS = 2

_prepared: WeakKeyDictionary[Exercise, tuple[Batch, Batch]] = WeakKeyDictionary()


def _batches(exercise: Exercise) -> tuple[Batch, Batch]:
    """The public cases and the hidden ones. They are kept, since every submission needs them."""
    if exercise not in _prepared:
        _prepared[exercise] = (
            Batch((case for case in exercise.cases if case.public), right_value),
            Batch((case for case in exercise.cases if not case.public), right_value),
        )
    return _prepared[exercise]


def not_loaded(exercise: Exercise) -> tuple[CheckResult, ...]:
    """The checks of a file that was rejected."""
    message = _("Not run: the file could not be loaded.")
    return tuple(
        CheckResult(check.id, localised(check.title), "not_run", 0, check.points, message)
        for check in exercise.checks
    )


def grade(
    exercise: Exercise,
    sandbox: Sandbox,
    submitted: str | bytes,
    staff: bool,
    filename: str | None = None,
) -> tuple[Problem | None, tuple[CheckResult, ...]]:
    """Why the file could not be loaded, if it could not, and the result of each check."""
    source = read_source(submitted, filename)
    if isinstance(source, Problem):
        return source, not_loaded(exercise)
    environment, suspects = exercise.environment, set[object]()
    while True:
        doubted = suspects if len(suspects) < _MOST_DOUBTS else None
        session = Session(sandbox, environment, source, suspects=doubted)
        try:
            return _grade_in(session, exercise, sandbox, staff)
        except Unconfirmed as timeout:  # all runs again, since a case may depend on earlier ones
            environment = timeout.environment


def _grade_in(
    session: Session, exercise: Exercise, sandbox: Sandbox, staff: bool
) -> tuple[Problem | None, tuple[CheckResult, ...]]:
    source, card, (public, hidden) = session.source, Scorecard(exercise), _batches(exercise)
    findings: dict[Check, Finding] = {}
    hidden_cases: dict[Check, Example | None] = {}
    with session:
        loading = session.start()
        if loading.last.ending is not Ending.RETURNED:
            return _rejected(exercise, source, loading)
        for case, observation in session.run_public(public):
            judgement = card.judge(case, observation)
            for check in card.record(case, judgement):
                findings[check] = _describe(exercise, check, case, observation, source)
            if judgement.is_bulky:
                session.stop()
        for case, sealed in session.run_hidden(hidden, for_staff=staff):
            judgement = sealed.judged_by(card.judge)
            for check in card.record(case, judgement):
                if staff:
                    finding = _describe(exercise, check, case, sealed.for_staff(), source)
                    hidden_cases[check] = finding.example
            if judgement.is_bulky:
                session.stop()
    card.record_right(session.known_right)
    if not card.any_completed and any(each.is_vital for each in loading.cell_faults):
        return _rejected(exercise, source, loading)
    source_faults = [*loading.source_faults, *_without_recursion(exercise, sandbox, session)]
    if not source_faults and set(card.verdicts().values()) == {"passed"}:
        return None, tuple(
            CheckResult(check.id, localised(check.title), "passed", check.points, check.points)
            for check in card.verdicts()
        )
    from grader.feedback.findings import of_missing_names, of_source_faults
    from grader.feedback.notebook_notes import cell_notes, with_notes
    from grader.feedback.results import results
    from grader.grading.example_search import Explainer

    if card.worst_case:
        limits = exercise.limits
        seconds = loading.seconds + limits.total_seconds / 2
        limits = limits._replace(total_seconds=seconds, wall_seconds=limits.wall_seconds / 10)
        if session.always_loops:
            limits = limits._replace(reserve_seconds=0)
        with (
            Session(
                sandbox,
                session.environment,
                source,
                limits=limits,
                has_timed_out="timeout" in card.verdicts().values(),
            ) as session,
            keeping_children(),
        ):
            findings = Explainer(exercise, source, session, card, findings).explain()
        findings |= of_missing_names(exercise, loading.last.value)
    for rule in exercise.rules:
        if faults := [(what, line) for id, what, line in source_faults if id == rule.id]:
            card.fail(rule)
            findings[rule] = of_source_faults(faults, source)
    checks = results(exercise, card.verdicts(), findings, hidden_cases)
    return None, with_notes(checks, cell_notes(exercise, source, loading))


def _rejected(
    exercise: Exercise, source: str, loading: Observation
) -> tuple[Problem, tuple[CheckResult, ...]]:
    from grader.feedback.rejections import rejection

    return rejection(exercise, source, loading), not_loaded(exercise)


def _without_recursion(
    exercise: Exercise, sandbox: Sandbox, graded: Session
) -> list[tuple[str, str, int]]:
    """A fault for each rule that requires recursion, unless some case shows it."""
    rules = [
        each.rule for each in exercise.environment.source_rules if "recursion" in each.required
    ]
    if not rules:
        return []
    environment = graded.environment._replace(watches_recursion=True)
    limits = exercise.limits.loosened()
    with Session(sandbox, environment, graded.source, limits=limits) as session:
        if session.start().recursed:
            return []
        for _case, sealed in session.run_hidden(sorted(exercise.cases, key=lambda c: c.size)):
            if sealed.judged_by(lambda _case, observation: observation.recursed):
                return []
    return [(rule, "recursion", 0) for rule in rules]


def _describe(
    exercise: Exercise, check: Check, case: Case, observation: Observation, source: str
) -> "Finding":
    from grader.feedback.findings import describe

    return describe(exercise, check, case, observation, source)
