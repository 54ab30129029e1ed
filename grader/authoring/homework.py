"""What `grader verify` proves of a homework, beside the proofs of each of its exercises."""

from collections import Counter
from collections.abc import Iterator

from grader import grading
from grader.authoring.samples import samples_get_verdicts
from grader.authoring.verification import Result
from grader.course import statement
from grader.engine import Engine
from grader.i18n import LANGUAGES
from grader.model.homework import Homework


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
        graded = (grading.grade(each, engine.sandbox, source, False)[1] for each in sharing)
        return all(check.verdict == "passed" for checks in graded for check in checks)

    problems = []
    if not any(fits(b"\n".join(order)) for order in (references, references[::-1])):
        names = ", ".join(f"`{name}`" for name, count in asked.items() if count > 1)
        ids = ", ".join(each.id for each in sharing)
        problems.append(f"{ids} ask for different things under the same name: rename {names}")
    return Result("One file can solve every task", problems)


def _translations(homework: Homework) -> Result:
    problems, folder = [], homework.folder
    needs_each = statement.own_statement(homework) and not (folder / "statement.md").exists()
    for code in LANGUAGES:
        if isinstance(homework.title, dict) and not homework.title.get(code, "").strip():
            problems.append(f"{folder / 'homework.yaml'}: the title has no `{code}` translation")
        if needs_each and not (path := folder / f"statement.{code}.md").exists():
            problems.append(f"{path} is missing: add it, or have one statement.md for all")
    return Result("No translation is missing", problems)
