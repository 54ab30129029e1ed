"""Reads and writes YAML as authors mean it: 1.2 scalars, no duplicates, and a line for each key."""

import base64
import difflib
import json
import math
import operator
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_origin

import msgspec
import yaml

from grader.course.format.sources import Attachment
from grader.course.format.written_values import (
    ARRAY_TAGS,
    VALUE_TAGS,
    WrittenArray,
    tagged,
    tagged_array,
)
from grader.errors import CourseError
from grader.escaping import visible
from grader.model.values.arrays import Array, Scalar
from grader.model.values.encoding import MAPPINGS, Drained, mapping_of
from grader.model.values.printing import shortest, show
from grader.model.values.records import Member, Named, Record
from grader.model.values.standard import Standard
from grader.model.values.tables import Column, Table

T = TypeVar("T")
Where = tuple[str | int, ...]
Level = tuple[str, ...]  # the keys that lead to a mapping, without the indexes between them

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
_SPELLINGS = {"None": "null", "True": "true", "False": "false"}
_SPELLINGS |= {"nan": ".nan", "inf": ".inf", "-inf": "-.inf"}
_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_NUMBER = re.compile(
    rf"[-+]?(?:(?P<decimal>{_DIGITS})|(?P<based>0x[0-9a-fA-F]+|0o[0-7]+|0b[01]+)"
    rf"|(?P<float>(?:\.{_DIGITS}|{_DIGITS}(?:\.(?:{_DIGITS})?)?)(?:[eE][-+]?[0-9]+)?)"
    r"|\.(?:inf|Inf|INF))"
)
# Python's spellings, which YAML would take for text.
_TUPLE_START = re.compile(r"\(+[-\w'\"][^()]*")
_UNSPACED_PAIR = re.compile(r"[^:]+:.+")
# Text pasted from a page brings spaces that YAML takes for letters. In a text they are kept.
_ODD = "\xa0\u2000-\u200b\u202f\u205f\u2060\u3000\ufeff"
_ODD_SPACE = f"[{_ODD}]"
_KEY_OR_DASH = r"(?:-|[\w.-]+:)"
_ODD_SPACE_IN_LAYOUT = re.compile(
    rf"{_KEY_OR_DASH}{_ODD_SPACE}|{_ODD_SPACE}[ {_ODD}]*{_KEY_OR_DASH}(?:[\s{_ODD}]|$)"
)
_NOT_PLAIN_TEXT = re.compile(r"""[\[{"']|!!?[a-z]|&\w|\*[\w-]+$|[|>][-+]?$""")
_LINE_START_BYTES = 400
_RETYPE = "there is a no-break or invisible space here: type an ordinary one, or quote the text"
_SPACE_ADVICE = {_ODD_SPACE: _RETYPE}
_SYNTAX_ADVICE = {
    "\t": "YAML is indented with spaces, not tabs",
    "^ *```": "remove the ``` lines, which are Markdown",
    **_SPACE_ADVICE,
}
_VALUE_ADVICE = {
    "got `null`": "the value is missing",
    "bool.*got `str`": "write true or false, without quotes",
    "(int|float).*got `str`": "write a number without quotes, and a fraction with a point",
    "`str.*got `(int|float|bool|object)`": "put the text in quotes",
    r"regex '\^": "a name has no spaces, even invisible ones, or stray punctuation",
}
# What other tools call a key, where the spelling would lead to a wrong one or to none.
_OTHER_WORDS = {"requires": "depends_on", "input": "args", "output": "expect", "weight": "points"}
_MODEL_ERROR = re.compile(r"^(.*?)(?: - at ((?:`key` in )?`\$[\w.\[\]]*`))?\Z", re.DOTALL)
_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}


