"""A class's rows as CSV, JSON Lines or a table."""

from collections.abc import Callable
from typing import TextIO

import msgspec

from grader.classroom.batch import Row
from grader.classroom.output.edits import Layout
from grader.escaping import one_line
from grader.model.homework import Assignment
from grader.render.spreadsheet import Cell, sheet_writer
from grader.render.view import score_of

Writer = Callable[[Row], object]


def remark(row: Row) -> str:
    """The row's problem and note, on one line."""
    problem = row.report.problem
    return one_line(" ".join(f"{problem.message if problem else ''} {row.note}".split()))


def mistakes(row: Row) -> list[str]:
    """The ids of the misconceptions that the solution shows, each once."""
    return list(dict.fromkeys(check.mistake for check in row.report.checks if check.mistake))


def row_writer(
    form: str,
    out: TextIO,
    exercise: Assignment,
    delimiter: str,
    labels: list[str],
    hints: bool,
    late: bool = False,
) -> Writer:
    """The writer of a format. `labels` are the students' names, which a table makes room for.

    `hints` and `late` add columns.
    """
    if form == "csv":
        return csv_writer(out, exercise, delimiter, hints, late)
    if form == "jsonl":
        return jsonl_writer(out, hints, late)
    return table_writer(out, min(40, max(map(len, labels))))


def csv_writer(
    out: TextIO, exercise: Assignment, delimiter: str, hints: bool, late: bool = False
) -> Writer:
    """Writes the header now, and returns a writer of rows with a column for each check."""
    write_cells = sheet_writer(out, delimiter)
    columns = ["student", "student_id", "file", "status", "score", "max_score"]
    columns += [*(check.id for check in exercise.checks), "mistakes", "note"]
    write_cells(columns + ["hint", "repair"] * hints + ["late"] * late)

    def write(row: Row) -> None:
        report = row.report
        cells: list[Cell] = [row.student.label, row.student.id, row.file or "", report.status]
        cells += [report.score if row.graded else "", report.max_score]
        cells += [*(check.verdict for check in report.checks), " ".join(mistakes(row)), remark(row)]
        if hints:
            cells += [row.advice.hint.message, row.advice.diff] if row.advice else ["", ""]
        if late:
            cells.append({True: "yes", False: "no", None: "unknown"}[row.late])
        write_cells(cells)

    return write


def csv_layout(delimiter: str) -> Layout:
    """How to read that CSV back."""
    return Layout("student_id", "student", "score", "," if delimiter == ";" else ".")


def jsonl_writer(out: TextIO, hints: bool, late: bool = False) -> Writer:
    """A writer of one JSON object a line: the student, and their whole report."""

    def write(row: Row) -> None:
        line = {
            "student": one_line(row.student.label),
            "student_id": row.student.id or None,
            "file": row.file and one_line(row.file),
            "note": row.note or None,
            "graded": row.graded,
        }
        if hints:
            line["hint"] = row.advice.hint.message if row.advice else None
            line["repair"] = row.advice.diff if row.advice else None
        if late:
            line["late"] = row.late
        out.write(msgspec.json.encode(line | msgspec.to_builtins(row.report)).decode() + "\n")

    return write


def table_writer(out: TextIO, name_width: int) -> Writer:
    """A writer of aligned lines for a person to read."""

    def write(row: Row) -> None:
        score = score_of(row.report) if row.graded else "-"
        comment = " ".join(["(late)"] * bool(row.late) + [*mistakes(row), remark(row)])
        out.write(
            f"{one_line(row.student.label):{name_width}}  {score:>7}  {comment}".rstrip() + "\n"
        )
        if row.advice:
            lines = [one_line(row.advice.hint.message), *row.advice.diff.split("\n")]
            out.writelines(f"    {line}\n" for line in lines)

    return write
