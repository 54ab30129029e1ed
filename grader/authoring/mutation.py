"""Mutation testing: would the cases notice a small mistake in the reference?"""

from collections.abc import Iterator

from grader.authoring.inputs import further_inputs
from grader.authoring.mutants import Mutant, mutants
from grader.authoring.subject import Result, Subject
from grader.authoring.yaml_writer import flow
from grader.course.exercise import Case, Check
from grader.judge.verdicts import faults
from grader.sandbox.session import Session

Trial = tuple[Check, Case]


def mutation_test(subject: Subject) -> Result:
    exercise, builder = subject.exercise, subject.builder
    graded = [(check, case) for check in exercise.checks for case in check.cases]
    graded.sort(key=lambda trial: len(trial[1].pickled))  # most mutants die on a small case
    every = mutants(subject.reference)
    killed = subject.each("mutants", lambda mutant: _killer(subject, mutant, graded), every)
    survivors = [mutant for mutant, killer in zip(every, killed, strict=True) if not killer]
    further = builder.guarded(lambda: further_inputs(builder, exercise)) if survivors else []
    killers = subject.each("survivors", lambda mutant: _killer(subject, mutant, further), survivors)
    marks = [(mark.line, mark.becomes) for mark in builder.spec.equivalent_mutants]
    changes = [(mutant.line, mutant.becomes) for mutant in survivors]
    problems = []
    for mutant, change, killer in zip(survivors, changes, killers, strict=True):
        marked = change in marks
        if killer or not marked:
            problems.append("\n".join(_survivor(subject, mutant, killer, marked)))
    for index, mark in enumerate(marks):
        if mark not in changes:
            cause = "no surviving mutant matches this mark: remove it"
            problems.append(str(builder.document.fault(("equivalent_mutants", index), cause)))
    equivalent = sum(change in marks for change in changes)
    counts = f"{len(every) - len(survivors)} of {len(every)} killed, {equivalent} marked equivalent"
    return Result(f"Mutants of the reference: {counts}", problems)


def _killer(subject: Subject, mutant: Mutant, trials: list[Trial]) -> Trial | None:
    exercise = subject.exercise
    with Session(subject.launcher, exercise.limits, mutant.source, exercise.function) as session:
        if not session.resume():
            return trials[0]
        pickled = [case.pickled for _, case in trials]
        stretches = [check.stretch for check, _ in trials]
        outcomes = session.call(pickled, with_text=False, stretches=stretches)
        for (check, case), outcome in zip(trials, outcomes, strict=False):
            if any(faults(exercise, check, case, outcome)):
                return check, case
    return None


def _survivor(
    subject: Subject, mutant: Mutant, killer: Trial | None, marked: bool
) -> Iterator[str]:
    but = " (it is marked as equivalent, but is not)" if marked else ""
    yield f"{subject.exercise.reference_path}:{mutant.number}: this mutant survives{but}"
    yield f"- {mutant.line}"
    yield f"+ {mutant.becomes}"
    if killer:
        check, case = killer
        yield f"This case kills it. If the input is valid, add it to the cases of `{check.id}`:"
        yield f"  - {{args: {flow(list(case.args))}, expect: {flow(case.expected)}}}"
    else:
        yield "No generated input kills it. Write a case that does, or mark it in exercise.yaml:"
        yield "  equivalent_mutants:"
        yield f"    - line: {flow(mutant.line)}"
        yield f"      becomes: {flow(mutant.becomes)}"
        yield "      reason:  # why no valid input can tell them apart"
