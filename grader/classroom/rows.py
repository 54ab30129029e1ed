"""A student's row in the results, as the teacher's table and their own feedback file give it.

A new column of the CSV is a line in `ClassTable._cells`, and a field of the JSON one in `_fields`.
"""

import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from html import escape
from typing import NamedTuple, TextIO

import msgspec

from grader.classroom.download import DownloadEntry
from grader.classroom.picking import Pick
from grader.classroom.roster import Student
from grader.classroom.sheet import Layout
from grader.escaping import one_line, visible
from grader.feedback.rejections import not_loaded
from grader.i18n import _
from grader.model.corrections import Correction, Standing, standing
from grader.model.exercise import Assignment, questions_of, reported_questions
from grader.render import html, text
from grader.render.spreadsheet import Cell, sheet_writer
from grader.render.text import PLAIN
from grader.render.view import score_of
from grader.report import (
    Isolation,
    Problem,
    Report,
    exercise_reports,
    make_report,
    out_of,
    quoted_line,
    total,
)
from grader.submission.answers import answer_to
from grader.submission.source import read_source

# Problems with how the work was sent, which say nothing of whether it is right.
_NOT_A_GRADE = {
    "no_file",
    "ambiguous_file",
    "ambiguous",
    "files",
    "encoding",
    "too_large",
    "notebook",
}

_MOST_NAME_WIDTH = 40

_NOT_IN_NAMES = re.compile(r"[^\w .()'-]|^[ .-]")
_NAME_BYTES = 200


class HintAndRepair(NamedTuple):
    """A student may see the hint. Only staff may see the repair, which is a diff."""

    hint: str
    repair: str


class Comment(NamedTuple):
    """A teacher's words on the work, on a question or on a line."""

    text: str
    question: str = ""
    line: int | None = None  # within its cell and its file
    cell: int | None = None
    file: str | None = None
    code: str = ""  # the text of that line


class ByHand(NamedTuple):
    """What the teacher has to read of a student's work, and has made of it."""

    answers: Mapping[str, str | None] = {}  # by question
    scores: tuple[Correction, ...] = ()
    comments: tuple[Comment, ...] = ()


class Row(NamedTuple):
    """One student's result."""

    student: Student
    file: str | None
    note: str
    report: Report
    advice: HintAndRepair | None = None
    late: bool | None = None  # None if that is not known
    by_hand: ByHand = ByHand()

    @property
    def graded(self) -> bool:
        """False if the report's score is no grade, and the row is left for the teacher."""
        return not (self.report.problem and self.report.problem.kind in _NOT_A_GRADE)

    @property
    def final(self) -> Standing:
        """With the teacher's corrections. Marks alone settle no row that is left for them."""
        questions = {each.id: each.max_score for each in self.report.questions}
        final = standing(self.report.score, self.report.max_score, questions, self.by_hand.scores)
        return final if self.graded or final.grade else final._replace(score=None)

    @property
    def final_text(self) -> str | None:
        """Such as `7/10`, unless the row has no score."""
        score, most, *_rest = self.final
        return None if score is None else out_of(score, most or 0)

    @property
    def unmarked(self) -> list[str]:
        """The questions that the grade waits for. An answer that was not found may be elsewhere."""
        final = self.final
        return (
            [] if final.grade else [q.id for q in self.report.questions if q.id not in final.marks]
        )

    @property
    def mistakes(self) -> list[str]:
        """The ids of the misconceptions that the solution shows, each once."""
        return list(dict.fromkeys(check.mistake for check in self.report.checks if check.mistake))


def answers_in(
    pick: Pick, files: Sequence[DownloadEntry], assignment: Assignment
) -> dict[str, str | None]:
    """Each question's answer from the graded work, or else from the student's other files."""
    answers: dict[str, str | None] = {each.id: None for each in questions_of(assignment)}
    for entry in (pick.chosen, *files) if answers else ():
        if isinstance(entry, Problem) or not entry.is_code or all(answers.values()):
            continue
        if isinstance(source := read_source(entry.source()), str):
            answers = {name: text or answer_to(source, name) for name, text in answers.items()}
    return answers