class Document:
    """A YAML file's data. Aliases share objects here, so copy a value before using it."""

    def __init__(
        self, path: Path, content: bytes, attachments: dict[str, Attachment] | None = None
    ) -> None:
        """The files that it names are added to `attachments`, unless they are there already."""
        self.path = path
        self._content = content
        self.attachments = {} if attachments is None else attachments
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
            advice = _advice(_SYNTAX_ADVICE, self._text_of(line))
            raise CourseError.at(path, line, f"{error.problem}{context}{advice}") from None
        except ValueError as error:
            raise CourseError.at(path, self._line, str(error)) from None

    def line(self, where: Where) -> int:
        """The line of a key, or of the nearest one above it that has a line."""
        while where and where not in self._lines:
            where = where[:-1]
        return self._lines.get(where, 1)

    def code_line(self, where: Where, line: int | None) -> int:
        """A block's text starts on the line after its key, and any other text on that line."""
        start = self.line(where)
        in_block = re.search(r":\s+\|[-+\d]*\s*(#.*)?$", self._text_of(start))
        return start + (line or 1) if in_block else start

    def fault(self, where: Where, cause: str) -> CourseError:
        return CourseError.at(self.path, self.line(where), cause)

    def convert(self, model: type[T], *top_key: str) -> T:
        """The document, or the value of one of its keys, as a model."""
        data = self.data[top_key[0]] if top_key else self.data
        try:
            return msgspec.convert(data, model)
        except msgspec.ValidationError as error:
            where, cause = _explained(str(error), model, data)
            raise self.fault((*top_key, *where), cause) from None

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
        # YAML's own `!!bool` is no dtype.
        is_array = tag in ARRAY_TAGS and event.tag.startswith("!")
        yaml_tag = "" if is_array or tag in VALUE_TAGS else tag
        if isinstance(event, yaml.ScalarEvent):
            if self._has_odd_space_as_syntax(event):
                raise ValueError(_RETYPE)
            self._weight += len(event.value)
            value = _scalar(event.value, yaml_tag, plain=event.implicit[0] or is_array)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = _collection(self._sequence(where), yaml_tag)
        else:
            value = _collection(self._mapping(where), yaml_tag)
        if tag != yaml_tag:
            self._line = event.start_mark.line + 1
            folder, files = self.path.parent, self.attachments
            value = tagged_array(tag, value, folder, files) if is_array else tagged(tag, value)
        if event.anchor:
            self._anchors[event.anchor] = value, self._weight - weight_before
        return value

    def _has_odd_space_as_syntax(self, event: Any) -> bool:
        """Whether ordinary spaces would make this unquoted text a number, a key or the like."""
        if event.value.isascii() or not event.implicit[0] or not re.search(_ODD_SPACE, event.value):
            return False
        bare = re.sub(_ODD_SPACE, " ", event.value).partition(" #")[0].strip()
        if _NOT_PLAIN_TEXT.match(bare) or not isinstance(_plain_scalar(bare), str):
            return True
        text, column = self._text_of(self._line, _LINE_START_BYTES), event.start_mark.column
        return not text[:column].strip(" -") and bool(_ODD_SPACE_IN_LAYOUT.match(text, column))

    def _text_of(self, line: int, most_bytes: int | None = None) -> str:
        content = b"".join(self._source_lines[line - 1 : line])
        return content[:most_bytes].decode("utf-8-sig", "replace")

    @cached_property
    def _source_lines(self) -> list[bytes]:
        return self._content.splitlines()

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
                cause = f"`{key}` is one word: put a space after the colon, or quote it"
                raise ValueError(cause + _advice(_SPACE_ADVICE, key))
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
    if tag in ("Counter", "OrderedDict") and isinstance(items, dict):
        return mapping_of(tag, items)
    if tag == "deque" and isinstance(items, list):
        return deque(items)
    if tag not in _COLLECTIONS:
        raise ValueError(
            f"unknown tag `{tag}`: use !tuple, !set, !frozenset, !bytes, !!binary, "
            "!array, !tensor, !image, a dtype such as !uint8, or a class such as !date, "
            "!Fraction, !deque [1], !Counter {a: 1} or !DataFrame"
        )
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
    if isinstance(value, WrittenArray):
        raise ValueError("an array cannot be a key or a member of a set")
    if isinstance(value, list | tuple):
        return tuple(map(_hashable, value))
    return frozenset(value) if isinstance(value, set) else value


