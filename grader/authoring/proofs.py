"""What `grader verify` proves of an exercise."""

import builtins
import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from grader.authoring.advice import idle_cases, missing_examples, tolerance_is_set
from grader.authoring.digest import digests
from grader.authoring.mutation_testing import mutation_test
from grader.authoring.samples import samples_get_verdicts
from grader.authoring.timing import time_margin
from grader.authoring.verification import Result, Verification
from grader.course.format.annotations import Misfit
from grader.course.format.exercise_files import ExerciseFiles
from grader.course.format.spec import as_tuple
from grader.course.format.yaml_reader import Where
from grader.course.statement import markdown
from grader.feedback.examples import case_source
from grader.grading import grade
from grader.grading.example_search import failed_checks
from grader.i18n import LANGUAGES, language
from grader.model.case import Case
from grader.model.exercise import CaseCheck, FormatRule, Mistake
from grader.model.values.comparing import difference
from grader.model.values.encoding import Drained
from grader.model.values.printing import show

_OTHER_SIZES = (10, 20, 30, 50, 70)


def verify(verification: Verification) -> Iterator[Result]:
    """Runs every proof."""
    reference = _reference_passes(verification)
    yield reference
    each = partial(verification.each, "samples")
    yield samples_get_verdicts(verification.engine, verification.exercise, each)
    for proof in (_properties, _deterministic, _mistakes_are_caught, _translations):
        yield proof(verification)
    yield tolerance_is_set(verification)
    if any(case.raises for check in verification.files.spec.checks for case in check.cases):
        yield _exceptions_happen(verification)
    for advice in (idle_cases, missing_examples):
        if result := advice(verification.exercise):
            yield result
    if not reference.problems:  # or else any mutant would count as killed
        yield time_margin(verification)
        yield mutation_test(verification)


def _reference_passes(verification: Verification) -> Result:
    problem, checks = grade.grade(
        verification.exercise, verification.sandbox, verification.reference, True
    )
    problems = (
        [f"{verification.exercise.reference_path}:{problem.line or 1}: {problem.message}"]
        if problem
        else []
    )
    for check in checks if not problem else ():
        if check.verdict != "passed":
            case = check.hidden_case or check.example
            where = f"\n{case.call[:300]} gives {case.actual[:300]}" if case else ""
            problems.append(f"{check.id} gets {check.verdict}: {check.message}{where}")
    return Result("The reference passes in the sandbox", problems)


def _properties(verification: Verification) -> Result:
    exercise, files, maker = verification.exercise, verification.files, verification.builder.maker
    formats = [rule for rule in exercise.rules if isinstance(rule, FormatRule)]
    every: list[tuple[CaseCheck, Case]] = []
    for spec, check in zip(files.spec.checks, exercise.checks, strict=True):
        if isinstance(check, CaseCheck):
            drafts = files.guarded(partial(maker.drawn, spec, "another seed", _OTHER_SIZES, False))
            cases = dict.fromkeys([*check.cases, *exercise.pool(check), *maker.answered(drafts)])
            every += [(check, case) for case in cases]

    def problems() -> Iterator[str]:
        for check, case in every:
            if cause := _off_topic(check, case, formats) or _misannotated(files, case):
                yield f"{case.origin}: {case_source(case)[:200]} {cause}"

    found = files.guarded(lambda: list(problems()))
    return Result("Every case has the property that its check declares", found)


def _has_answer(case: Case) -> bool:
    return not case.expected.outcomes[case.steps.answer_step].classes


def _misannotated(files: ExerciseFiles, case: Case) -> str | None:
    """A student who trusts the return annotation would fail such a case."""
    if not case.steps.function or not _has_answer(case) or type(case.answer) is Drained:
        return None
    with contextlib.suppress(Misfit):
        annotated = files.signature(case.steps.function).answer(case.answer)
        if not difference(case.answer, annotated, case.comparison.equality):
            return None
    return f"gives {show(case.answer, 60)}, which is not of the reference's return type"


