"""One run of `grader similar`: it reads what `batch` reads, and lists the most alike pairs."""

import json
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import NamedTuple

from grader.classroom.download import DownloadEntry, open_download
from grader.classroom.picking import shortlist
from grader.classroom.roster import SolutionMarks, Student, roster
from grader.errors import UsageError
from grader.escaping import one_line
from grader.i18n import _, current_language
from grader.model.exercise import Assignment
from grader.report import Problem
from grader.similarity import side_by_side
from grader.similarity.comparing import compare
from grader.similarity.pairing import Match
from grader.similarity.side_by_side import MOST_SHOWN, caution, percent
from grader.submission.layout import SourceFile, joined
from grader.submission.source import read_source

_PAGE_CSS = """
body{font:1rem/1.5 system-ui,sans-serif;max-width:88rem;margin:auto;padding:1rem;
overflow-wrap:anywhere}
h2{margin-top:2.5rem;font-size:1.2rem}
"""


class Findings(NamedTuple):
    """The students who were compared, their code, and the pairs by their places in those lists."""

    exercise: str
    students: list[Student]
    sources: list[str]
    matches: list[Match]


def find_similar(
    path: Path,
    assignment: Assignment,
    zip_encoding: str,
    output: Path | None,
    tell: Callable[[str], None],
) -> Findings:
    """`tell` takes the remarks for the teacher, such as who was left out."""
    wanted = SolutionMarks.of(assignment)
    with open_download(path, zip_encoding, [output] if output else []) as entries:
        files, strays = roster(entries, wanted, path.stem if path.is_file() else "")
        if not files:
            raise UsageError(f"{path} has no submissions")
        read = {student: _code(own, wanted) for student, own in files.items()}
    left_out = [(name, _("It belongs to no student.")) for name in strays]
    left_out += [(s.label, code.message) for s, code in read.items() if isinstance(code, Problem)]
    codes = {student: code for student, code in read.items() if isinstance(code, str)}
    students, sources = [*codes], [*codes.values()]
    matches, unread = compare(assignment, sources)
    left_out += [(students[place].label, side_by_side.too_hard()) for place in unread]
    for name, why in left_out:
        tell(_("Not compared: {name}. {why}").format(name=one_line(name), why=why))
    return Findings(assignment.id, students, sources, matches)


def _code(files: list[DownloadEntry], wanted: SolutionMarks) -> str | Problem:
    """Nothing is graded, so where `batch` would choose among versions, all of them count."""
    listed = shortlist(files, wanted)
    chosen = listed.whole or listed.pick.chosen
    if isinstance(chosen, DownloadEntry):
        return read_source(chosen.source())
    texts = ((each.path, read_source(each.alone.source())) for each in listed.versions)
    versions = [
        SourceFile(one_line(path)[-255:], text) for path, text in texts if isinstance(text, str)
    ]
    return joined(versions) if versions else chosen


def as_json(found: Findings) -> str:
    """A student's label has their id, if a namesake makes that necessary."""
    pairs = (
        {
            "students": [found.students[each.first].label, found.students[each.second].label],
            "similarity": each.similarity,
            "lines": [each.first_lines, each.second_lines],
        }
        for each in found.matches
    )
    return "[" + ",\n ".join(map(json.dumps, pairs)) + "]\n"


def as_table(found: Findings) -> str:
    """A line for each pair."""
    rows = [(percent(e.similarity), *_names(found, e)) for e in found.matches[:MOST_SHOWN]]
    if rows:
        rows.insert(0, (_("Similarity"), _("First student"), _("Second student")))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [f"{share:>{widths[0]}}  {a:<{widths[1]}}  {b}" for share, a, b in rows]
    return "\n".join([*lines, *[""] * bool(lines), _summary(found), caution(), ""])


def as_html(found: Findings) -> str:
    """One page that needs no script and no other file."""
    links, pairs = [], []
    for number, match in enumerate(found.matches[:MOST_SHOWN], 1):
        a, b = (f"<bdi>{escape(name)}</bdi>" for name in _names(found, match))
        heading = f"{percent(match.similarity)}: {a} · {b}"
        links.append(f'<li><a href="#pair-{number}">{heading}</a></li>')
        first = side_by_side.listing_html(found.sources[match.first], match.first_lines)
        second = side_by_side.listing_html(found.sources[match.second], match.second_lines)
        sides = f"<section><h3>{a}</h3>{first}</section><section><h3>{b}</h3>{second}</section>"
        pairs.append(f'<h2 id="pair-{number}">{heading}</h2><div class="pair">{sides}</div>')
    title = escape(f"{_('Similar work')}: {found.exercise}")
    notes = "".join(
        f"<p>{each}</p>" for each in (caution(), _summary(found), side_by_side.legend())
    )
    return (
        f'<!doctype html>\n<html lang="{current_language()}"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        f"<title>{title}</title><style>{_PAGE_CSS}{side_by_side.CSS}</style></head>\n"
        f"<body><main><h1>{title}</h1>{notes}<ol>{''.join(links)}</ol>\n"
        + "\n".join(pairs)
        + "</main></body></html>\n"
    )


def _names(found: Findings, match: Match) -> list[str]:
    return [one_line(found.students[place].label) for place in (match.first, match.second)]


def _summary(found: Findings) -> str:
    return side_by_side.summary(len(found.students), len(found.matches))


FORMATS = {"table": as_table, "json": as_json, "html": as_html}
