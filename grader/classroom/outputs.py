"""Files that appear whole or not at all."""

import errno
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from grader.classroom.batch import Row
from grader.classroom.tables import Writer
from grader.errors import UsageError
from grader.formats import text
from grader.text import one_line

_NOT_IN_NAMES = re.compile(r"[^\w .()'-]|^[ .-]")
_NAME_BYTES = 200


@contextmanager
def _staging(target: Path, folder: Path) -> Iterator[Path]:
    """A hidden folder on the target's file system, from which a move cannot stop halfway."""
    try:
        stage = tempfile.TemporaryDirectory(prefix=".grader-", dir=folder)
    except OSError as error:
        raise UsageError(f"cannot write {target}: {error.strerror}") from None
    try:
        with stage as name:
            yield Path(name)
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        raise UsageError(f"cannot write {target}: {error.strerror}") from None


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yields where to write. The file takes its name only if the block ends well."""
    if path.is_dir():
        raise UsageError(f"cannot write {path}: it is a folder")
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        yield path
        return
    target = path.resolve()
    with _staging(path, target.parent) as stage:
        yield stage / "draft"
        if target.exists():
            (stage / "draft").chmod(target.stat().st_mode)
        (stage / "draft").replace(target)


@contextmanager
def whole_text(path: Path) -> Iterator[TextIO]:
    with (
        whole_file(path) as draft,
        draft.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file,
    ):
        yield file


@contextmanager
def feedback_writer(folder: Path) -> Iterator[Writer]:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"cannot write {folder}: it is not a folder")
    taken: set[str] = set()
    with _staging(folder, folder if folder.exists() else folder.parent) as stage:

        def write(row: Row) -> None:
            stem = _NOT_IN_NAMES.sub("_", row.student.label).encode()[:_NAME_BYTES]
            name = stem.decode(errors="ignore")
            while name.casefold() in taken:  # some file systems ignore case
                name = f"{name}_{len(taken)}"
            taken.add(name.casefold())
            heading = "\n".join(one_line(each) for each in (row.student.label, row.note) if each)
            # These go to students, whatever the teacher's own outputs show.
            checks = tuple(replace(check, hidden_case=None) for check in row.report.checks)
            report = text.render(replace(row.report, checks=checks))
            (stage / f"{name}.txt").write_text(f"{heading}\n\n{report}", encoding="utf-8")

        yield write
        folder.mkdir(exist_ok=True)
        for file in list(stage.iterdir()):
            file.replace(folder / file.name)
