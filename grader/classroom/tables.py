"""A class's rows as CSV, JSON Lines, or a table with a summary."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from typing import TextIO

import msgspec

from grader.classroom.batch import Row
from grader.course.exercise import Exercise
from grader.formats.text import BOLD, Style
from grader.i18n import _, localised, ngettext
from grader.text import one_line

Writer = Callable[[Row], object]

# Also after a separator, where a spreadsheet that expects another one would begin a cell.
_FORMULA = re.compile(r"""(^|[;,])(?=[\s"]*[=+\-@＝＋－＠])""")
_MOST_MISTAKES = 5
_BAR = 20


def remark(row: Row) -> str:
    problem = row.report.problem
    return one_line(" ".join(f"{problem.message if problem else ''} {row.note}".split()))


def mistakes(row: Row) -> list[str]:
    return list(dict.fromkeys(check.mistake for check in row.report.checks if check.mistake))


def csv_writer(out: TextIO, exercise: Exercise, delimiter: str) -> Writer:
    out.write("\ufeff")  # without it, Excel does not read UTF-8
    table = csv.writer(out, delimiter=delimiter)
    columns = ["student", "student_id", "file", "status", "score", "max_score"]
    table.writerow([*columns, *(check.id for check in exercise.checks), "mistakes", "note"])

    def write(row: Row) -> None:
        report = row.report
        # Where Excel separates with semicolons, it reads 2.5 as a date.
        point = "," if delimiter == ";" else "."
        scores = [str(each).replace(".", point) for each in (report.score, report.max_score)]
        cells = [row.student.label, row.student.id, row.file or "", report.status, *scores]
        cells += [*(check.verdict for check in report.checks), " ".join(mistakes(row)), remark(row)]
        table.writerow([_FORMULA.sub(r"\1'", one_line(cell)) for cell in cells])

    return write


def jsonl_writer(out: TextIO) -> Writer:
    def write(row: Row) -> None:
        line = {
            "student": one_line(row.student.label),
            "student_id": row.student.id or None,
            "file": row.file and one_line(row.file),
            "note": row.note or None,
        }
        out.write(msgspec.json.encode(line | msgspec.to_builtins(row.report)).decode() + "\n")

    return write


def table_writer(out: TextIO, name_width: int) -> Writer:
    def write(row: Row) -> None:
        score = f"{row.report.score}/{row.report.max_score}"
        comment = " ".join([*mistakes(row), remark(row)])
        out.write(
            f"{one_line(row.student.label):{name_width}}  {score:>7}  {comment}".rstrip() + "\n"
        )

    return write


class Summary:
    """What the class got wrong. It keeps counts, and no reports."""

    def __init__(self, exercise: Exercise) -> None:
        self._exercise = exercise
        self._statuses: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._mistakes: Counter[str] = Counter()
        self._points = 0.0
        self._doubtful = 0

    def add(self, row: Row) -> None:
        self._statuses[row.report.status] += 1
        self._points += row.report.score
        self._doubtful += bool(row.note or not row.file)
        self._mistakes.update(mistakes(row))
        if not row.report.problem:
            self._failures.update(c.id for c in row.report.checks if c.verdict != "passed")

    def render(self, style: Style) -> str:
        count, checks = self._statuses.total(), self._exercise.checks
        headline = ngettext(
            "{count} student: {passed} passed, {failed} failed, {rejected} rejected.",
            "{count} students: {passed} passed, {failed} failed, {rejected} rejected.",
            count,
        ).format(count=count, **{s: self._statuses[s] for s in ("passed", "failed", "rejected")})
        mean = _("Mean score: {score:.1f}.").format(score=self._points / count)
        lines = [style.paint(f"{headline} {mean}", BOLD)]
        if self._doubtful:
            doubt = _("Rows with a missing, extra or ambiguous file: {count}. See their notes.")
            lines += style.wrap(doubt.format(count=self._doubtful))
        if loaded := count - self._statuses["rejected"]:
            lines += ["", style.paint(_("Failure rate among the files that loaded"), BOLD)]
            width = max(len(check.id) for check in checks)
            for check in checks:
                failed = self._failures[check.id]
                bar = "█" * round(_BAR * failed / loaded)
                lines.append(
                    f"  {check.id:{width}} {failed:5} {failed / loaded:5.0%} {bar}".rstrip()
                )
        if self._mistakes:
            lines += ["", style.paint(_("Commonest misconceptions"), BOLD)]
            messages = {each.id: localised(each.message) for each in self._exercise.mistakes}
            for mistake, students in self._mistakes.most_common(_MOST_MISTAKES):
                lines += [f"{students:5}  {mistake}", *style.wrap(messages[mistake], " " * 7)]
        return "\n".join(lines) + "\n"
