"""Mutation testing: would the cases notice a small mistake in the reference?"""

from collections.abc import Iterable, Iterator

from grader.authoring.inputs import as_written, further_inputs
from grader.authoring.mutants import Mutant, Observed, mutants
from grader.authoring.verification import Result, Verification
from grader.authoring.yaml_writer import flow
from grader.judge.verdicts import judge
from grader.model.case import Case
from grader.model.observation import Ending
from grader.sandbox.session import Session


def mutation_test(verification: Verification) -> Result:
    """Runs each mutant on the cases. For one that survives, it looks for a case to add."""
    exercise, files = verification.exercise, verification.files
    graded = sorted(exercise.cases, key=lambda case: case.size)  # most mutants die on a small one
    every = mutants(verification.reference, exercise.environment.names, _observed(graded))
    killed = verification.each(
        "mutants", lambda mutant: _killer(verification, mutant, graded), every
    )
    survivors = [mutant for mutant, killer in zip(every, killed, strict=True) if not killer]
    further = further_inputs(verification.builder, exercise) if survivors else []
    killers = verification.each(
        "survivors", lambda mutant: _killer(verification, mutant, further), survivors
    )
    marks = [(mark.line, mark.becomes) for mark in files.spec.equivalent_mutants]
    changes = [(mutant.line, mutant.becomes) for mutant in survivors]
    problems = []
    for mutant, change, killer in zip(survivors, changes, killers, strict=True):
        marked = change in marks
        if killer or not marked:
            problems.append("\n".join(_survivor(verification, mutant, killer, marked)))
    for index, mark in enumerate(marks):
        if mark not in changes:
            cause = "no surviving mutant matches this mark: remove it"
            problems.append(str(files.document.fault(("equivalent_mutants", index), cause)))
    equivalent = sum(change in marks for change in changes)
    counts = f"{len(every) - len(survivors)} of {len(every)} killed, {equivalent} marked equivalent"
    return Result(f"Mutants of the reference: {counts}", problems)


def _observed(cases: list[Case]) -> Observed:
    def raising_lines(among: Iterable[Case]) -> set[int]:
        return {line for case in among for each in case.expected.outcomes for line in each.lines}

    return Observed(
        prints=any(case.comparison.printed for case in cases),
        raising_lines=raising_lines(cases),
        message_lines=raising_lines(case for case in cases if case.comparison.message),
    )


def _killer(verification: Verification, mutant: Mutant, cases: list[Case]) -> Case | None:
    exercise = verification.exercise
    with Session(verification.sandbox, exercise.environment, mutant.source) as session:
        if session.start().last.ending is not Ending.RETURNED:
            return exercise.cases[0]
        for case, sealed in session.run_hidden(cases):
            judgement = judge(case, sealed.for_staff(), exercise.rules)
            if judgement.verdict != "passed" or judgement.broken_rules:
                return case
    return None


def _yaml(case: Case) -> str:
    written = as_written(case, case.values)
    keys = {"args": written.args, "run": written.run or None, "inputs": written.inputs or None}
    keys = {
        key: value for key, value in (keys | {"stdin": case.stdin}).items() if value is not None
    }
    if raised := sorted({name for each in case.expected.outcomes for name in each.classes}):
        keys["raises"] = raised
    elif case.steps.function and not case.comparison.judge:
        keys["expect"] = case.answer
    return "{" + ", ".join(f"{key}: {flow(value)}" for key, value in keys.items()) + "}"


def _survivor(
    verification: Verification, mutant: Mutant, killer: Case | None, marked: bool
) -> Iterator[str]:
    but = " (it is marked as equivalent, but is not)" if marked else ""
    yield f"{verification.exercise.reference_path}:{mutant.number}: this mutant survives{but}"
    yield f"- {mutant.line}"
    yield f"+ {mutant.becomes}"
    if killer:
        yield f"This case kills it. If the input is valid, add it to the cases of `{killer.check}`:"
        yield f"  - {_yaml(killer)}"
    else:
        yield "No generated input kills it. Write a case that does, or mark it in exercise.yaml:"
        yield "  equivalent_mutants:"
        yield f"    - line: {flow(mutant.line)}"
        yield f"      becomes: {flow(mutant.becomes)}"
        yield "      reason:  # why no valid input can tell them apart"