def make_row(
    student: Student,
    pick: Pick,
    assignment: Assignment,
    isolation: Isolation,
    report_of: Callable[[DownloadEntry], Report],
) -> Row:
    """If the work could not be graded, the row's report says why."""

    def ungraded(problem: Problem) -> Report:
        checks, questions = not_loaded(assignment), reported_questions(assignment)
        return make_report(
            assignment.id, problem, checks, isolation, assignment.fingerprints, questions=questions
        )

    if isinstance(chosen := pick.chosen, Problem):
        return Row(student, None, pick.note, ungraded(chosen))
    report = report_of(chosen)
    if chosen.joined and isinstance(chosen.joined.text, Problem) and report.status != "passed":
        # It was graded alone, and may have failed for want of its modules.
        report = ungraded(chosen.joined.text)
    return Row(student, (pick.graded or chosen).path, pick.note, report)


class ClassTable:
    """Writes each row as it is added."""

    def __init__(
        self,
        out: TextIO,
        form: str,
        delimiter: str,
        students: list[Student],
        has_hints: bool,
        has_late: bool,
        partial: set[str],
        is_by_hand: bool = False,
    ) -> None:
        """`partial` are the ids of the checks whose verdict does not tell their score.

        A run `is_by_hand` if it has corrections or questions.
        """
        self._partial, self._is_by_hand = partial, is_by_hand
        self._out, self._has_hints, self._has_late = out, has_hints, has_late
        self._name_width = min(_MOST_NAME_WIDTH, max(len(each.label) for each in students))
        self.add = {"csv": self._add_csv, "jsonl": self._add_json, "table": self._add_line}[form]
        self.layout: Layout | None = None  # how a rerun reads the file, if not as lines of text
        if form != "table" and isinstance(out, io.TextIOWrapper):
            out.reconfigure(encoding="utf-8", newline="")  # whatever the terminal's are
        if form == "csv":
            self.layout = Layout("student_id", "student", "score", "," if delimiter == ";" else ".")
            self._write_cells = sheet_writer(out, delimiter)
            self._has_header = False

    def _cells(self, row: Row) -> list[tuple[str, Cell]]:
        """Each column's title and cell. Titles may repeat, since authors name the checks."""
        final = row.final
        cells: list[tuple[str, Cell]] = [
            ("student", row.student.label),
            ("student_id", row.student.id),
            ("file", row.file or ""),
            ("status", row.report.status),
            ("score", "" if final.score is None else final.score),
            ("max_score", final.max_score or 0),
            *(_cells_by_hand(row) if self._is_by_hand else ()),
            *((check.id, check.verdict) for check in row.report.checks),
            *(
                (f"{check.id} score", total([check.score]) if row.graded else "")
                for check in row.report.checks
                if check.id in self._partial
            ),
            ("mistakes", " ".join(row.mistakes)),
            ("note", _remark(row)),
        ]
        if self._has_hints:
            cells.append(("hint", row.advice.hint if row.advice else ""))
            cells.append(("repair", row.advice.repair if row.advice else ""))
        if self._has_late:
            cells.append(("late", {True: "yes", False: "no", None: "unknown"}[row.late]))
        return cells

    def _fields(self, row: Row) -> dict[str, object]:
        """What a JSON line has beside the whole report."""
        fields: dict[str, object] = {
            "student": one_line(row.student.label),
            "student_id": row.student.id or None,
            "file": row.file and one_line(row.file),
            "note": row.note or None,
            "graded": row.final.score is not None,
        }
        if self._has_hints:
            fields["hint"] = row.advice.hint if row.advice else None
            fields["repair"] = row.advice.repair if row.advice else None
        if self._has_late:
            fields["late"] = row.late
        return fields

    def _add_csv(self, row: Row) -> None:
        titles, cells = zip(*self._cells(row), strict=True)
        if not self._has_header:
            self._write_cells(titles)
            self._has_header = True
        self._write_cells(cells)

    def _add_json(self, row: Row) -> None:
        line = self._fields(row) | msgspec.to_builtins(row.report)
        line |= _fields_by_hand(row) if self._is_by_hand else {}
        self._out.write(msgspec.json.encode(line).decode() + "\n")

    def _add_line(self, row: Row) -> None:
        score, remarks = row.final_text or "-", ["(late)"] * bool(row.late)
        if row.graded and (row.final.grade or row.report.questions):
            remarks.append(_("(grader: {score})").format(score=score_of(row.report)))
        comment = " ".join([*remarks, *row.mistakes, _remark(row)])
        line = f"{one_line(row.student.label):{self._name_width}}  {score:>7}  {comment}"
        self._out.write(line.rstrip() + "\n")
        if row.advice:
            lines = [one_line(row.advice.hint), *row.advice.repair.split("\n")]
            self._out.writelines(f"    {line}\n" for line in lines)
        for question in row.unmarked:
            answer = row.by_hand.answers.get(question) or _("(no answer found)")
            self._out.writelines(
                f"{line}\n" for line in PLAIN.wrap(f"{question}: {answer}", "    ")
            )


