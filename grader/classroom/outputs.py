"""Files that appear whole or not at all.

While a class is graded, its outputs grow in files with no name, which even SIGKILL cannot leave.
"""

import errno
import json
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, TextIO, TypeVar, cast

from grader.classroom.batch import Row
from grader.classroom.feedback import feedback
from grader.classroom.tables import Writer
from grader.errors import UsageError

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
