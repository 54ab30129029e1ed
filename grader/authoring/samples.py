"""What `grader verify` proves of a homework, beside the proofs of each of its exercises."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from grader.authoring.verification import Result
from grader.course import DEFAULT_SEED
from grader.course.format.author_code import read
from grader.course.format.samples import VERDICTS, Declared, Sample, lacks_optional_module, samples
from grader.course.format.spec import as_tuple
from grader.course.statement import markdown
from grader.engine import Engine
from grader.grading import grade
from grader.grading.homework import grade_assignment
from grader.i18n import LANGUAGES
from grader.model.homework import Assignment, Homework
from grader.sandbox.launchers import Sandbox

# MERGED: Proves that sample submissions get the verdicts that are declared for them.


class CannotRun(Exception):
    """The sample needs an optional module that is not installed."""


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
    problem, checks, _tasks = grade_assignment(
        exercise, sandbox, read(sample.path), staff=False, filename=sample.path.name
    )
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


def verify(engine: Engine, homework: Homework) -> Iterator[Result]:
    """Runs every proof."""
    yield _names_agree(engine, homework)
    yield samples_get_verdicts(engine, homework)
    yield _translations(homework)


def _names_agree(engine: Engine, homework: Homework) -> Result:
    """A name that two tasks ask for has one definition in the student's file."""
    asked = Counter(name for each in homework.exercises for name in each.environment.names)
    sharing = [e for e in homework.exercises if any(asked[n] > 1 for n in e.environment.names)]
    references = [each.reference_path.read_bytes() for each in sharing]

    def fits(source: bytes) -> bool:
        graded = (grade.grade(each, engine.sandbox, source, False)[1] for each in sharing)
        return all(check.verdict == "passed" for checks in graded for check in checks)

    problems = []
    if not any(fits(b"\n".join(order)) for order in (references, references[::-1])):
        names = ", ".join(f"`{name}`" for name, count in asked.items() if count > 1)
        ids = ", ".join(each.id for each in sharing)
        problems.append(f"{ids} ask for different things under the same name: rename {names}")
    return Result("One file can solve every task", problems)


def _translations(homework: Homework) -> Result:
    problems, folder = [], homework.folder
    needs_each = markdown.own_statement(homework) and not (folder / "statement.md").exists()
    for code in LANGUAGES:
        if isinstance(homework.title, dict) and not homework.title.get(code, "").strip():
            problems.append(f"{folder / 'homework.yaml'}: the title has no `{code}` translation")
        if needs_each and not (path := folder / f"statement.{code}.md").exists():
            problems.append(f"{path} is missing: add it, or have one statement.md for all")
    return Result("No translation is missing", problems)
