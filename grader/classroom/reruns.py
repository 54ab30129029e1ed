"""Puts a run's files in place of the last run's, and loses nothing that a teacher typed there.

A hidden folder beside each output records the last run, and what the grader had for each file.
A file that differs from its record has been edited, and is merged. One that has no record is set
aside, since a typed grade then looks like an old one of ours.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple, TypeVar

import msgspec

from grader.classroom import edits
from grader.classroom.rows import Row
from grader.classroom.sheet import Layout
from grader.errors import UsageError
from grader.escaping import one_line
from grader.i18n import _

_T = TypeVar("_T")


class _Grade(NamedTuple):
    """A student's grade with its corrections, whatever the teacher typed over it."""

    student: str
    score: str | None  # None if the work was not graded


class _RunRecord(NamedTuple):
    """The run that last wrote an output."""

    exercise: str
    grades: dict[str, _Grade]  # by the student's number, or else their name


class _FileRecord(NamedTuple):
    """What the grader had for one file."""

    owner: str  # the student's number, since a namesake can inherit the name of a feedback file
    text: str
    rows: list[edits.RecordedRow]
    replaced: str  # the digest of the file that it was written over, if that differed
    is_fleeting: bool = False  # only a correction made the file, so it goes when that does


class Rerun:
    """One run's dealings with what earlier runs left in its outputs."""

    def __init__(self, exercise: str, files: list[Path], folder: Path | None = None) -> None:
        """Raises `UsageError` if an output cannot be written, or is another exercise's."""
        self._run, self._folder = _RunRecord(exercise, {}), folder
        self._outputs = [each for each in files if not _is_stream(each)] + [*filter(None, [folder])]
        self._earlier: dict[str, _Grade] = {}
        self._placed: set[Path] = set()
        self._remarks: list[str] = []
        self.left: set[Path] = set()  # files whose edits could not be carried over
        for output in self._outputs:
            require_writable(output, as_folder=output == folder)
            last = _last_run(output)
            if last and last.exercise == exercise:
                self._earlier = self._earlier or last.grades
            elif last and (output.is_file() or any(output.glob("*"))):
                raise UsageError(
                    f"{output} holds the results of {one_line(last.exercise)}. "
                    f"Choose another name for those of {exercise}, or remove it"
                )

    def add(self, row: Row) -> None:
        """Notes a student's grade."""
        grade = _Grade(one_line(row.student.label), row.final_text)
        self._run.grades[row.student.id or row.student.label] = grade

    def place(
        self,
        output: Path,
        path: Path,
        text: str,
        layout: Layout | None = None,
        owner: str = "",
        is_fleeting: bool = False,
    ) -> set[int]:
        """Writes `path`, which is the output or a file in it.

        A CSV table needs its `layout`. The result is its rows that keep a typed grade.
        """
        if _is_stream(path):
            write_whole(path, _encoded(text))
            return set()
        path.parent.mkdir(exist_ok=True)
        self._placed.add(path)
        record_path, found = _record_of(output, path), _content(path)
        _settle(record_path, path)
        old = _load(record_path, _FileRecord)
        merged = edits.unedited(text, layout)
        if found.strip() and old and old.owner == owner:
            try:
                merged = _merge(old, found, text, layout) or merged
            except ValueError as cause:
                remark = _(
                    "Not updated, so as to keep your edits: {cause}. Mend the file or move it "
                    "away, and run the command again."
                )
                self._tell(path, remark.format(cause=cause))
                self.left.add(path)
                return set()
        elif found.strip() and found != _encoded(old.text if old else text):
            self._set_aside(output, path, found, text, layout)
        self._tell(path, *merged.remarks)
        content = _encoded(merged.text)
        replaced = "" if content == found else _digest(found)
        record = _FileRecord(owner, text, merged.rows, replaced, is_fleeting)
        if content != found or not old or (old.text, old.rows) != (text, merged.rows):
            _store(record_path.with_suffix(".pending"), record, path)
            write_whole(path, content)
            _settle(record_path, path)
        return {i for i, row in enumerate(merged.rows) if layout and layout.grade in row.typed}

    def _set_aside(
        self, output: Path, path: Path, found: bytes, text: str, layout: Layout | None
    ) -> None:
        names = (versions_of(output) / f"{path.stem}-old-{n}{path.suffix}" for n in count(1))
        copy = next(name for name in names if not name.exists() or name.read_bytes() == found)
        _write_as_private(copy, found, path)
        remark = _("Written anew. If you typed anything, it is in the old file: {copy}")
        self._tell(path, remark.format(copy=copy))
        if layout:
            with suppress(ValueError):  # it is no table of ours
                self._tell(path, *edits.differing_grades(layout, found, text))

    def _tell(self, path: Path, *remarks: str) -> None:
        self._remarks += [one_line(f"{path}: {remark}") for remark in remarks]

    def finish(self) -> list[str]:
        """Records the run, and returns whose grades changed and what became of the edits."""
        for output in self._outputs:
            _store(_hidden(output, "record") / "run", self._run, output)
        if folder := self._folder:
            for path in sorted(set(folder.iterdir()) - self._placed):
                record = _load(_record_of(folder, path), _FileRecord)
                if record and record.is_fleeting and _content(path) == _encoded(record.text):
                    path.unlink()
                    _record_of(folder, path).unlink()
                elif record:
                    self._tell(path, _("This file is from an earlier run, and stays."))
        if not self._earlier:
            return self._remarks
        changes = sorted(self._changes(), key=str.casefold)
        heading = _("Grades that changed since the last run: {count}").format(count=len(changes))
        return [heading, *changes, *self._remarks]

    def _changes(self) -> Iterator[str]:
        def shown(grade: _Grade | None) -> str:
            return (grade.score or _("not graded")) if grade else _("no submission")

        for key, grade in (self._earlier | self._run.grades).items():
            old, new = shown(self._earlier.get(key)), shown(self._run.grades.get(key))
            if old != new:
                line = _("{student}: was {old}, now {new}")
                yield "  " + line.format(student=grade.student, old=old, new=new)


