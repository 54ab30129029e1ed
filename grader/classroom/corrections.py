"""A teacher's CSV of own grades, marks and comments, checked and sorted by student."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from grader.classroom.download import DownloadEntry
from grader.classroom.gradebook import in_any_order
from grader.classroom.picking import Pick
from grader.classroom.roster import Student
from grader.classroom.rows import Comment
from grader.classroom.sheet import has_undecoded_bytes, plain_id, read_sheet
from grader.escaping import one_line
from grader.i18n import _
from grader.model.corrections import Correction, checked_text, read_points
from grader.model.exercise import Assignment, full_points, questions_of
from grader.submission.layout import Block, blocks_of
from grader.submission.source import read_source

_COLUMNS = ("student", "student_id", "score", "comment", "question", "line", "cell", "file")


def _is_header(titles: set[str]) -> bool:
    has_content = any(title == "comment" or title.split()[-1:] == ["score"] for title in titles)
    return has_content and bool(titles & {"student", "student_id"})


class CorrectionsFile:
    """Each fault is a `UsageError` that gives the row's number, as a spreadsheet shows it."""

    def __init__(self, path: Path, assignment: Assignment) -> None:
        self._sheet = sheet = read_sheet(path, _is_header)
        self._most = {"": full_points(assignment)}  # by question, and "" is the whole grade
        self._most |= {each.id: each.points for each in questions_of(assignment)}
        # The results' own columns, so that marks can be typed beside the answers in a copy.
        self._marks = {f"{each.casefold()} score": each for each in self._most if each}
        known = {*_COLUMNS, *self._marks}
        if not _is_header({*sheet.header}) or any(sheet.header.count(c) > 1 for c in known):
            raise sheet.fault(_("The header must have student, score and comment, each once."))
        if {"status", "score", "max_score"} <= {*sheet.header}:
            cause = _(
                "These are results, so each score would become your own grade. Delete the column "
                "score. Or, to give grades, keep only your own in it and delete the column status."
            )
            raise sheet.fault(cause)
        self.unread = [t for t in sheet.titles if t and t.casefold() not in known]
        may_be_misspelt = self._marks and self.unread and "question" not in sheet.header
        if may_be_misspelt and "score" in sheet.header:  # which would turn marks into grades
            cause = _(
                "These columns are unknown: {titles}. Rename one to `question`, or add an empty "
                "column `question` if each score is a whole grade."
            )
            raise sheet.fault(one_line(cause.format(titles=", ".join(self.unread))[:1000]))
        self._scores: dict[Student, dict[str, Correction]] = defaultdict(dict)
        self._comments: dict[Student, dict[int, Comment]] = defaultdict(dict)  # by row

    @contextmanager
    def _blaming(self, row: int) -> Iterator[None]:
        try:
            yield
        except ValueError as cause:
            number = self._sheet.title_lines + row + 2
            fault = _("row {number}: {cause}").format(number=number, cause=cause)
            raise self._sheet.fault(one_line(fault[:1000])) from None

    def read(self, students: Mapping[Student, list[str]]) -> set[Student]:
        """Takes everyone who may be meant, with their other names. Returns those who are."""
        finder = _StudentFinder(students)
        for row, cells in enumerate(self._sheet.rows):
            with self._blaming(row):
                if any(cells[len(self._sheet.header) :]):
                    raise ValueError(_("It has more cells than the header. Quote the text."))
                if has_undecoded_bytes("".join(cells)):
                    raise ValueError(_("It is not UTF-8 text. Save the file as CSV in UTF-8."))
                if any(self._cell(row, each) for each in ("score", "comment", *self._marks)):
                    name, number = self._cell(row, "student"), self._cell(row, "student_id")
                    self._add(row, finder.find(name, number))
        return {*self._scores, *self._comments}

    def _cell(self, row: int, title: str) -> str:
        return self._sheet.cell(row, self._sheet.column({title}))

    def _add(self, row: int, student: Student) -> None:
        question, score, file = (self._cell(row, each) for each in ("question", "score", "file"))
        line, cell = (_count(self._cell(row, each)) for each in ("line", "cell"))
        text = self._cell(row, "comment")
        if text:  # with its own line ends
            text = checked_text(self._sheet.exact_rows[row][self._sheet.header.index("comment")])
        if question not in self._most:
            cause = _("There is no question “{question}”. The questions are: {ids}.")
            ids = ", ".join(filter(None, self._most)) or "—"
            raise ValueError(cause.format(question=question, ids=ids))
        if score and line:
            raise ValueError(_("A score replaces the grade, so it cannot be given to a line."))
        if score:
            self._add_score(student, question, score, text)
        elif text:
            if cell and not line:
                raise ValueError(_("Give the line within the cell too."))
            self._comments[student][row] = Comment(text, question, line, cell, file or None)
        for title, marked in self._marks.items():
            if mark := self._cell(row, title):
                self._add_score(student, marked, mark)

    def _add_score(self, student: Student, question: str, score: str, text: str = "") -> None:
        if question in self._scores[student]:
            cause = _("{student} has this score in an earlier row too. Keep one of them.")
            raise ValueError(cause.format(student=student.label))
        self._scores[student][question] = Correction(
            kind="mark" if question else "grade",
            text=text,
            score=read_points(score, self._most[question]),
            max_score=self._most[question],
            question=question,
        )

    def scores(self, student: Student) -> tuple[Correction, ...]:
        """The student's own grade and marks."""
        return tuple(self._scores.get(student, {}).values())

    def comments(self, student: Student, pick: Pick) -> tuple[Comment, ...]:
        """Each has its line's code, which is known only once the graded file is."""
        found, own = [], self._comments.get(student, {})
        blocks = _graded_blocks(pick) if any(each.line for each in own.values()) else []
        for row, comment in own.items():
            with self._blaming(row):
                found.append(_with_code(comment, blocks) if comment.line else comment)
        return tuple(found)


