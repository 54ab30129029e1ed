"""Fills in the CSV that a teacher downloaded from Moodle or Canvas, and changes no other byte."""

import csv
import io
import re
from collections import defaultdict
from pathlib import Path

from grader.classroom.batch import Row
from grader.classroom.roster import Student
from grader.errors import UsageError
from grader.text import one_line

_BOM = "\ufeff"
_MOODLE_ID = re.compile(r"\D+?(\d+)")  # "Participant 12", in the teacher's language
# Moodle translates its headers. In other languages the teacher names the column.
_MOODLE_GRADE = ("grade", "оценка")
_MOODLE_MAXIMUM = ("maximum grade", "максимальная оценка")
_MOODLE_GROUP = ("group", "группа")
_CANVAS_ASSIGNMENT = re.compile(r".*\(\d+\)")
_CANVAS_OTHER = re.compile(
    r"student|id|sis .*|integration id|root account|section|notes|.* (score|points|grade)"
)


class Gradebook:
    def __init__(self, path: Path, column: str | None, titles: list[str]) -> None:
        """`titles` are the exercise's names, by which to tell its column from others in Canvas."""
        self._path = path
        self._read()
        self._lms = "Canvas" if {"student", "id"} <= set(self._header) else "Moodle"
        self._column = self._grade_column(column, titles)
        self._rows: dict[tuple[str, str], list[int]] = defaultdict(list)
        for index, cells in enumerate(self._cells[1:], 1):
            for key in self._keys(cells):
                self._rows[key].append(index)
        if not any(kind == "id" for kind, _ in self._rows):
            raise self._fault("no row has a Canvas ID or a Moodle participant number")
        self._filled: dict[int, str] = {}
        self.notes: list[str] = []

    def _fault(self, cause: str) -> UsageError:
        return UsageError(f"{self._path}: {cause}")

    def _read(self) -> None:
        try:
            text = self._path.read_bytes().decode(errors="surrogateescape")
        except OSError as error:
            raise self._fault(error.strerror or "cannot be read") from None
        if "\0" in text or not text.strip():
            raise self._fault("not a CSV file in UTF-8. Use the gradebook as it was downloaded")
        self._start = _BOM * text.startswith(_BOM)
        lines = list(io.StringIO(text.removeprefix(_BOM), newline=""))
        self._delimiter = max(",;\t", key=lines[0].count)
        reader = csv.reader(lines, delimiter=self._delimiter, strict=True)
        self._raw: list[str] = []
        self._cells: list[list[str]] = []
        done = 0
        try:
            for cells in reader:
                self._cells.append([cell.strip() for cell in cells])
                self._raw.append("".join(lines[done : reader.line_num]))
                done = reader.line_num
        except csv.Error as error:
            raise self._fault(f"line {reader.line_num}: {error}") from None
        self._header = [cell.casefold() for cell in self._cells[0]]

    def _grade_column(self, asked: str | None, titles: list[str]) -> int:
        names = dict(enumerate(self._header))
        if asked:
            wanted = re.compile(rf"{re.escape(asked.casefold())}( \(\d+\))?")
            found = [index for index, name in names.items() if wanted.fullmatch(name)]
        elif self._lms == "Moodle":
            found = [index for index, name in names.items() if name in _MOODLE_GRADE]
        else:
            found = [index for index, name in names.items() if _CANVAS_ASSIGNMENT.fullmatch(name)]
            found = found or [i for i, name in names.items() if not _CANVAS_OTHER.fullmatch(name)]
            if len(found) > 1:
                found = [i for i in found if any(t.casefold() in names[i] for t in titles)]
        if len(found) != 1:
            raise self._fault(
                "cannot tell the grade's column in the first line. Use the file as it was "
                "downloaded, in UTF-8, and name one with --gradebook-column: "
                + ", ".join(self._cells[0])
            )
        return found[0]

    def _cell(self, cells: list[str], *names: str) -> str:
        return next((c for h, c in zip(self._header, cells, strict=False) if h in names), "")

    def _keys(self, cells: list[str]) -> set[tuple[str, str]]:
        if self._lms == "Canvas":
            number = self._cell(cells, "id")
        else:
            found = _MOODLE_ID.fullmatch(self._cell(cells, *self._header[:1]))
            number = found[1] if found else ""
        if not number:
            return set()
        keys = {("id", number), ("group", _squashed(self._cell(cells, *_MOODLE_GROUP)))}
        keys |= {("name", _squashed(cell)) for cell in cells[: self._column] if not cell.isdigit()}
        return {key for key in keys if key[1]}

    def _rows_of(self, student: Student) -> list[int]:
        # A Moodle team's folder carries the group's number, which may equal a participant's.
        if student.lms == "Moodle" and (team := self._rows.get(("group", _squashed(student.name)))):
            return team
        key = ("id", student.id) if student.lms == self._lms else ("name", _squashed(student.name))
        rows = self._rows.get(key, [])
        return rows if len(rows) == 1 else []

    def _maximum(self, cells: list[str]) -> str:
        if self._lms == "Canvas":
            rows = (r for r in self._cells[1:4] if r and not self._cell(r, "id"))
            return next(
                (r[self._column] for r in rows if re.search(r"\d", "".join(r[self._column :][:1]))),
                "",
            )
        if self._header[self._column] in _MOODLE_GRADE:
            return self._cell(cells, *_MOODLE_MAXIMUM)
        return "".join(cells[self._column + 1 :][:1])  # it follows the grade in every language

    def add(self, row: Row) -> None:
        name, indexes = one_line(row.student.label), self._rows_of(row.student)
        if not indexes:
            self.notes.append(f"{name}: no single row matches, so no grade was entered")
        elif not row.file:
            self.notes.append(f"{name}: no file was graded, so the row is left for you")
        for index in indexes if row.file else ():
            cells = self._cells[index]
            if len(cells) <= self._column:
                raise self._fault(f"the row of {name} is shorter than the header")
            if index in self._filled or cells[self._column].upper() == "EX":
                self._filled.pop(index, None)
                self._rows = {k: [i for i in v if i != index] for k, v in self._rows.items()}
                self.notes.append(f"{name}: excused or matched twice, so the row is left for you")
                continue
            self._filled[index] = grade = self._scaled(row, self._maximum(cells))
            if cells[self._column] not in ("", "-", grade):
                self.notes.append(f"{name}: {cells[self._column]} was replaced by {grade}")

    def _scaled(self, row: Row, maximum: str) -> str:
        score, most = float(row.report.score), row.report.max_score
        if maximum and not re.fullmatch(r"\d+([.,]\d{1,2})?|\d+\.\d+", maximum):
            raise self._fault(f"the maximum grade `{maximum}` is not a plain number")
        if most and (scale := float(maximum.replace(",", ".") or 0)):
            score *= scale / most
        return f"{score:.2f}".replace(".", "," if "," in maximum else ".")

    def text(self) -> str:
        field = rf'"(?:[^"]|"")*"|(?!")[^{self._delimiter}\r\n]*'
        place = re.compile(rf"((?:(?:{field}){self._delimiter}){{{self._column}}})({field})")
        rows = list(self._raw)
        for index, grade in self._filled.items():
            found = place.match(rows[index])
            assert found
            quoted = found[2].startswith('"') or self._delimiter in grade
            rows[index] = (
                found[1] + (f'"{grade}"' if quoted else grade) + rows[index][found.end() :]
            )
        return self._start + "".join(rows)

    @property
    def count(self) -> int:
        return len(self._filled)


def _squashed(name: str) -> str:
    """A name's words in any order, since "Doe, Jane" is Jane Doe."""
    return " ".join(sorted(re.findall(r"\w+", name.casefold())))
