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
from grader.classroom.edits import Layout, Merged, Written, merge_table, merge_text, rows_of
from grader.classroom.outputs import is_stream, whole_file
from grader.classroom.sheet import number_in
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
        self.earlier = next(filter(None, recorded), {})
        self._grades: dict[str, Grade] = {}
        self._remarks: list[str] = []
        self.left: set[Path] = set()  # files whose edits could not be carried over
        self.typed_grades: dict[Path, set[int]] = defaultdict(set)  # the rows that kept one

    def recall(self, path: Path, layout: Layout) -> None:
        """Takes the earlier grades from our own CSV, if they were not recorded."""
        if self.earlier or not path.is_file():
            return
        with suppress(OSError, ValueError):
            for row in map(layout.untyped, rows_of(path, layout, path.read_bytes())):
                if most := number_in(row.get("max_score", "")):
                    name = row.get(layout.name, "")
                    score = number_in(row[layout.grade]) if row.get("file") else None
                    self.earlier[row.get(layout.id) or name] = Grade(name, score, most)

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
        if old and old.owner != owner:
            if found and found != _encoded(old.text):
                remark = _("This was a namesake's file. It is now in {copy}.")
                self._tell(path, [remark.format(copy=_aside(output, path, "old", found))])
            merged: Merged | None = Merged(text, [], [])
        else:
            merged = self._merged(output, path, old, found, text, layout)
        if not merged:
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

    def _merged(
        self,
        output: Path,
        path: Path,
        old: _Record | None,
        found: bytes,
        text: str,
        layout: Layout | None,
    ) -> Merged | None:
        """What to write over `found`, or None if that must stay."""
        rows = rows_of(path, layout, _encoded(text)) if layout else []
        fresh = Merged(text, [], [Written(cells, {}) for cells in rows])
        was_typed_in = old and any(row.typed for row in old.rows)
        if not found.strip() or (found == _encoded(old.text if old else text) and not was_typed_in):
            return fresh
        if not old:
            remark = _("No record tells what you typed here. The file as it was is in {copy}.")
            self._tell(path, [remark.format(copy=_aside(output, path, "old", found))])
        try:
            if layout:
                return merge_table(path, layout, old.rows if old else None, found, text)
            return merge_text(old.text if old else None, found, text)
        except ValueError as cause:
            if not old:
                return fresh._replace(remarks=[_("Written anew. Copy over whatever you typed.")])
            remark = _(
                "Not updated, so as to keep your edits: {cause}. The new results are in {copy}."
            )
            copy = _aside(output, path, "new", _encoded(text))
            self._tell(path, [remark.format(cause=cause, copy=copy)])
            return None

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
        if not self.earlier:
            return self._remarks
        changes = sorted(self._changes(), key=str.casefold)
        heading = _("Grades that changed since the last run: {count}").format(count=len(changes))
        return [heading, *changes, *self._remarks]

    def _changes(self) -> Iterator[str]:
        absent = _("no submission")
        for key, grade in (self.earlier | self._grades).items():
            old, new = self.earlier.get(key), self._grades.get(key)
            if str(old) != str(new):
                line = _("{student}: was {old}, now {new}")
                yield "  " + line.format(
                    student=grade.student, old=old or absent, new=new or absent
                )


def versions_of(output: Path) -> Path:
    """The folder for the versions of an output's files that did not get the file's own name."""
    target = output.resolve()
    return target.parent / f"{target.name}.versions"


def _aside(output: Path, path: Path, age: str, content: bytes) -> Path:
    """Writes a version under a name that no other has."""
    names = (versions_of(output) / f"{path.stem}-{age}-{n}{path.suffix}" for n in count(1))
    copy = next(name for name in names if not name.exists() or name.read_bytes() == content)
    _write(copy, content, path)
    return copy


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
    with suppress(OSError):  # with no record, the next run keeps whatever differs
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
