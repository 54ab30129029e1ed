"""Reads YAML as its author means it: YAML 1.2 scalars, no duplicates, and a line for each key."""

import base64
import difflib
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from grader.errors import CourseError

T = TypeVar("T")
Where = tuple[str | int, ...]

_FILE_BYTES = 16 * 1024 * 1024
_ALIAS_WEIGHT = 1_000_000  # values and characters that aliases may add to a file
_DEPTH = 110
_DEPTH_WITH_LINES = 6
_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

_WORDS = {"": None, "~": None, ".nan": math.nan, ".NaN": math.nan, ".NAN": math.nan} | {
    spelling(word): value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (str.lower, str.title, str.upper)
}
_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_NUMBER = re.compile(
    rf"[-+]?(?:(?P<decimal>{_DIGITS})|(?P<based>0x[0-9a-fA-F]+|0o[0-7]+|0b[01]+)"
    rf"|(?P<float>(?:\.{_DIGITS}|{_DIGITS}(?:\.(?:{_DIGITS})?)?)(?:[eE][-+]?[0-9]+)?)"
    r"|\.(?:inf|Inf|INF))"
)
# Python's spellings, which YAML would take for text.
_TUPLE_START = re.compile(r"\(+[-\w'\"][^()]*")
_UNSPACED_PAIR = re.compile(r"[^:]+:.+")
_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}


