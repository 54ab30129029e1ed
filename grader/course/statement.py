"""What a student is given: the statement, with its examples drawn from the cases, and a starter."""

import io
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

from grader.course.author_code import read
from grader.course.starter import skeleton
from grader.course.transcripts import Transcript, transcript_of
from grader.errors import CourseError
from grader.escaping import one_line
from grader.i18n import LANGUAGES, _, current_language, localised
from grader.model.case import as_shown
from grader.model.homework import Assignment, Homework


def statement(assignment: Assignment) -> str:
    """Markdown. A homework's is its own text, if it has one, then each task's under a heading."""
    if not isinstance(assignment, Homework):
        return own_statement(assignment)
    tasks = (f"## {heading(each)}\n\n{own_statement(each)}" for each in assignment.exercises)
    return "\n\n".join(part.strip() for part in (own_statement(assignment), *tasks)).strip() + "\n"


def own_statement(assignment: Assignment) -> str:
    """The Markdown in its folder: in the current language, or else in one that is there."""
    names = [f".{current_language()}", "", *(f".{code}" for code in LANGUAGES)]
    paths = (assignment.folder / f"statement{name}.md" for name in names)
    return next((_text(path) for path in paths if path.is_file()), "")


def heading(assignment: Assignment) -> str:
    """Its title, on one line."""
    return one_line(localised(assignment.title))


def examples(assignment: Assignment) -> list[Transcript]:
    """Each public case that can be shown, and what a right solution gives for it."""
    shown = (as_shown(c for c in each.cases if c.public) for each in assignment.exercises)
    return [transcript_of(case) for each in shown for case in each.values()]


def example_lines(
    example: Transcript,
    prompted: Callable[[str], str] = lambda code: ">>> " + code.replace("\n", "\n... "),
) -> Iterator[str]:
    """An example as plain text. `prompted` writes one step as it would be typed."""
    texts = [(_("Input"), example.stdin)] if example.stdin else []
    texts += [] if example.steps else [(_("Output"), example.expected)]
    for label, text in texts:
        yield f"{label}:"
        yield textwrap.indent(text.removesuffix("\n"), "    ")
    for code, shown in example.steps:
        yield from filter(None, [prompted(code), shown])
    yield from (f"# {note}" for note in example.notes)


def starter(assignment: Assignment) -> str:
    """The file that a student begins with. A homework's joins those of its tasks."""
    path = assignment.folder / "starter.py"
    if path.is_file():
        return _text(path)
    if not isinstance(assignment, Homework):
        return skeleton(assignment)
    return "\n\n".join(
        f"# {heading(each)}\n\n{starter(each).strip()}\n" for each in assignment.exercises
    )


def _text(path: Path) -> str:
    try:
        return io.StringIO(read(path).decode("utf-8-sig"), newline=None).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CourseError.at(path, line, "save the file as UTF-8") from None