class _StudentFinder:
    """A name or a number as it is written, or else a name's words in any order."""

    def __init__(self, students: Mapping[Student, list[str]]) -> None:
        self._exact: dict[str, set[Student]] = defaultdict(set)
        self._loose: dict[str, set[Student]] = defaultdict(set)
        for student, aliases in students.items():
            for name in filter(None, (student.label, student.name, student.id, *aliases)):
                self._exact[_folded(name)].add(student)
                self._loose[in_any_order(name) or name].add(student)

    def find(self, name: str, number: str) -> Student:
        found = [
            self._exact.get(_folded(plain_id(each))) or self._loose.get(in_any_order(each), set())
            for each in filter(None, (name, number))
        ]
        fitting = set.intersection(*found) if found else set()
        if len(fitting) == 1:
            return fitting.pop()
        if fitting:
            cause = _("“{name}” fits several students. Give the student_id of one: {students}.")
        else:
            cause = _(
                "There is no student “{name}”. Write the name or the id as the results do, where a "
                "team is one student. Someone who handed in nothing needs --gradebook."
            )
        students = "; ".join(sorted(f"{each.name} {each.id}".strip() for each in fitting))
        raise ValueError(cause.format(name=f"{name} {number}".strip(), students=students))


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _count(text: str) -> int | None:
    if text and not re.fullmatch(r"[1-9][0-9]{0,8}", plain_id(text)):
        raise ValueError(_("“{text}” is not the number of a line or a cell.").format(text=text))
    return int(plain_id(text)) if text else None


def _graded_blocks(pick: Pick) -> list[Block]:
    if not isinstance(entry := pick.chosen, DownloadEntry):
        return []
    if not isinstance(source := read_source(entry.source()), str):
        return []
    return [each._replace(file=each.file or entry.path) for each in blocks_of(source)]


def _with_code(comment: Comment, blocks: list[Block]) -> Comment:
    """Raises `ValueError` if the work has no such line. The file may be named by its path's end."""
    if not (files := dict.fromkeys(each.file for each in blocks)):
        raise ValueError(_("No code was graded, so a comment can have no line."))
    named = comment.file or ""
    paths = [p for p in files if f"/{named}".endswith(f"/{p}")]  # as the results give it
    paths = paths or [p for p in files if re.search(rf"(^|[/_]|$){re.escape(named)}$", p)]
    if len(paths) != 1:
        raise ValueError(
            _("Under file, name one of these: {files}.").format(files=", ".join(files))
        )
    cells = {each.cell: [*each.lines.values()] for each in blocks if each.file == paths[0]}
    if comment.cell not in cells:
        if None in cells:
            raise ValueError(_("This file is not a notebook, so leave the cell empty."))
        cause = _("Under cell, give the number of one of the notebook's code cells: {cells}.")
        raise ValueError(cause.format(cells=", ".join(map(str, cells))))
    lines = cells[comment.cell]
    if not comment.line or comment.line > len(lines):
        raise ValueError(_("The last line there is {count}.").format(count=len(lines)))
    file = paths[0] if len(files) > 1 else None
    return comment._replace(file=file, code=lines[comment.line - 1].strip()[:200])