def versions_of(output: Path) -> Path:
    """The folder for the earlier versions of an output's files."""
    target = output.resolve()
    return target.parent / f"{target.name}.versions"


def _merge(old: _FileRecord, found: bytes, new: str, layout: Layout | None) -> edits.Merged | None:
    """None if nothing in the file is the teacher's."""
    if found == _encoded(old.text) and not any(row.typed for row in old.rows):
        return None
    if layout:
        return edits.merge_table(layout, old.rows, found, new)
    return edits.merge_text(old.text, found, new)


def _hidden(output: Path, kind: str) -> Path:
    target = output.resolve()
    return target.parent / f".{target.name}.grader-{kind}"


def _record_of(output: Path, path: Path) -> Path:
    return _hidden(output, "record") / f"{path.resolve().name}.json"


def _last_run(output: Path) -> _RunRecord | None:
    if record := _load(_hidden(output, "record") / "run", _RunRecord):
        return record
    with suppress(OSError):  # earlier versions kept only the exercise's id, in a file of its own
        label = _hidden(output, "exercise").read_text(encoding="utf-8", errors="replace").strip()
        return _RunRecord(label, {}) if label else None
    return None


def _settle(record_path: Path, path: Path) -> None:
    """A new record holds only if its file was replaced, which a stopped run may not have done."""
    pending = record_path.with_suffix(".pending")
    if record := _load(pending, _FileRecord):
        if record.replaced == _digest(_content(path)):
            pending.unlink()
        else:
            pending.replace(record_path)


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _load(path: Path, kind: type[_T]) -> _T | None:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), kind)
    except (OSError, ValueError):
        return None


def _store(path: Path, value: object, source: Path) -> None:
    with suppress(OSError):  # with no record, the next run sets the file aside
        _write_as_private(path, json.dumps(value).encode(), source)  # msgspec refuses raw bytes


def _write_as_private(path: Path, content: bytes, source: Path) -> None:
    """The file is as private as the one that it tells of."""
    path.parent.mkdir(exist_ok=True)
    path.touch(source.stat().st_mode & 0o666 | 0o600 if source.exists() else 0o666)
    path.write_bytes(content)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _is_stream(path: Path) -> bool:
    """Whether this is a pipe or a device, which must be written in place and not replaced."""
    return path.exists() and not (path.is_file() or path.is_dir())


def require_writable(path: Path, as_folder: bool = False) -> None:
    """Raises `UsageError` now, so that no long run ends in a failure to write."""
    if path.exists() and path.is_dir() != as_folder:
        raise UsageError(f"cannot write {path}: it is {'not ' * as_folder}a folder")
    if not _is_stream(path):
        with _blaming(path):
            TemporaryFile(dir=path if path.is_dir() else path.resolve().parent).close()


def write_whole(path: Path, content: bytes) -> None:
    """Writes a draft, and then moves it into place."""
    if _is_stream(path):
        path.write_bytes(content)
        return
    target = path.resolve()
    # On the target's file system, a move cannot stop halfway.
    with _blaming(path), TemporaryDirectory(prefix=".grader-", dir=target.parent) as stage:
        draft = Path(stage, "draft")
        draft.write_bytes(content)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
