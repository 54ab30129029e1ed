"""One submission's way through: load it, run the cases, judge them, explain what failed."""

from collections.abc import Iterator

from grader.course.exercise import Case, Check, Exercise
from grader.explaining import Explainer
from grader.judge.findings import Finding, describe
from grader.judge.problems import load_problem
from grader.judge.results import not_loaded, results
from grader.judge.source import read_source
from grader.judge.verdicts import Scorecard, verdict_of
from grader.report import CheckResult, Problem
from grader.sandbox.launch import Launcher
from grader.sandbox.outcome import Outcome
from grader.sandbox.session import Session


def grade(
    exercise: Exercise, launcher: Launcher, submitted: str | bytes, staff: bool
) -> tuple[Problem | None, tuple[CheckResult, ...]]:
    source = read_source(submitted)
    if isinstance(source, Problem):
        return source, not_loaded(exercise)
    card = Scorecard(exercise)
    public: dict[Check, Finding] = {}
    hidden: dict[Check, Finding] = {}
    with Session(launcher, exercise.limits, source, exercise.function) as session:
        loading = session.start()
        if not session.running:
            return load_problem(exercise, source, loading), not_loaded(exercise)
        for check, case, outcome in run_cases(exercise, session, staff):
            for broken in card.record(check, case, outcome):
                if case.public or staff:
                    finding = describe(exercise, broken, case, outcome, source)
                    (public if case.public else hidden)[broken] = finding
    findings = {}
    if card.worst_case:
        limits = exercise.limits
        budget = loading.seconds + limits.total_seconds / 2
        limits = limits._replace(total_seconds=budget, wall_seconds=limits.wall_seconds / 10)
        with Session(launcher, limits, source, exercise.function) as session:
            findings = Explainer(exercise, source, session, card, public).explain()
    hidden_cases = {check: finding.example for check, finding in hidden.items()}
    return None, results(exercise, card.verdicts(), findings, hidden_cases)


def run_cases(
    exercise: Exercise, session: Session, staff: bool = False
) -> Iterator[tuple[Check, Case, Outcome]]:
    """Every public case has its answer before any hidden one is sent."""
    abandoned: set[Check] = set()
    for public in (True, False):
        pending = [(k, case) for k in exercise.checks for case in k.cases if case.public is public]
        while pending := [each for each in pending if each[0] not in abandoned]:
            if not session.resume():
                return
            pickled = [case.pickled for _, case in pending]
            stretches = [check.stretch for check, _ in pending]
            done = 0
            for outcome in session.call(pickled, with_text=public or staff, stretches=stretches):
                check, case = pending[done]
                done += 1
                yield check, case, outcome
                # More huge wrong answers would only spend the time that other checks need.
                if outcome.bulky and verdict_of(exercise, case, outcome) != "passed":
                    session.stop()
                if not session.running:
                    abandoned.add(check)
            del pending[:done]
