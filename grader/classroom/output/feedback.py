"""What each student gets back from a graded class."""

import re
from dataclasses import replace
from html import escape

from grader.classroom.rows import Row
from grader.escaping import one_line
from grader.i18n import _
from grader.render import html, text

_NOT_IN_NAMES = re.compile(r"[^\w .()'-]|^[ .-]")
_NAME_BYTES = 200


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
        left = "" if row.graded else _("The score below is not a grade: your teacher decides.")
        heading = [one_line(line) for line in (row.student.label, row.note, left) if line]
        checks = tuple(replace(check, hidden_case=None) for check in row.report.checks)
        report = replace(row.report, checks=checks)
        hint = row.advice.hint if row.advice else None
        if self._is_html:
            paragraphs = "".join(f"<p>{escape(line)}</p>" for line in heading)
            header = f'<header class="grader-report">{paragraphs}</header>'
            return html.render(report, hint).replace("<body>", f"<body>{header}", 1)
        ending = ["", *text.PLAIN.wrap(hint)] if hint else []
        return "\n".join([*heading, "", text.render(report).removesuffix("\n"), *ending]) + "\n"
