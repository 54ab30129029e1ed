"""Fills in the CSV that a teacher downloaded from Moodle or Canvas, and changes no other byte."""

import csv
import io
import re
import unicodedata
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
_MOODLE_NAME = ("full name", "полное имя")
_MOODLE_SCALE = ("scale", "шкала")
_MOODLE_OPEN = ("grade can be changed", "оценка может быть изменена")
_CANVAS_NAMES = ("student", "sis user id", "sis login id")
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
        if self._lms == "Moodle" and set(self._header) & set(_MOODLE_SCALE):
            raise self._fault("the assignment is graded on a scale: change it to points")
        self._unmatched = {i for key, rows in self._rows.items() if key[0] == "id" for i in rows}
        self._maxima = {index: self._maximum(self._cells[index]) for index in self._unmatched}
        for maximum in self._maxima.values():
            if maximum and not re.fullmatch(r"\d+([.,]\d{1,2})?|\d+\.\d+", maximum):
                raise self._fault(f"the maximum grade `{maximum}` is not a plain number")
        self._filled: dict[int, str] = {}
        self._notes: list[str] = []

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
                + ", ".join(self._cells[0]).encode(errors="replace").decode()[:500]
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
        names = [cell for cell in cells[: self._column] if not cell.isdigit()]
        if self._lms == "Canvas":
            names = [self._cell(cells, header) for header in _CANVAS_NAMES]
        keys = {("id", number), ("group", " ".join(_words(self._cell(cells, *_MOODLE_GROUP))))}
        keys |= {("name", _squashed(name)) for name in names}
        return {key for key in keys if key[1]}

    def _name(self, index: int) -> str:
        cells = self._cells[index]
        if self._lms == "Moodle" and self._header[self._column] not in _MOODLE_GRADE:
            return "".join(cells[1 : self._column][:1])  # its place in every language
        return self._cell(cells, "student", *_MOODLE_NAME)

    def _rows_of(self, student: Student) -> list[int]:
        # A Moodle team's folder carries the group's number, which may equal a participant's.
        team = self._rows.get(("group", " ".join(_words(student.name))))
        if student.lms == "Moodle" and team:
            return team
        key = ("id", student.id) if student.lms == self._lms else ("name", _squashed(student.name))
        rows = self._rows.get(key, [])
        return rows if len(rows) == 1 else []

    def _is_someone_else(self, student: Student, index: int) -> bool:
        """A number alone would put grades into the gradebook of another assignment or course."""
        cells, name = self._cells[index], self._name(index)
        if student.lms != self._lms or _words(student.name) == _words(
            self._cell(cells, *_MOODLE_GROUP)
        ):
            return False
        ours, theirs = _words(student.name), _words(name)
        if not theirs or "".join(ours) in ("anon", "".join(_words(cells[0])).rstrip("0123456789")):
            return False  # marked blind
        if self._lms == "Moodle":
            return not (set(ours) <= set(theirs) or set(theirs) <= set(ours))
        comparable = student.name.isascii() == name.isascii() and ours
        return bool(comparable) and not any(word in "".join(ours) for word in theirs)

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
        name, indexes = row.student.label, self._rows_of(row.student)
        if not indexes:
            self._notes.append(f"{name}: no single row matches, so no grade was entered")
        for index in indexes:
            cells = self._cells[index]
            if len(cells) <= self._column:
                raise self._fault(f"the row of {name} is shorter than the header")
            if obstacle := self._obstacle(row, index):
                self._notes.append(f"{name}: {obstacle}, so the row is left for you")
                self._filled.pop(index, None)
            else:
                self._filled[index] = grade = _scaled(row, self._maxima[index])
                if cells[self._column] not in ("", "-", grade):
                    self._notes.append(f"{name}: {cells[self._column]} was replaced by {grade}")
            self._unmatched.discard(index)

    def _obstacle(self, row: Row, index: int) -> str | None:
        cells = self._cells[index]
        if self._is_someone_else(row.student, index):
            return f"the row with this number is of {self._name(index)}"
        if index not in self._unmatched:
            return "another submission matches the same row"
        if cells[self._column].upper() == "EX":
            return "excused"
        if self._cell(cells, *_MOODLE_OPEN).casefold() in ("no", "нет"):
            return "the grade is locked"
        return None if row.file else "no file was graded"

    def summary(self) -> list[str]:
        """All that the teacher should know before uploading."""
        absent = [self._name(index) or self._cells[index][0] for index in sorted(self._unmatched)]
        lines = self._notes + [f"No submission, so left as they were: {'; '.join(absent)}"] * bool(
            absent
        )
        if not all(_number(self._maxima[index]) for index in self._filled):
            lines.append("The gradebook gives no maximum grade, so the scores were not scaled.")
        lines.append(f"Grades entered under “{self._cells[0][self._column]}”: {len(self._filled)}")
        return [one_line(line) for line in lines]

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


def _number(text: str) -> float:
    return float(text.replace(",", ".") or 0)


def _scaled(row: Row, maximum: str) -> str:
    score, most = float(row.report.score), row.report.max_score
    if most and _number(maximum):
        score *= _number(maximum) / most
    return f"{score:.2f}".replace(".", "," if "," in maximum else ".")


def _words(name: str) -> list[str]:
    """Without case or accents, which the same name has in one place and lacks in another."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f'’]", "", letters))


def _squashed(name: str) -> str:
    """A name's words in any order, since "Doe, Jane" is Jane Doe."""
    return " ".join(sorted(_words(name)))