class Document:
    """A YAML file's data. Aliases share objects here, so copy a value before using it."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.path = path
        self._lines: dict[Where, int] = {}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._weight = self._alias_weight = self._line = 0
        if len(content) > _FILE_BYTES:
            raise self.fault((), f"the file is larger than {_FILE_BYTES // 2**20} MiB")
        try:
            self.data = self._read(yaml.parse(content, _Parser))
        except yaml.reader.ReaderError as error:
            line = content.count(b"\n", 0, error.position) + 1
            raise CourseError.at(path, line, f"{error.reason}: save the file as UTF-8") from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            start = f" from line {error.context_mark.line + 1}" if error.context_mark else ""
            context = f" ({error.context}{start})" if error.context else ""
            tabs = b"\t" in b"".join(content.splitlines()[line - 1 : line])
            advice = "; YAML is indented with spaces, not tabs" if tabs else ""
            raise CourseError.at(path, line, f"{error.problem}{context}{advice}") from None
        except ValueError as error:
            raise CourseError.at(path, self._line, str(error)) from None

    def line(self, where: Where) -> int:
        while where and where not in self._lines:
            where = where[:-1]
        return self._lines.get(where, 1)

    def fault(self, where: Where, cause: str) -> CourseError:
        return CourseError.at(self.path, self.line(where), cause)

    def convert(self, model: type[T], *top_key: str) -> T:
        """The document, or the value of one of its keys, as a model."""
        try:
            return msgspec.convert(self.data[top_key[0]] if top_key else self.data, model)
        except msgspec.ValidationError as error:
            cause, _, place = str(error).partition(" - at ")
            steps = re.findall(r"\.(\w+)|\[(\d+)\]", place)
            where: Where = (*top_key, *(key or int(index) for key, index in steps))
            if unknown := re.fullmatch("Object contains unknown field `(.*)`", cause, re.S):
                where = (*where, unknown[1])
                cause = f"unknown key `{unknown[1]}`{_suggestion(unknown[1], model)}"
            elif place:
                cause += f" at {place.replace('$.', '')}"
            raise self.fault(where, cause) from None

    def _read(self, events: Iterator[Any]) -> Any:
        self._events = events
        next(events)
        if isinstance(next(events), yaml.StreamEndEvent):
            raise self.fault((), "the file is empty")
        data = self._value(next(events), ())
        next(events)
        if not isinstance(event := next(events), yaml.StreamEndEvent):
            self._line = event.start_mark.line + 1
            raise ValueError("a second YAML document starts here")
        return data

    def _value(self, event: Any, where: Where) -> Any:
        self._line = event.start_mark.line + 1
        if len(where) <= _DEPTH_WITH_LINES:
            self._lines.setdefault(where, self._line)
        elif len(where) > _DEPTH:
            raise ValueError("values are nested too deeply")
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor or "")
        weight_before = self._weight
        self._weight += 1
        tag = (event.tag or "").removeprefix("tag:yaml.org,2002:").removeprefix("!")
        if isinstance(event, yaml.ScalarEvent):
            self._weight += len(event.value)
            value = _scalar(event.value, tag, plain=event.implicit[0])
        elif isinstance(event, yaml.SequenceStartEvent):
            value = _collection(self._sequence(where), tag)
        else:
            value = _collection(self._mapping(where), tag)
        if event.anchor:
            self._anchors[event.anchor] = value, self._weight - weight_before
        return value

    def _alias(self, anchor: str) -> Any:
        if anchor not in self._anchors:
            raise ValueError(f"the alias *{anchor} has no finished anchor before it")
        value, weight = self._anchors[anchor]
        self._weight += weight
        self._alias_weight += weight
        if self._alias_weight > _ALIAS_WEIGHT:
            raise ValueError(f"aliases expand to over {_ALIAS_WEIGHT:,} values: use a generator")
        return value

    def _sequence(self, where: Where) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            if _is_plain(event, _TUPLE_START):
                self._line = event.start_mark.line + 1
                raise ValueError("YAML has no (a, b): write [a, b] or !tuple [a, b], or quote text")
            items.append(self._value(event, (*where, len(items))))
        return items

    def _mapping(self, where: Where) -> dict[Any, Any]:
        pairs: dict[Any, Any] = {}
        merged: dict[Any, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = _hashable(self._value(event, (*where, getattr(event, "value", "?"))))
            if key in pairs:
                raise ValueError(f"duplicate key `{key}`")
            value = self._value(next(self._events), (*where, key))
            if value is None and _is_plain(event, _UNSPACED_PAIR):
                raise ValueError(f"`{key}` is one word: put a space after the colon, or quote it")
            if key != "<<" or not event.implicit[0]:
                pairs[key] = value
                continue
            for base in value if isinstance(value, list) else [value]:
                if not isinstance(base, dict):
                    raise ValueError("`<<` merges mappings only")
                merged = base | merged
        return merged | pairs


def _is_plain(event: Any, pattern: re.Pattern[str]) -> bool:
    plain = isinstance(event, yaml.ScalarEvent) and event.implicit[0]
    return bool(plain and pattern.fullmatch(event.value))


def _scalar(text: str, tag: str, plain: bool) -> Any:
    if tag == "binary":
        return base64.b64decode("".join(text.split()), validate=True)
    if tag == "bytes":
        return text.encode()
    if tag == "str" or not (tag or plain):
        return text
    value = _plain_scalar(text)
    if tag == "float" and type(value) is int:
        return _plain_scalar(f"{Decimal(value)}.0")
    if tag and tag != ("null" if value is None else type(value).__name__):
        raise ValueError(f"`{text}` cannot have the tag `{tag}`")
    return value


def _plain_scalar(text: str) -> Any:
    if not (number := _NUMBER.fullmatch(text)):
        return _WORDS.get(text, text)
    if number.lastgroup == "decimal":
        return int(text) if len(text) < 600 else int(Decimal(text))
    if number.lastgroup == "based":
        return int(text, 0)
    if number.lastgroup is None:
        return float(text.replace(".", ""))
    if math.isinf(float(text)):
        raise ValueError(f"{text} is too large for a float: write .inf for infinity")
    return float(text)


def _collection(items: list[Any] | dict[Any, Any], tag: str) -> Any:
    if tag in ("", "seq", "map"):
        return items
    if tag not in _COLLECTIONS:
        raise ValueError(f"unknown tag `{tag}`: use !tuple, !set, !frozenset, !bytes or !!binary")
    if isinstance(items, dict) and (
        tag == "tuple" or set(map(type, items.values())) - {type(None)}
    ):
        raise ValueError(f"a {tag} is written as a list")
    if tag == "tuple":
        return tuple(items)
    members = _COLLECTIONS[tag](map(_hashable, items))
    if len(members) < len(items):
        raise ValueError("a set has a duplicate member")
    return members


def _hashable(value: Any) -> Any:
    if isinstance(value, dict):
        raise ValueError("a mapping cannot be a key or a member of a set")
    if isinstance(value, list | tuple):
        return tuple(map(_hashable, value))
    return frozenset(value) if isinstance(value, set) else value


def _suggestion(key: str, model: type) -> str:
    models = msgspec.json.schema(model).get("$defs", {}).values()
    keys = {name for each in models for name in each.get("properties", ())} - {key}
    close = difflib.get_close_matches(key, sorted(keys), 1)
    return f": did you mean `{close[0]}`?" if close else ""
