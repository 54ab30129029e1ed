"""Advice on an unknown key or word in a YAML file. What it suggests is valid where it is put."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from typing import Any, Literal, NamedTuple, get_args, get_origin

import msgspec

Level = tuple[str, ...]  # the keys that lead to a mapping, without the indexes between them


class _Key(NamedTuple):
    level: Level
    name: str
    annotation: Any

    @property
    def words(self) -> list[str]:
        """Those that its value is chosen from, if it is."""
        choices = (each for each in _parts(self.annotation) if get_origin(each) is Literal)
        return list(dict.fromkeys(str(word) for each in choices for word in get_args(each)))

    def takes(self, value: Any) -> bool:
        """A fault deep inside the value does not count: it gets a message of its own."""
        try:
            msgspec.convert(value, self.annotation)
        except msgspec.ValidationError as error:
            return "`$" in str(error)
        return True


def for_key(model: type, level: Level, name: str, written: dict[str, Any]) -> str:
    """For a key of the mapping `written` that the model does not have at this level."""
    keys = list(_keys(model))
    here = [key for key in keys if key.level == level]
    free = [key.name for key in here if key.name not in written and key.takes(written[name])]
    elsewhere = [key for key in keys if key.name == name]
    fitting = [key for key in elsewhere if key.takes(written[name])]
    if not fitting and (question := _did_you_mean(name, free)):
        return question
    if homes := fitting or elsewhere:
        return "it is a key of " + " or of ".join(_level_name(key.level) for key in homes)
    return f"the keys here are {_listed(key.name for key in here)}"


def for_word(model: type, path: Level, word: str) -> str:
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
    return _did_you_mean(word, words) or f"`{name}` takes {_listed(words)}"


def _keys(model: type, level: Level = ()) -> Iterator[_Key]:
    fields = msgspec.structs.fields(model)
    yield from (_Key(level, field.encode_name, field.type) for field in fields)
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


def _did_you_mean(written: str, choices: Collection[str]) -> str:
    close = difflib.get_close_matches(written.lower(), choices, 1, 0.7)
    return f"did you mean `{close[0]}`?" if close else ""


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
