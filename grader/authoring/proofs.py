"""What `grader verify` proves of an exercise."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator

from grader import grading
from grader.authoring.digest import digests
from grader.authoring.mutation import mutation_test
from grader.authoring.samples import CannotRun, Sample, samples, surprises
from grader.authoring.subject import Result, Subject
from grader.course import DEFAULT_SEED, statement
from grader.course.exercise import Case, Check, Mistake
from grader.course.yaml_reader import Where
from grader.i18n import LANGUAGES, language
from grader.judge.mistakes import failed_checks
from grader.sandbox.session import Session
from grader.values import call_source

_MARGIN = 4
_TIMING_ATTEMPTS = 3
_OTHER_SIZES = (10, 20, 30, 50, 70)


def verify(subject: Subject) -> Iterator[Result]:
    reference = _reference_passes(subject)
    yield reference
    for proof in (_samples, _properties, _deterministic, _mistakes_are_caught, _translations):
        yield proof(subject)
    if not reference.problems:  # or else any mutant would count as killed
        yield _time_margin(subject)
        yield mutation_test(subject)


def _reference_passes(subject: Subject) -> Result:
    problem, checks = grading.grade(subject.exercise, subject.launcher, subject.reference, True)
    problems = (
        [f"{subject.exercise.reference_path}:{problem.line or 1}: {problem.message}"]
        if problem
        else []
    )
    for check in checks if not problem else ():
        if check.verdict != "passed":
            case = check.hidden_case or check.example
            where = f"\n{case.call[:300]} gives {case.actual[:300]}" if case else ""
            problems.append(f"{check.id} gets {check.verdict}: {check.message}{where}")
    return Result("The reference passes in the sandbox", problems)


def _samples(subject: Subject) -> Result:
    course, exercise = subject.engine.course, subject.exercise
    if subject.engine.has_private_seed:  # verdicts are declared for the default one
        exercise = course.load(exercise.id, DEFAULT_SEED)
    every, skipped = samples(course.root, exercise), []

    def problems_of(sample: Sample) -> list[str]:
        try:
            return [f"{sample.path}: {s}" for s in surprises(exercise, subject.launcher, sample)]
        except CannotRun:
            skipped.append(sample)
            return []

    problems = [each for found in subject.each("samples", problems_of, every) for each in found]
    absent = f"; {len(skipped)} need {', '.join(exercise.absent_modules)}" if skipped else ""
    counts = f"{len(every) - len(skipped)} run{absent}"
    return Result(f"Sample submissions get their declared verdicts: {counts}", problems)


def _properties(subject: Subject) -> Result:
    exercise, builder = subject.exercise, subject.builder
    formats = [check for check in exercise.checks if check.rule == "answer_format"]

    def problems() -> Iterator[str]:
        for spec, check in zip(builder.spec.checks, exercise.checks, strict=True):
            others = builder.draw(spec, "another seed", _OTHER_SIZES, public=False)
            for case in dict.fromkeys([*check.cases, *exercise.pool(check), *others]):
                if cause := _off_topic(check, case, formats) or builder.misannotated(case):
                    call = call_source(exercise.function, case.args)[:200]
                    yield f"{case.origin}: {call} {cause}"

    found = builder.guarded(lambda: list(problems()))
    return Result("Every case has the property that its check declares", found)


def _off_topic(check: Check, case: Case, formats: list[Check]) -> str | None:
    try:
        if check.property and not check.property(*case.args):
            return f"lacks the property of `{check.id}`"
    except Exception as error:
        return f"makes the property of `{check.id}` raise {error!r}"
    for rule in formats:
        try:
            if rule.property and not rule.property(case.expected, *case.args):
                return f"has an answer that `{rule.id}` refuses"
        except Exception as error:
            return f"makes the rule of `{rule.id}` raise {error!r}"
    return None


def _deterministic(subject: Subject) -> Result:
    """Other interpreters, with other string hashes, must draw and answer the same cases."""
    job = json.dumps([str(subject.engine.course.root), subject.exercise.id, subject.engine.seed])

    def drawn_elsewhere(hash_seed: str) -> dict[str, str]:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "grader.authoring.digest"],
            input=job,
            capture_output=True,
            text=True,
            env={**os.environ, "PYTHONHASHSEED": hash_seed},
            check=False,
        )
        return {} if done.returncode else dict(json.loads(done.stdout.splitlines()[-1]))

    others = subject.each("generators", drawn_elsewhere, ["1", "2"])
    problems = [
        f"the cases of `{check}`, or their answers, differ between runs: use only the given rng, "
        "and sort a set before iterating over it"
        for check, digest in digests(subject.exercise).items()
        if any(other.get(check) != digest for other in others)
    ]
    return Result("Generators and the reference are deterministic", problems)


def _mistakes_are_caught(subject: Subject) -> Result:
    exercise, builder = subject.exercise, subject.builder

    def fault(mistake: Mistake) -> str | None:
        if not failed_checks(exercise, mistake):
            return "this mistake passes every case"
        raised = [each for each in mistake.answers.values() if isinstance(each, Exception)]
        for error in raised:  # a slip in mistakes.py would be blamed on students who make another
            if type(error) is NameError or len(raised) == len(mistake.answers) > 1:
                return f"this mistake's function is broken: it raises {error!r}"
        return None

    faults = builder.guarded(lambda: [fault(mistake) for mistake in exercise.mistakes])
    problems = [str(builder.document.fault(("mistakes", i), f)) for i, f in enumerate(faults) if f]
    return Result(f"Declared mistakes are caught: {len(faults)}", problems)


def _translations(subject: Subject) -> Result:
    spec, exercise = subject.builder.spec, subject.exercise
    texts: dict[Where, object] = {("title",): spec.title}
    for index, check in enumerate(spec.checks):
        texts |= {("checks", index, "title"): check.title, ("checks", index, "hint"): check.hint}
    texts |= {("mistakes", i, "message"): each.message for i, each in enumerate(spec.mistakes)}
    problems = [
        str(subject.builder.document.fault(where, f"the {where[-1]} has no `{code}` translation"))
        for where, text in texts.items()
        for code in LANGUAGES
        if isinstance(text, dict) and not text.get(code, "").strip()
    ]
    for code in LANGUAGES:
        with language(code):
            has_statement = statement.statement(exercise) and statement.starter(exercise)
        path = exercise.folder / f"statement.{code}.md"
        if has_statement and not (path.exists() or path.with_name("statement.md").exists()):
            problems.append(f"{path} is missing: add it, or have one statement.md for all")
    return Result("No translation is missing", problems)


def _time_margin(subject: Subject) -> Result:
    exercise, limits = subject.exercise, subject.exercise.limits
    for _ in range(_TIMING_ATTEMPTS):  # noise only ever adds time
        with Session(subject.launcher, limits, subject.reference, exercise.function) as session:
            loading = session.start().seconds
            calls = [
                outcome.seconds / check.stretch
                for check, _case, outcome in grading.run_cases(exercise, session)
            ]
        used = {"call_seconds": max(calls, default=0), "total_seconds": loading + sum(calls)}
        shares = {name: seconds / getattr(limits, name) for name, seconds in used.items()}
        problems = [
            f"the reference uses {share:.0%} of {name}. Keep a {_MARGIN}-fold margin with smaller "
            "cases or a higher limit"
            for name, share in shares.items()
            if share * _MARGIN > 1
        ]
        if not problems:
            break
    summary = ", ".join(f"{share:.1%} of {name}" for name, share in shares.items())
    return Result(f"Time limits have margin: {summary}", problems)
