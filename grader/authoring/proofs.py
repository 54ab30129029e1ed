"""What `grader verify` proves of an exercise or a homework."""

import builtins
import contextlib
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from grader.authoring.advice import (
    free_points,
    idle_cases,
    missing_examples,
    public_hidden_files,
    tolerance_is_set,
)
from grader.authoring.mutation_testing import mutation_test
from grader.authoring.timing import time_margin
from grader.authoring.verification import Result, Verification
from grader.course import DEFAULT_SEED, handout
from grader.course.build.builder import Builder
from grader.course.format.annotations import Misfit
from grader.course.format.exercise_files import ExerciseFiles
from grader.course.format.samples import (
    VERDICTS,
    Declared,
    Sample,
    lacks_optional_module,
    samples,
    source_of,
)
from grader.course.format.sources import read
from grader.course.format.spec import ExerciseSpec, as_tuple
from grader.course.format.yaml_dialect import Document, Where
from grader.course.handout import starter
from grader.engine import Engine
from grader.errors import CourseError
from grader.feedback.examples import case_source
from grader.grading.example_search import failed_checks
from grader.grading.grade import grade, grade_as_attempt
from grader.i18n import LANGUAGES, language
from grader.judge.comparator import compare
from grader.model.case import Case
from grader.model.exercise import (
    Assignment,
    CaseCheck,
    Exercise,
    FormatRule,
    Homework,
    Mistake,
    Text,
)
from grader.model.values.comparing import difference
from grader.model.values.encoding import Drained
from grader.model.values.printing import show
from grader.sandbox.launchers import Sandbox
from grader.submission.source import read_source

_OTHER_SIZES = (10, 20, 30, 50, 70)


class CannotRun(Exception):
    """The sample needs an optional module that is not installed."""


def verify(verification: Verification) -> Iterator[Result]:
    """Runs the proofs of an exercise."""
    exercise, files = verification.exercise, verification.files
    reference = _reference_passes(verification)
    yield reference
    each = partial(verification.each, "samples")
    yield samples_get_verdicts(verification.engine, exercise, each)
    for proof in (_properties, _deterministic, _mistakes_are_caught):
        yield proof(verification)
    yield _translations(exercise, files.document, _texts(files.spec))
    yield tolerance_is_set(verification)
    if any(case.raises for check in files.spec.checks for case in check.cases):
        yield _exceptions_happen(verification)
    for advice in (idle_cases, missing_examples, public_hidden_files):
        if result := advice(exercise):
            yield result
    yield free_points(exercise, verification.sandbox)
    if not reference.problems:  # or else any mutant would count as killed
        yield time_margin(verification)
        yield mutation_test(verification)


def verify_homework(engine: Engine, homework: Homework) -> Iterator[Result]:
    """Runs the proofs of a homework. Each of its exercises has its own too."""
    yield _names_agree(engine, homework)
    yield samples_get_verdicts(engine, homework)
    file = engine.course.homework(homework.id)
    assert file
    texts: dict[Where, Text] = {("questions", q.id, "title"): q.title for q in homework.questions}
    yield _translations(homework, file.document, {("title",): homework.title} | texts)
    yield free_points(homework, engine.sandbox)


def samples_get_verdicts(
    engine: Engine, assignment: Assignment, each: Callable[..., Iterable[list[str]]] = map
) -> Result:
    """Grades every sample of an exercise or a homework. `each` works like `map`."""
    load = partial(engine.course.load, assignment.id, sandbox=engine.sandbox)
    if engine.has_private_seed:  # verdicts are declared for the default one
        declared, other = load(DEFAULT_SEED), assignment
    else:
        declared, other = assignment, load("another seed")
    every, skipped = samples(engine.course.root, declared), []

    def problems_of(sample: Sample) -> list[str]:
        try:
            found = surprises(declared, engine.sandbox, sample)
            if sample.declared == Declared() and not found:  # a server tries it on its own seed
                found = [
                    f"with another seed, {s}" for s in surprises(other, engine.sandbox, sample)
                ]
            return [f"{sample.path}: {each}" for each in found]
        except CannotRun:
            skipped.append(sample)
            return []

    problems = [problem for found in each(problems_of, every) for problem in found]
    absent = f"; {len(skipped)} need {', '.join(assignment.absent_modules)}" if skipped else ""
    counts = f"{len(every) - len(skipped)} run{absent}"
    return Result(f"Sample submissions get their declared verdicts: {counts}", problems)


def surprises(exercise: Assignment, sandbox: Sandbox, sample: Sample) -> list[str]:
    """How a sample's grade differs from what is declared."""
    declared = sample.declared
    problem, checks, *_ = grade(exercise, sandbox, source_of(sample.path))
    if problem and lacks_optional_module(exercise, problem):
        raise CannotRun(problem.message)
    if declared is None:
        return ["verdicts.yaml has no entry for it"]
    if problem and problem.kind != declared.rejected:
        return [f"it is rejected ({problem.kind}): {problem.message}"]
    if declared.rejected:
        return [] if problem else ["it is declared as rejected, but loads"]
    wanted = {check: verdict for verdict in VERDICTS for check in getattr(declared, verdict)}
    found = [
        f"{check.id} is declared as {wanted.get(check.id, 'passed')}, but gets {check.verdict}"
        for check in checks
        if check.verdict != wanted.get(check.id, "passed")
    ]
    named = {check.mistake for check in checks if check.mistake}
    if named != set(as_tuple(declared.mistake)):
        recognised = ", ".join(sorted(named)) or "none"
        expected = ", ".join(as_tuple(declared.mistake)) or "none"
        found.append(f"the declared mistake is {expected}, but it is {recognised}")
    return found


