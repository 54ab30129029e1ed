"""A student's answer to a question that is marked by hand. It parses no code."""

import re
import textwrap
from collections.abc import Iterable
from typing import NamedTuple

from grader.submission.layout import CELL_MARKER, every_file, plain_text
from grader.submission.notebook import pieces

_ASSIGNED = r" *+(?::[\w ]++)?=(?!=)"
_LONG_OPENING = re.compile(r"[ \t]*+(?P<prefix>[rRuU]?)(?P<quote>\"{3}|'{3})")
_SHORT_STRING = re.compile(r"""(?s)\s*+([rRuU]?)(["'])((?:\\.|[^\\])*?)\2""")
# What is met on the way through a long string.
_CLOSING = r"QUOTE(?=[ \t]*+(?:$|[#;+%*\\]|\.\w+\())"  # no prose follows it on its line
_NEXT_PART = r'^(?:\w++ = r"{3}$|# %% cell \d+$|# \[grader file)'  # an answer, a cell or a file
_DOCSTRING = rf"^[ \t]*+(?:def |class |\)).*:\n[ \t]++[r\\]?QUOTE(?s:(?!{_NEXT_PART}).)*?QUOTE"
_PAIR = r"QUOTE.*?QUOTE"
_LANDMARKS = rf"(?m){_DOCSTRING}|(?P<closing>{_CLOSING})|{_PAIR}|(?P<next>{_NEXT_PART})"
_LINE_END = re.compile(r"[ \t;]*+(?:#.*)?$", re.MULTILINE)
# What would end the string too early or too late, or begin an exported notebook's cell.
_BREAKING = re.compile(r"""(?m)"{3,}|'{3,}|(?<!["'\\])["'\\]++\Z|^#(?= %%| In\[)""")
_ESCAPES = {"\\\n": "", "\\n": "\n", "\\\\": "\\", "\\'": "'", '\\"': '"'}
_NEXT_DEFINITION = re.compile(r"^(?:#.*\n|\n){0,9}(?:(?:def|class) \w+[(:]|\w+ = r?\"{3})", re.M)


class _String(NamedTuple):
    """A string in the code. Its text runs from `start` to `stop`, without the quotes."""

    prefix: str
    quote: str
    start: int
    stop: int
    is_closed: bool = True


def answer_to(source: str, question_id: str) -> str | None:
    """The text last assigned to the name at top level, or None if that is missing or blank.

    What is not one plain string is given as it is written, so that no answer is missed.
    """
    files = every_file(plain_text(source))
    codes = (_assigned(file.text, question_id) for file in reversed(files))
    return next(filter(None, map(_text_of, codes)), None)


def with_answers_closed(source: str, question_ids: Iterable[str]) -> str:
    """No quote in an answer's prose spills over. It guesses, so it may change valid code too."""
    return _closed(source, "|".join(question_ids))


def _closed(source: str, names: str) -> str:
    """Spaces take the place of what breaks a string, so that all else stays where it is."""
    parts, done = [], 0
    for found in re.finditer(rf"(?m)^(?:{names}){_ASSIGNED}", source):
        if found.start() >= done and (string := _long_string(source, found.end())):
            text = source[string.start : string.stop]
            if string.is_closed:
                text = _BREAKING.sub(lambda breaking: " " * len(breaking[0]), text)
            parts += [source[done : string.start], text]
            done = string.stop
    return "".join([*parts, source[done:]])


def _long_string(code: str, at: int) -> _String | None:
    """As its student meant it, past a pasted docstring and past a pair of quotes within a line.

    Python would end it at the first three quotes.
    """
    if not (opening := _LONG_OPENING.match(code, at)):
        return None
    prefix, quote, start = opening["prefix"], opening["quote"], opening.end()
    for found in re.compile(_LANDMARKS.replace("QUOTE", quote)).finditer(code, start):
        if found.lastgroup:
            return _String(prefix, quote, start, found.start(), found.lastgroup == "closing")
    return _String(prefix, quote, start, len(code), is_closed=False)


def _short_string(code: str) -> _String | None:
    found = _SHORT_STRING.match(code)
    return found and _String(found[1], found[2], *found.span(3))


def _assigned(script: str, name: str) -> str:
    """All that follows the `=` of the name's last assignment, to the end of its cell."""
    start = re.compile(rf"[ \t]*+{re.escape(name)}{_ASSIGNED}")
    if name not in script:
        return ""
    lines = script.split("\n")
    found = [number for number, line in enumerate(lines, 1) if start.match(line)]
    # A quote or a bracket that is left open above hides a statement, but not its line.
    unindented = [number for number in found if lines[number - 1].startswith(name)]
    if len(found) > 1 or found != unindented:  # reading all the statements is slow
        at_top_level = {piece.line for piece in pieces(_closed(script, r"\w++"))}
        found = sorted(at_top_level.intersection(found)) or unindented
    if not found:
        return ""
    code = start.sub("", "\n".join(lines[found[-1] - 1 :]), count=1)
    return CELL_MARKER.split(code, maxsplit=1)[0] if CELL_MARKER.match(script) else code


def _text_of(code: str) -> str:
    string = _long_string(code, 0) or _short_string(code)
    if not (string and string.is_closed):
        return _up_to_next_definition(code, 1).strip()
    end = string.stop + len(string.quote)
    written = _up_to_next_definition(code, end)
    has_stray_quotes = written.count(string.quote[0] * 3, end) % 2
    if has_stray_quotes or not _LINE_END.match(code, end):
        return written.strip()
    text = code[string.start : string.stop]
    if string.prefix.lower() != "r":
        text = re.sub(r"\\[\s\S]", lambda found: _ESCAPES.get(found[0], found[0]), text)
    return textwrap.dedent(text).strip()


def _up_to_next_definition(code: str, start: int) -> str:
    following = _NEXT_DEFINITION.search(code, start)
    return code[: following.start()] if following else code
