"""The one text that holds a hand-in of several files, each under a marker line with its path."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from grader.escaping import one_line

MOST_FILES = 100  # with code

MARKER = re.compile(
    r"^# \[grader file(, unreadable)?(, chosen)?\] (.{1,255}\.(?i:py|ipynb))[ \t]*$", re.MULTILINE
)
_BLANK_LINES = re.compile(r"(?:[ \t]*+\n)*+")
# A file's own line of this kind gets one more `#`, and loses it when the file is taken out.
_LOOK_ALIKE = re.compile(r"^(?=#+ \[grader file)", re.MULTILINE)
_ESCAPE = re.compile(r"^#(?=#+ \[grader file)", re.MULTILINE)


class SourceFile(NamedTuple):
    """One of the files. A notebook's text is its script."""

    path: str
    text: str
    is_readable: bool = True  # if not, the text is only what could be made out
    line: int = 1  # on which it begins in the whole text
    is_chosen: bool = False  # it is the one to grade, whatever the others define

    @property
    def in_place(self) -> str:
        """Its code, with the line numbers of the whole text."""
        return "\n" * (self.line - 1) + self.text


def joined(files: Iterable[SourceFile]) -> str:
    """The text that holds the files."""
    parts = []
    for file in files:
        note = ", unreadable" * (not file.is_readable) + ", chosen" * file.is_chosen
        parts += [f"# [grader file{note}] {file.path}", _LOOK_ALIKE.sub("#", file.text)]
    return "\n".join(parts)


def files_of(source: str) -> list[SourceFile]:
    """The files that a text holds. There are none if it is one file's own text."""
    blank = _BLANK_LINES.match(source)
    if not (blank and MARKER.match(source, blank.end())):
        return []
    parts, line = MARKER.split(source + "\n"), 1 + blank[0].count("\n")
    paths, files = parts[3::4], []
    if not 1 < len(paths) <= MOST_FILES or any(one_line(path) != path for path in paths):
        return []  # such a text is not of our making
    for at in range(1, len(parts), 4):
        unreadable, chosen, path, text = parts[at : at + 4]
        code = _ESCAPE.sub("", text[1:-1])
        files.append(SourceFile(path, code, not unreadable, line + 1, bool(chosen)))
        line += text.count("\n")
    return files


def file_at(source: str, line: int) -> SourceFile:
    """The file that has a line of the text. One that was handed in alone has no path."""
    above = [file for file in files_of(source) if file.line <= line]
    return above[-1] if above else SourceFile("", source)
