"""A student's answer to a question that is marked by hand. It parses no code."""

import re
import textwrap
from collections.abc import Iterable

from grader.submission.layout import MARKER, SourceFile, files_of, plain_text
from grader.submission.notebook import pieces

_ASSIGNED = r" *+(?::[\w ]++)?=(?!=)"
_CLOSING = r"(?P=quote)(?=[ \t]*+(?:$|[\#;+%*\\]|\.\w+\())"  # no prose follows it on its line
_NEXT_PART = r"^(?:\w++[ ]=[ ]r\"{3}$|\#[ ]%%[ ]cell[ ]\d+$|\#[ ]\[grader[ ]file)"
# As its student meant it: Python would end it at the first three quotes.
# `(?!)` never matches. Without it, Python 3.11.2 keeps what a failed round of `*+` has read.
_LONG_STRING = rf"""(?x:
    [ \t]*+(?P<prefix>[rRuU]?)(?P<quote>\"\"\"|\'\'\')
    (?P<text>(?:
        ^[ \t]*+(?:def[ ]|class[ ]|\)).*:\n[ \t]++[r\\]?  # a pasted definition, with its docstring
        (?P=quote)(?:(?!(?P=quote)|{_NEXT_PART})[\s\S]|(?!))*+(?P=quote)
      | (?!{_CLOSING})(?P=quote).*?(?P=quote)  # a pair within a line
      | (?!{_CLOSING}|{_NEXT_PART})[\s\S]
      | (?!)
    )*+)
    (?P<end>{_CLOSING})?
)"""
_SHORT_STRING = re.compile(
    r"""\s*+(?P<prefix>[rRuU]?)(?P<quote>["'])"""
    r"(?P<text>(?:\\[\s\S]|(?!(?P=quote))[^\\]|(?!))*+)(?P<end>(?P=quote))"
)
_LINE_END = re.compile(r"[ \t;]*+(?:#.*)?$", re.MULTILINE)
# What would end the string too early or too late, or begin an exported notebook's cell.
_BREAKING = re.compile(r"""(?m)"{3,}|'{3,}|(?<!["'\\])["'\\]++\Z|^#(?= %%| In\[)""")
_ESCAPES = {"\\\n": "", "\\n": "\n", "\\\\": "\\", "\\'": "'", '\\"': '"'}
_NEXT_DEFINITION = re.compile(r"^(?:#.*\n|\n){0,9}(?:(?:def|class) \w+[(:]|\w+ = r?\"{3})", re.M)


def answer_to(source: str, question_id: str) -> str | None:
    """The text last assigned to the name at top level, or None if that is missing or blank.

    What is not one plain string is given as it is written, so that no answer is missed.
    """
    source = plain_text(source)
    files = files_of(source) or [SourceFile("", source)]
    codes = (_assigned(file.text, question_id) for file in reversed(files))
    return next(filter(None, map(_text_of, codes)), None)


def with_answers_closed(source: str, question_ids: Iterable[str]) -> str:
    """No quote in an answer's prose spills over. It guesses, so it may change valid code too."""
    return _closed(source, "|".join(question_ids))


def _closed(source: str, names: str) -> str:
    """Spaces take the place of what breaks a string, so that all else stays where it is."""

    def mended(answer: re.Match[str]) -> str:
        if not answer["end"]:
            return answer[0]
        text = _BREAKING.sub(lambda found: " " * len(found[0]), answer["text"])
        return source[answer.start() : answer.start("text")] + text + answer["end"]

    return re.sub(rf"(?m)^(?:{names}){_ASSIGNED}{_LONG_STRING}", mended, source)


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
    return MARKER.split(code, maxsplit=1)[0] if MARKER.match(script) else code


def _text_of(code: str) -> str:
    string = re.match(_LONG_STRING, code, re.MULTILINE) or _SHORT_STRING.match(code)
    string = string if string and string["end"] else None
    following = _NEXT_DEFINITION.search(code, string.end() if string else 1)
    written = code[: following.start()] if following else code
    is_plain = string and _LINE_END.match(code, string.end())
    if not (string and is_plain) or written.count(string["quote"][0] * 3, string.end()) % 2:
        return written.strip()
    text = string["text"]
    if string["prefix"].lower() != "r":
        text = re.sub(r"\\[\s\S]", lambda found: _ESCAPES.get(found[0], found[0]), text)
    return textwrap.dedent(text).strip()
