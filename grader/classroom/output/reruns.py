"""Puts a run's files in place of the last run's, and loses nothing that a teacher typed there.

A hidden folder beside each output records what the grader itself wrote, and the grades.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from grader.classroom.batch import Row
from grader.classroom.output.edits import (
    Layout,
    Merged,
    Written,
    differing_grades,
    merge_table,
    merge_text,
    rows_of,
)
from grader.classroom.output.files import is_stream, whole_file
from grader.escaping import one_line
from grader.i18n import _
from grader.report import figure

_T = TypeVar("_T")


class Grade(NamedTuple):
    """A student's grade from the grader, whatever the teacher made of it."""

    student: str
    score: float | None  # None if the work was not graded
    most: float

    def __str__(self) -> str:
        if self.score is None:
            return _("not graded")
        return f"{figure(self.score, self.most)}/{figure(self.most)}"


class _Record(NamedTuple):
    """What the grader had for one file."""

    owner: str  # the student's number, since a namesake can inherit the name of a feedback file
    text: str
    rows: list[Written]
    replaced: str  # the digest of the file that it was written over, if that differed


class Rerun:
    """One run's dealings with what earlier runs left in its outputs."""

    def __init__(self, exercise: str, outputs: list[Path]) -> None:
        self._outputs = [each for each in outputs if each.is_dir() or not is_stream(each)]
        self._grades_name = f"{exercise}.grades"
        recorded = (_load(_records(o) / self._grades_name, dict[str, Grade]) for o in self._outputs)
        self._earlier = next(filter(None, recorded), {})
        self._grades: dict[str, Grade] = {}
        self._remarks: list[str] = []
        self.left: set[Path] = set()  # files whose edits could not be carried over
        self.typed_grades: dict[Path, set[int]] = defaultdict(set)  # the rows that kept one

    def add(self, row: Row) -> None:
        """Notes a student's grade."""
        score = row.report.score if row.graded else None
        self._grades[row.key] = Grade(one_line(row.student.label), score, row.report.max_score)

    def place(
        self, output: Path, path: Path, text: str, layout: Layout | None = None, owner: str = ""
    ) -> None:
        """Writes `path`, which is the output or a file in it. A table needs its `layout`."""
        record_path = _records(output) / f"{path.resolve().name}.json"
        _settle(record_path, path)
        old, found = _load(record_path, _Record), _content(path)
        rows = rows_of(path, layout, text) if layout else []
        merged = Merged(text, [], [Written(cells, {}) for cells in rows])
        is_edited = bool(found.strip()) and found != _encoded(old.text if old else text)
        if not old or old.owner != owner:
            if is_edited:
                self._set_aside(output, path, found, text, layout)
        elif is_edited or (found.strip() and any(row.typed for row in old.rows)):
            try:
                if layout:
                    merged = merge_table(path, layout, old.rows, found, text)
                else:
                    merged = merge_text(old.text, found, text)
            except ValueError as cause:
                remark = _(
                    "Not updated, so as to keep your edits: {cause}. Mend the file or move it "
                    "away, and run the command again."
                )
                self._tell(path, [remark.format(cause=cause)])
                self.left.add(path)
                return
        self._tell(path, merged.remarks)
        if layout:
            typed = (index for index, row in enumerate(merged.rows) if layout.grade in row.typed)
            self.typed_grades[path].update(typed)
        content = _encoded(merged.text)
        record = _Record(owner, text, merged.rows, "" if content == found else _digest(found))
        if old and content == found and (old.text, old.rows) == (text, merged.rows):
            return
        _store(record_path.with_suffix(".pending"), record, path)
        try:
            with whole_file(path) as draft:
                draft.write_bytes(content)
        finally:
            _settle(record_path, path)

    def _set_aside(
        self, output: Path, path: Path, found: bytes, text: str, layout: Layout | None
    ) -> None:
        """With no record of this student's file, a typed grade looks like an old one of ours."""
        names = (versions_of(output) / f"{path.stem}-old-{n}{path.suffix}" for n in count(1))
        copy = next(name for name in names if not name.exists() or name.read_bytes() == found)
        _write(copy, found, path)
        remark = _("Written anew. If you typed anything, it is in the old file: {copy}")
        self._tell(path, [remark.format(copy=copy)])
        if layout:
            with suppress(ValueError):  # it is no table of ours
                self._tell(path, [*differing_grades(path, layout, found, text)])

    def place_feedback(self, folder: Path, reports: Iterable[tuple[str, str, str]]) -> None:
        """Writes the reports, each given as its file's name, its student's number and its text."""
        folder.mkdir(exist_ok=True)
        left = {path.name for path in folder.iterdir()}
        for name, owner, text in reports:
            self.place(folder, folder / name, text, owner=owner)
            left.discard(name)
        for name in sorted(left):
            if (_records(folder) / f"{name}.json").exists():
                self._tell(folder / name, [_("This file is from an earlier run, and stays.")])

    def _tell(self, path: Path, remarks: list[str]) -> None:
        self._remarks += [one_line(f"{path}: {remark}") for remark in remarks]

    def finish(self) -> list[str]:
        """Records the grades, and returns whose changed and what became of the edits."""
        for output in self._outputs:
            _store(_records(output) / self._grades_name, self._grades, output)
        if not self._earlier:
            return self._remarks
        changes = sorted(self._changes(), key=str.casefold)
        heading = _("Grades that changed since the last run: {count}").format(count=len(changes))
        return [heading, *changes, *self._remarks]

    def _changes(self) -> Iterator[str]:
        absent = _("no submission")
        for key, grade in (self._earlier | self._grades).items():
            old, new = self._earlier.get(key), self._grades.get(key)
            if str(old) != str(new):
                line = _("{student}: was {old}, now {new}")
                yield "  " + line.format(
                    student=grade.student, old=old or absent, new=new or absent
                )


def versions_of(output: Path) -> Path:
    """The folder for the earlier versions of an output's files."""
    target = output.resolve()
    return target.parent / f"{target.name}.versions"


def _records(output: Path) -> Path:
    target = output.resolve()
    return target.parent / f".{target.name}.grader-record"


def _settle(record_path: Path, path: Path) -> None:
    """A new record holds only if its file was replaced, which a stopped run may not have done."""
    pending = record_path.with_suffix(".pending")
    if record := _load(pending, _Record):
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
        _write(path, json.dumps(value).encode(), source)  # msgspec refuses undecoded bytes


def _write(path: Path, content: bytes, source: Path) -> None:
    """The file is as private as the one that it tells of."""
    path.parent.mkdir(exist_ok=True)
    path.touch(source.stat().st_mode & 0o666 | 0o600 if source.exists() else 0o666)
    path.write_bytes(content)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
