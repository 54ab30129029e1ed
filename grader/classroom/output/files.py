"""Files that appear whole or not at all.

While a class is graded, its outputs grow in files with no name, which even SIGKILL cannot leave.
"""

import errno
import json
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, TextIO, TypeVar, cast

from grader.classroom.batch import Row
from grader.classroom.output.tables import Writer
from grader.errors import UsageError
from grader.escaping import one_line
from grader.i18n import _
from grader.render import html, text

# MERGED: What one student gets back from a graded class.


def feedback(row: Row, form: str) -> str:
    """A file's content, as `text` or `html`. It has no hidden case and no repair."""
    left = "" if row.graded else _("The score below is not a grade: your teacher decides.")
    heading = [one_line(line) for line in (row.student.label, row.note, left) if line]
    # These go to students, whatever the teacher's own outputs show.
    checks = tuple(replace(check, hidden_case=None) for check in row.report.checks)
    report = replace(row.report, checks=checks)
    hint = row.advice.hint.message if row.advice else None
    if form == "html":
        paragraphs = "".join(f"<p>{escape(line)}</p>" for line in heading)
        header = f'<header class="grader-report">{paragraphs}</header>'
        return html.render(report, hint).replace("<body>", f"<body>{header}", 1)
    ending = ["", *text.PLAIN.wrap(hint)] if hint else []
    return "\n".join([*heading, "", text.render(report).removesuffix("\n"), *ending]) + "\n"


# MERGED: Keeps a run from replacing its own inputs, or the results of another exercise.
#
# A gradebook has no room to say which exercise filled it, so a hidden file beside each output does.


def refuse_overwriting(inputs: list[Path], outputs: list[Path], exercise: str) -> None:
    """Raises `UsageError` if writing the outputs would lose something."""
    paths = [path.resolve() for path in inputs + outputs]
    if len(set(paths)) < len(paths):
        raise UsageError("each input and output needs a name of its own")
    for output in outputs:
        earlier = _exercise_of(output)
        if earlier and earlier != exercise:
            raise UsageError(
                f"{output} holds the results of {one_line(earlier)}. "
                f"Choose another name for those of {exercise}, or remove it"
            )


def label_outputs(outputs: list[Path], exercise: str) -> None:
    """Records which exercise the finished outputs are of."""
    for output in filter(_holds_results, outputs):
        with suppress(OSError):  # the results are written, and matter more than their label
            _label(output).write_text(exercise, encoding="utf-8")


def _exercise_of(output: Path) -> str | None:
    with suppress(OSError):
        if _holds_results(output):
            return _label(output).read_text(encoding="utf-8", errors="replace").strip()
    return None


def _holds_results(output: Path) -> bool:
    return output.is_file() or (output.is_dir() and any(output.iterdir()))


def _label(output: Path) -> Path:
    target = output.resolve()
    return target.parent / f".{target.name}.grader-exercise"


_NOT_IN_NAMES = re.compile(r"[^\w .()'-]|^[ .-]")
_NAME_BYTES = 200
_TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "surrogateescape", "newline": ""}
_T = TypeVar("_T")


@contextmanager
def _scratch(target: Path, create: Callable[[], AbstractContextManager[_T]]) -> Iterator[_T]:
    """A temporary file or folder, whose troubles are reported as the target's."""
    try:
        scratch = create()
    except OSError as error:
        raise UsageError(f"cannot write {target}: {error.strerror}") from None
    try:
        with scratch as opened:
            yield opened
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        raise UsageError(f"cannot write {target}: {error.strerror}") from None


def _nameless(target: Path, folder: Path) -> AbstractContextManager[TextIO]:
    return _scratch(target, lambda: cast(TextIO, TemporaryFile("w+", dir=folder, **_TEXT)))


def is_stream(path: Path) -> bool:
    """A pipe or a device is written in place, since it must not be replaced."""
    if path.is_dir():
        raise UsageError(f"cannot write {path}: it is a folder")
    return path.exists() and not path.is_file()


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yields where to write. The file takes its name only if the block ends well."""
    if is_stream(path):
        yield path
        return
    target = path.resolve()
    # On the target's file system, a move cannot stop halfway.
    with _scratch(path, lambda: TemporaryDirectory(prefix=".grader-", dir=target.parent)) as stage:
        draft = Path(stage, "draft")
        yield draft
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)


@contextmanager
def whole_text(path: Path, place: Callable[[str], object] | None = None) -> Iterator[TextIO]:
    """Yields a file to write, which becomes `path`, or goes to `place`, if the block ends well."""
    if is_stream(path):
        with path.open("w", **_TEXT) as stream:
            yield stream
        return
    with _nameless(path, path.resolve().parent) as held:
        yield held
        held.seek(0)
        if place:
            place(held.read())
            return
        with whole_file(path) as draft:
            draft.write_text(held.read(), **_TEXT)


@contextmanager
def feedback_writer(
    folder: Path, form: str, place: Callable[[Path, Iterator[tuple[str, str, str]]], object]
) -> Iterator[Writer]:
    """Yields a writer of one report per student. They go to `place` if the block ends well."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"cannot write {folder}: it is not a folder")
    taken: set[str] = set()
    with _nameless(folder, folder if folder.exists() else folder.parent) as held:

        def write(row: Row) -> None:
            stem = _NOT_IN_NAMES.sub("_", row.student.label).encode()[:_NAME_BYTES]
            name = stem.decode(errors="ignore")
            while name.casefold() in taken:  # some file systems ignore case
                name = f"{name}_{len(taken)}"
            taken.add(name.casefold())
            file = f"{name}.html" if form == "html" else f"{name}.txt"
            print(json.dumps([file, row.student.id, feedback(row, form)]), file=held)

        yield write
        held.seek(0)
        place(folder, map(json.loads, held))
