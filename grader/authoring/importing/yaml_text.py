"""Writes YAML as a person would: a short value on one line, and code and long texts as blocks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from grader.course.format.annotations import Misfit, shape
from grader.course.format.yaml_dialect import flow
from grader.escaping import one_line

_WIDTH = 100
_MOST_LINES = 100  # of data in a block: nobody reads more, and indenting would multiply its size
_LONGEST_KEY = 200  # YAML wants a `?` before one of 1,024 bytes
_WORD = re.compile(r"(?i)true|false|null|yes|no|on|off")  # the last four for other tools' sake
_PLAIN_IN_FLOW = re.compile(r"[^\W\d][\w ./+-]*(?<! )")
_PLAIN_IN_BLOCK = re.compile(r"(?!.*(: | #))[^\W\d].*(?<![ :])")


class Code(str):
    """A text that is never put in quotes, and to which a last line end may be added."""


class Lines(list[Any]):
    """A list that has a line for each item, however short."""


class Commented(dict[str, Any]):
    """A mapping in a list, with a comment above it."""

    comment = ""


def yaml_text(document: dict[str, Any]) -> str:
    """A whole file."""
    return "".join(f"{line}\n" for line in _entries(document, ""))


def _entries(value: dict[Any, Any] | list[Any], indent: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _entry(f"{indent}{_inline(key)}:", item, indent + "  ")
        return
    for item in value:
        if isinstance(item, Commented):
            yield from ("", f"{indent}# {one_line(item.comment)}")
        lines = _entry(f"{indent}-", item, indent + "  ")
        if (first := next(lines)) == f"{indent}-":  # the item's own entries begin on this line
            first = f"{first} {next(lines).lstrip(' ')}"
        yield first
        yield from lines


def _entry(head: str, value: Any, indent: str) -> Iterator[str]:
    if type(value) is Code:
        value = value.removesuffix("\n")
        value = value if _is_plain(value, _PLAIN_IN_BLOCK) else Code(value + "\n")
    if _is_block(value):
        marks = "2" * value[0].isspace() + "-" * (not value.endswith("\n"))
        yield f"{head} |{marks}"
        yield from (line and indent + line for line in value.removesuffix("\n").split("\n"))
    elif isinstance(value, str) and _is_plain(value, _PLAIN_IN_BLOCK):
        yield f"{head} {value}"
    elif isinstance(value, Lines | Commented) or _is_spread(value, _WIDTH - len(head) - 1):
        yield head
        yield from _entries(value, indent)
    else:
        yield f"{head} {_inline(value)}"


def _is_plain(text: str, pattern: re.Pattern[str]) -> bool:
    return text.isprintable() and bool(pattern.fullmatch(text)) and not _WORD.fullmatch(text)


def _is_block(value: Any) -> bool:
    """Whether it is code or has several lines, and a block would keep every character."""
    if not isinstance(value, str):
        return False
    text = value.removesuffix("\n")
    is_kept = text[-1:].strip() and text.replace("\n", "").replace("\t", "").isprintable()
    return bool(is_kept) and (type(value) is Code or 0 < text.count("\n") < _MOST_LINES)


def _is_spread(value: Any, room: int) -> bool:
    """Whether each of its items gets a line."""
    if type(value) not in (list, dict) or not value:
        return False
    if type(value) is list and all(type(item) in (int, float, bool) for item in value):
        return False
    if type(value) is dict and any(len(_inline(key)) > _LONGEST_KEY for key in value):
        return False
    return _needs_lines(value) or len(_inline(value)) > room


def _needs_lines(value: Any) -> bool:
    if type(value) in (list, dict):
        return any(map(_needs_lines, value.values() if type(value) is dict else value))
    return type(value) is Code or _is_block(value)


def _inline(value: Any) -> str:
    if isinstance(value, str):
        return value if _is_plain(value, _PLAIN_IN_FLOW) else flow(str(value))
    if type(value) is dict:
        pairs = ((_inline(key), _inline(item)) for key, item in value.items())
        entries = (f"{'? ' * (len(key) > _LONGEST_KEY)}{key}: {item}" for key, item in pairs)
        return "{" + ", ".join(entries) + "}"
    if type(value) in (list, tuple):
        return "!tuple " * (type(value) is tuple) + f"[{', '.join(map(_inline, value))}]"
    with suppress(Misfit):
        value = shape(value)  # a real date or array becomes one that `flow` knows
    return flow(value)