def _explained(error: str, model: type, data: Any) -> tuple[Where, str]:
    """The place and the cause of an error of msgspec's, which gives them only as text."""
    ((cause, place),) = _MODEL_ERROR.findall(error)
    steps = re.findall(r"\.(\w+)|\[(\d+)\]", place)
    where: Where = tuple(key or int(index) for key, index in steps)
    level = tuple(key for key, _index in steps if key)
    if unknown := re.fullmatch("Object contains unknown field `(.*)`", cause, re.DOTALL):
        key, written = unknown[1], reduce(operator.getitem, where, data)
        advice = _advice(_SPACE_ADVICE, key) or f": {_key_advice(model, level, key, written)}"
        return (*where, key), f"unknown key `{key}`{advice}"
    if not place:
        return where, cause
    word = cause.removeprefix("Invalid enum value ").strip("'")
    advice = _word_advice(model, level, word)
    advice = f"; {advice}" if advice else _advice(_VALUE_ADVICE, cause)
    return where, f"{cause} at {place.replace('$.', '')}{advice}"


def _advice(table: dict[str, str], text: str) -> str:
    return next((f"; {advice}" for sign, advice in table.items() if re.search(sign, text)), "")


# What is suggested for an unknown key or word is valid where it is put.
class _Key(NamedTuple):
    model: type
    level: Level
    name: str
    annotation: Any

    @property
    def words(self) -> list[str]:
        """Those that its value is chosen from, if it is."""
        choices = (each for each in _parts(self.annotation) if get_origin(each) is Literal)
        return list(dict.fromkeys(str(word) for each in choices for word in get_args(each)))

    def misfit(self, value: Any) -> str:
        """Why it refuses the value, or "". A fault deep inside gets a message of its own."""
        try:
            msgspec.convert(value, self.annotation)
        except msgspec.ValidationError as error:
            return "" if "`$" in str(error) else str(error)
        return ""

    def suits(self, written: dict[str, Any], unknown: str) -> bool:
        """Whether it could stand for the unknown key, and not contradict those beside it."""
        if self.name in written or not (conflict := getattr(self.model, "conflict", None)):
            return True
        return conflict(written | {self.name: written[unknown]}) in (None, conflict(written))


def _key_advice(model: type, level: Level, name: str, written: dict[str, Any]) -> str:
    """For a key of the mapping `written` that the model does not have at this level."""
    keys = list(_keys(model))
    here = {key.name: key for key in keys if key.level == level and key.suits(written, name)}
    free = [each for each in here if each not in written]
    elsewhere = [key for key in keys if key.name == name]
    fitting = [key for key in elsewhere if not key.misfit(written[name])]
    taking = [each for each in free if not here[each].misfit(written[name])]
    meant = _OTHER_WORDS.get(name, name)
    if not fitting and (close := _closest(name, taking) or _closest(meant, taking)):
        return f"did you mean `{close}`?"
    if homes := fitting or elsewhere:
        return "it is a key of " + " or of ".join(_level_name(key.level) for key in homes)
    if close := _closest(name, free):
        misfit = here[close].misfit(written[name])
        return f"the nearest key is `{close}`, which needs another value. {misfit}"
    return f"the keys here are {_listed(here)}"


def _word_advice(model: type, path: Level, word: str) -> str:
    """For a wrong value of a key. It is "" unless that key chooses among words."""
    keys = list(_keys(model))
    words = next((key.words for key in keys if (*key.level, key.name) == path), [])
    if not words:
        return ""
    level, name = path[:-1], path[-1]
    homes = [key for key in keys if word in key.words and key.name != name]
    if beside := [key for key in homes if key.level == level]:
        return f"`{word}` belongs in `{beside[0].name}`"
    if homes:
        return f"`{word}` belongs in `{homes[0].name}` of {_level_name(homes[0].level)}"
    close = _closest(word, words)
    return f"did you mean `{close}`?" if close else f"`{name}` takes {_listed(words)}"