def _cells_by_hand(row: Row) -> Iterator[tuple[str, Cell]]:
    """Prose is on one line, so that it reads well in a cell."""
    yield "grader_score", row.report.score if row.graded else ""
    for question, answer in row.by_hand.answers.items():
        yield f"{question} score", row.final.marks.get(question, "")
        yield f"{question} answer", " ".join((answer or "").split())


def _fields_by_hand(row: Row) -> dict[str, object]:
    """The first two replace the report's."""
    final = row.final
    return {
        "score": final.score or 0,
        "max_score": final.max_score,
        "grader_score": row.report.score if row.graded else None,
        "reason": final.grade and final.grade.text,
        "marks": final.marks,
        "unmarked": row.unmarked,
        "answers": row.by_hand.answers,
        "comments": [each._asdict() for each in row.by_hand.comments],
    }


def _remark(row: Row) -> str:
    """The teacher's reason, the row's problem, what it lacks, and its note, on one line."""
    grade, unmarked = row.final.grade, ", ".join(row.unmarked)
    problem = row.report.problem
    untouched = ", ".join(e.exercise for e in exercise_reports(row.report) if not e.attempted)
    parts = [
        _("Own grade ({reason}).").format(reason=grade.text.rstrip(".") or "—") if grade else "",
        unmarked and _("Not marked yet: {questions}.").format(questions=unmarked),
        problem.message if problem else "",
        untouched and _("Not attempted: {tasks}.").format(tasks=untouched),
        row.note,
    ]
    return one_line(" ".join(" ".join(parts).split()))


class FeedbackFiles:
    """The names and the contents of one folder's files."""

    def __init__(self, form: str | None) -> None:
        self._is_html = form == "html"
        self._taken: set[str] = set()

    def name(self, row: Row) -> str:
        """A name that any file system takes, and that no earlier row has got."""
        stem = _NOT_IN_NAMES.sub("_", row.student.label).encode()[:_NAME_BYTES]
        name = stem.decode(errors="ignore")
        while name.casefold() in self._taken:  # some file systems ignore case
            name = f"{name}_{len(self._taken)}"
        self._taken.add(name.casefold())
        return f"{name}.html" if self._is_html else f"{name}.txt"

    def text(self, row: Row) -> str:
        """It has no hidden case and no repair, whatever the teacher's own outputs show."""
        left = "" if row.final_text else _("The score below is not a grade: your teacher decides.")
        said = list(_from_teacher(row))
        heading = [one_line(line) for line in (row.student.label, row.note, left) if line]
        checks = tuple(replace(check, hidden_case=None) for check in row.report.checks)
        report = replace(row.report, checks=checks)
        hint = row.advice.hint if row.advice else None
        if self._is_html:
            paragraphs = "".join(f"<p>{escape(line)}</p>" for line in heading)
            for title, words in said:
                paragraphs += f"<h2>{escape(visible(title))}</h2><p>{escape(visible(words))}</p>"
            header = f'<header class="grader-report">{paragraphs}</header>'
            return html.render(report, hint).replace("<body>", f"<body>{header}", 1)
        for title, words in said:
            heading += ["", *text.PLAIN.wrap(title), *text.PLAIN.wrap(words, "  ")]
        ending = ["", *text.PLAIN.wrap(hint)] if hint else []
        return "\n".join([*heading, "", text.render(report).removesuffix("\n"), *ending]) + "\n"


def _from_teacher(row: Row) -> Iterator[tuple[str, str]]:
    """The grade, the marks and the comments, each as a heading and the teacher's words."""
    final, reasons = row.final, {each.question: each.text for each in row.by_hand.scores}
    if final.grade:
        title = _("Your teacher's grade, which replaces the score below: {score}")
        yield title.format(score=row.final_text), final.grade.text
    elif final.marks and final.score is not None and not row.unmarked:
        yield _("Your grade, with the questions: {score}").format(score=row.final_text), ""
    for each in row.report.questions:
        if each.id in final.marks:
            mark = out_of(final.marks[each.id], each.max_score)
            yield f"{each.title} ({mark})", reasons[each.id]
        elif not final.grade:
            yield f"{each.title} ({_('not marked yet')})", ""
    titles = {each.id: each.title for each in row.report.questions}
    for words, question, line, cell, file, code in row.by_hand.comments:
        place = quoted_line(line, cell, file, code) if line else titles.get(question, file)
        yield _("Teacher's comment") + (f", {place}" if place else ""), words
