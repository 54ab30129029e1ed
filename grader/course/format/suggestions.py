"""Advice on an unknown key or word in a YAML file. What it suggests is valid where it is put."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from typing import Any, Literal, NamedTuple, get_args, get_origin

import msgspec

Level = tuple[str, ...]  # the keys that lead to a mapping, without the indexes between them
# What other tools call a key, where the spelling would lead to a wrong one or to none.
_OTHER_WORDS = {"requires": "depends_on", "input": "args", "output": "expect", "weight": "points"}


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


def for_key(model: type, level: Level, name: str, written: dict[str, Any]) -> str:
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