def _reference_passes(verification: Verification) -> Result:
    claim, exercise = "The reference passes in the sandbox", verification.for_reference
    source = read_source(verification.reference)
    problem, checks, *_ = grade_as_attempt(exercise, verification.sandbox, source, staff=True)
    if problem:
        return Result(claim, [f"{exercise.reference_path}:{problem.line or 1}: {problem.message}"])
    problems = []
    for check in checks:
        if check.verdict != "passed":
            case = check.hidden_case or check.example
            where = f"\n{case.call[:300]} gives {case.actual[:300]}" if case else ""
            problems.append(f"{check.id} gets {check.verdict}: {check.message}{where}")
    return Result(claim, problems)


def _properties(verification: Verification) -> Result:
    exercise, files, maker = verification.exercise, verification.files, verification.builder.maker
    formats = [rule for rule in exercise.rules if isinstance(rule, FormatRule)]
    every: list[tuple[CaseCheck, Case]] = []
    for check in exercise.case_checks:
        drawn = maker.drawn(check.id, "another seed", _OTHER_SIZES)
        cases = dict.fromkeys([*check.cases, *exercise.pool(check), *drawn])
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
    """Children with other string hashes must draw the same cases, and give right answers."""
    engine, ours = verification.engine, _all_cases(verification.exercise)

    def built_with(hash_seed: str) -> dict[str, list[Case]]:
        with (
            contextlib.closing(Sandbox(engine.isolation, hash_seed)) as sandbox,
            contextlib.redirect_stderr(io.StringIO()),  # the author has seen these prints
            contextlib.suppress(CourseError),
        ):
            return _all_cases(Builder(verification.files, sandbox).build(engine.seed))
        return {}

    others = [built_with("1"), built_with("2")]
    problems = [
        f"the cases of `{check}`, or their answers, differ between runs: use only the given rng, "
        "and sort a set before iterating over it"
        for check, cases in ours.items()
        if not all(_agree(cases, other.get(check, [])) for other in others)
    ]
    return Result("Generators and the reference are deterministic", problems)


def _all_cases(exercise: Exercise) -> dict[str, list[Case]]:
    return {check.id: [*check.cases, *exercise.pool(check)] for check in exercise.case_checks}


def _agree(ours: list[Case], others: list[Case]) -> bool:
    return len(ours) == len(others) and all(
        (one.pickled, one.stdin, one.files) == (other.pickled, other.stdin, other.files)
        and not compare(one, other.expected)
        for one, other in zip(ours, others, strict=True)
    )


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


def _names_agree(engine: Engine, homework: Homework) -> Result:
    """A name that two tasks ask for has one definition in the student's file."""
    asked = Counter(name for each in homework.exercises for name in each.environment.names)
    sharing = [e for e in homework.exercises if any(asked[n] > 1 for n in e.environment.names)]
    references = [*map(read, dict.fromkeys(each.reference_path for each in sharing))]

    def fits(source: bytes) -> bool:
        graded = (grade(each, engine.sandbox, read_source(source)).checks for each in sharing)
        return all(check.verdict == "passed" for checks in graded for check in checks)

    problems = []
    if not any(fits(b"\n".join(order)) for order in (references, references[::-1])):
        names = ", ".join(f"`{name}`" for name, count in asked.items() if count > 1)
        ids = ", ".join(each.id for each in sharing)
        problems.append(f"{ids} ask for different things under the same name: rename {names}")
    return Result("One file can solve every task", problems)


def _texts(spec: ExerciseSpec) -> dict[Where, Text]:
    texts: dict[Where, Text] = {("title",): spec.title}
    for index, check in enumerate(spec.checks):
        texts |= {("checks", index, "title"): check.title, ("checks", index, "hint"): check.hint}
    return texts | {("mistakes", i, "message"): m.message for i, m in enumerate(spec.mistakes)}


def _translations(assignment: Assignment, document: Document, texts: dict[Where, Text]) -> Result:
    problems = [
        str(document.fault(where, f"the {where[-1]} has no `{code}` translation"))
        for where, text in texts.items()
        for code in LANGUAGES
        if isinstance(text, dict) and not text.get(code, "").strip()
    ]
    starter(assignment)  # raises if its file cannot be read
    for code in LANGUAGES:
        with language(code):
            has_statement = handout.written_statement(assignment)
        path = assignment.folder / f"statement.{code}.md"
        if has_statement and not (path.exists() or path.with_name("statement.md").exists()):
            problems.append(f"{path} is missing: add it, or have one statement.md for all")
    return Result("No translation is missing", problems)
