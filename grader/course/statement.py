"""What a student is given: the statement, with its examples drawn from the cases, and a starter."""

import io
from pathlib import Path

from grader.course.exercise import Exercise
from grader.course.scripts import read
from grader.errors import CourseError
from grader.i18n import LANGUAGES, _, current_language
from grader.values import call_source, show


def statement(exercise: Exercise) -> str:
    """Markdown in the current language, or else in one that the exercise has."""
    names = [f".{current_language()}", "", *(f".{code}" for code in LANGUAGES)]
    paths = (exercise.folder / f"statement{name}.md" for name in names)
    return next((_text(path) for path in paths if path.is_file()), "")


def examples(exercise: Exercise) -> list[tuple[str, str]]:
    """Each public call, and its answer."""
    return [
        (call_source(exercise.function, case.args), show(case.expected))
        for check in exercise.checks
        for case in check.cases
        if case.public
    ]


def starter(exercise: Exercise) -> str:
    if (path := exercise.folder / "starter.py").is_file():
        return _text(path)
    comment = _("Replace the next line with your solution.")
    return f"{exercise.declaration}\n    # {comment}\n    raise NotImplementedError\n"


def _text(path: Path) -> str:
    try:
        return io.StringIO(read(path).decode("utf-8-sig"), newline=None).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CourseError.at(path, line, "save the file as UTF-8") from None
