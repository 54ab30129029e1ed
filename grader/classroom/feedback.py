"""What one student gets back from a graded class."""

from dataclasses import replace
from html import escape

from grader.classroom.batch import Row
from grader.escaping import one_line
from grader.formats import html, text
from grader.i18n import _


def feedback(row: Row, form: str) -> str:
    """A file's content, as `text` or `html`. It has no hidden case and no repair."""
    left = "" if row.graded else _("The score below is not a grade: your teacher decides.")
    heading = [one_line(line) for line in (row.student.label, row.note, left) if line]
    # These go to students, whatever the teacher's own outputs show.
    checks = tuple(replace(check, hidden_case=None) for check in row.report.checks)
    report = replace(row.report, checks=checks)
    hint = row.advice.hint.message if row.advice else None
    if form == "html":
        paragraphs = "".join(f"<p>{escape(line)}</p>" for line in heading)
        header = f'<header class="grader-report">{paragraphs}</header>'
        return html.render(report, hint).replace("<body>", f"<body>{header}", 1)
    ending = ["", *text.PLAIN.wrap(hint)] if hint else []
    return "\n".join([*heading, "", text.render(report).removesuffix("\n"), *ending]) + "\n"