def _off_topic(check: CaseCheck, case: Case, formats: list[FormatRule]) -> str | None:
    try:
        if check.is_on_topic and not check.is_on_topic(*case.args):
            return f"lacks the property of `{check.id}`"
    except Exception as error:
        return f"makes the property of `{check.id}` raise {error!r}"
    for rule in formats if _has_answer(case) else ():
        try:
            if not rule.accepts(case.answer, *case.args):
                return f"has an answer that `{rule.id}` refuses"
        except Exception as error:
            return f"makes the rule of `{rule.id}` raise {error!r}"
    return None


def _exceptions_happen(verification: Verification) -> Result:
    """`raises` only allows an exception, so a case that forgot to provoke it would test nothing."""
    files, problems = verification.files, []
    for at, spec in enumerate(files.spec.checks):
        cases = () if spec.rule else verification.exercise.check_by_id[spec.id].cases
        for index, (written, case) in enumerate(zip(spec.cases, cases, strict=False)):
            declared = as_tuple(written.raises)
            raised = {name for outcome in case.expected.outcomes for name in outcome.classes}
            if declared and not any(_may_be(name, each) for name in raised for each in declared):
                cause = (
                    f"the reference never raises {' or '.join(declared)} in this case: "
                    "change the case, or remove its `raises`"
                )
                where = ("checks", at, "cases", index, "raises")
                problems.append(str(files.document.fault(where, cause)))
    return Result("Each case raises the exception that it declares", problems)


def _may_be(raised: str, declared: str) -> bool:
    """The check's own `raises` may have named a subclass. Only a built-in one's bases are known."""
    kind = getattr(builtins, raised, None)
    return kind is None or declared in (base.__name__ for base in kind.__mro__)


def _deterministic(verification: Verification) -> Result:
    """Other interpreters, with other string hashes, must draw and answer the same cases."""
    engine = verification.engine
    job = json.dumps(
        [str(engine.course.root), verification.exercise.id, engine.seed, engine.isolation]
    )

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

    others = verification.each("generators", drawn_elsewhere, ["1", "2"])
    problems = [
        f"the cases of `{check}`, or their answers, differ between runs: use only the given rng, "
        "and sort a set before iterating over it"
        for check, digest in digests(verification.exercise).items()
        if any(other.get(check) != digest for other in others)
    ]
    return Result("Generators and the reference are deterministic", problems)


def _mistakes_are_caught(verification: Verification) -> Result:
    exercise, document = verification.exercise, verification.files.document
    predicted = exercise.predict(exercise.mistakes, exercise.cases)

    def fault(mistake: Mistake) -> str | None:
        if not failed_checks(exercise, mistake):
            return "this mistake passes every case"
        runs = (predicted[mistake, case].outcomes for case in exercise.cases)
        raised = [e for run in runs if (e := next((each for each in run if each.classes), None))]
        for error in raised:  # a slip in mistakes.py would be blamed on students who make another
            if error.exception_name == "NameError" or len(raised) == len(exercise.cases) > 1:
                return f"this mistake's function is broken: it raises {error.text}"
        return None

    faults = [fault(mistake) for mistake in exercise.mistakes]
    problems = [str(document.fault(("mistakes", i), f)) for i, f in enumerate(faults) if f]
    return Result(f"Declared mistakes are caught: {len(faults)}", problems)


def _translations(verification: Verification) -> Result:
    spec, exercise = verification.files.spec, verification.exercise
    texts: dict[Where, object] = {("title",): spec.title}
    for index, check in enumerate(spec.checks):
        texts |= {("checks", index, "title"): check.title, ("checks", index, "hint"): check.hint}
    texts |= {("mistakes", i, "message"): each.message for i, each in enumerate(spec.mistakes)}
    problems = [
        str(
            verification.files.document.fault(where, f"the {where[-1]} has no `{code}` translation")
        )
        for where, text in texts.items()
        for code in LANGUAGES
        if isinstance(text, dict) and not text.get(code, "").strip()
    ]
    for code in LANGUAGES:
        with language(code):
            has_statement = markdown.statement(exercise) and markdown.starter(exercise)
        path = exercise.folder / f"statement.{code}.md"
        if has_statement and not (path.exists() or path.with_name("statement.md").exists()):
            problems.append(f"{path} is missing: add it, or have one statement.md for all")
    return Result("No translation is missing", problems)