def _keys(model: type, level: Level = ()) -> Iterator[_Key]:
    fields = msgspec.structs.fields(model)
    yield from (_Key(model, level, field.encode_name, field.type) for field in fields)
    for field in fields:
        for part in _parts(field.type):
            if isinstance(part, type) and issubclass(part, msgspec.Struct):
                yield from _keys(part, (*level, field.encode_name))


def _parts(annotation: Any) -> Iterator[Any]:
    """The annotation and those inside it. A free mapping's keys are not values."""
    yield annotation
    if get_origin(annotation) is not dict:
        for inner in get_args(annotation):
            yield from _parts(inner)


def _level_name(level: Level) -> str:
    if not level:
        return "the file's top level"
    names = {"checks": "a check", "cases": "a case", "feedback_cases": "a feedback case"}
    return names.get(level[-1], f"`{level[-1]}`")


def _closest(written: str, choices: Collection[str]) -> str:
    return "".join(difflib.get_close_matches(written.lower(), choices, 1, 0.7))


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def flow(value: Any) -> str:
    """One line of YAML that gives the value back, whatever the annotations."""
    kind = type(value)
    if kind is str:
        return visible(json.dumps(value, ensure_ascii=False))
    if kind is bytes:
        return f'!!binary "{base64.b64encode(value).decode()}"'
    if kind is Array:
        return _flow_array(value)
    if kind is Scalar:  # YAML has no tag for NumPy's strings
        tag = "" if value.dtype == "str" else f"!{value.dtype} "
        return tag + _flow_elements(value.value, value.dtype)
    if kind in (Standard, Table, Member, Record, Named):
        return _flow_object(value)
    if kind is Drained:
        return flow(list(value))
    if kind in MAPPINGS:
        tag = f"!{kind.__name__} " if kind.__name__ in ("Counter", "OrderedDict") else ""
        return tag + "{" + ", ".join(f"{flow(k)}: {flow(item)}" for k, item in value.items()) + "}"
    if kind in (list, tuple, set, frozenset, deque):
        tag = "" if kind is list else f"!{kind.__name__} "
        return f"{tag}[{', '.join(map(flow, value))}]"
    return _SPELLINGS.get(text := show(value), text)


def _flow_object(value: Any) -> str:
    """A record or a member has no tag, since it stands only in `expect`. A dtype may be lost."""
    if type(value) is Standard:
        is_span = value.kind == "timedelta"
        return f"!{value.kind} {flow(value.value.total_seconds() if is_span else str(value.value))}"
    if type(value) is Member:
        return flow(value.name)
    if type(value) is not Table:
        return flow(list(value.values))

    def cells(column: Column) -> Any:
        listed = column.values()
        return listed if value.is_numbered else dict(zip(value.labels(), listed, strict=True))

    if value.is_series:
        return f"!Series {flow(cells(value.columns[0]))}"
    return f"!DataFrame {flow({each.label: cells(each) for each in value.columns})}"


def _flow_array(array: Array) -> str:
    data = _flow_elements(array.tolist() if array.size else [], array.dtype)
    if array.library == "numpy" and array.shape and array.size:
        return f"!{array.dtype} {data}"
    shape = "" if array.size else f", shape: {list(array.shape)}"
    gradient = ", requires_grad: true" if array.requires_grad else ""
    tag = "tensor" if array.library == "torch" else "array"
    return f"!{tag} {{dtype: {array.dtype}, data: {data}{shape}{gradient}}}"


def _flow_elements(item: Any, dtype: str) -> str:
    if type(item) is list:
        return f"[{', '.join(_flow_elements(each, dtype) for each in item)}]"
    return str(item).strip("()") if type(item) is complex else flow(shortest(item, dtype))
