"""An exercise that a reader has made of tests: as data, and as the files of a course."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from grader.course.format.annotations import Misfit, shape
from grader.course.format.spec import as_tuple
from grader.course.format.yaml_dialect import flow
from grader.escaping import one_line
from grader.submission.statements import dependencies, read_by, statements

Keys = dict[str, Any]
Files = dict[Path, str | bytes]  # by their paths in a course

_CODE_KEYS = ("given", "setup", "run", "then")
_SCHEMA_LINE = "# yaml-language-server: $schema=../exercise.schema.json\n"
_TOLERANCES = ("tolerance", "relative_tolerance")
_LONGEST_ID = 60
# Any other key stands in the place of the dots.
_ORDER = "id title reference function names args stdin ... given setup run expect then"
_WIDTH = 100
_MOST_LINES = 100  # of data in a block: nobody reads more, and indenting would multiply its size
_LONGEST_KEY = 200  # YAML wants a `?` before one of 1,024 bytes
_WORD = re.compile(r"(?i)true|false|null|yes|no|on|off")  # the last four for other tools' sake
_PLAIN_IN_FLOW = re.compile(r"[^\W\d][\w ./+-]*(?<! )")
_PLAIN_IN_BLOCK = re.compile(r"(?!.*(: | #))[^\W\d].*(?<![ :])")


class Unmovable(Exception):
    """A test cannot be written as cases. The text is the cause."""


class LeftTest(NamedTuple):
    """A test that is not in the exercise."""

    name: str
    place: str  # such as `test_stack.py:12`, or `hw.ipynb, cell 4, line 2`
    cause: str
    was_skipped: bool = False  # by its own suite too, so no grade changes


@dataclass
class MovedCheck:
    """One test, or all the variants of one."""

    name: str  # as the teacher knows it; the writer makes a unique id of it
    place: str
    title: str
    # Each has the keys of a case in exercise.yaml, and values that `yaml_dialect.flow` can write.
    # `with_public` decides on one that has no `public`. One whose `run` is a plain call may also
    # have `call`, with the function and the `args` that `with_args` puts in its place.
    cases: list[dict[str, Any]]
    keys: dict[str, Any] = field(default_factory=dict)  # its others, such as `points`


@dataclass
class MovedExercise:
    """An exercise that is not written yet."""

    id: str
    reference: str  # the solution's code
    checks: list[MovedCheck]
    left: list[LeftTest] = field(default_factory=list)
    keys: dict[str, Any] = field(default_factory=dict)  # beside `checks`, such as `names`
    files: dict[str, str | bytes] = field(default_factory=dict)  # such as checks.py, by name
    notes: list[str] = field(default_factory=list)  # sentences for the command's output


@dataclass
class MovedHomework:
    """Exercises that a student solves in one file. Each is worth its checks' points."""

    id: str
    title: str
    exercises: list[MovedExercise]
    left: list[LeftTest] = field(default_factory=list)  # those that belong to no exercise
    files: dict[str, str | bytes] = field(default_factory=dict)  # such as statement.md


class Source(NamedTuple):
    """The command's arguments."""

    tests: Path
    solution: Path | None
    id: str


def exercise_files(exercise: MovedExercise) -> Files:
    """Its reference, its exercise.yaml and the rest of its folder."""
    folder = Path("cases", exercise.id)
    return {
        **reference_file(exercise),
        folder / "exercise.yaml": _exercise_yaml(exercise),
        **{folder / name: content for name, content in exercise.files.items()},
    }


def _exercise_yaml(exercise: MovedExercise) -> str:
    keys = document(exercise)
    checks = zip(exercise.checks, keys.pop("checks"), strict=True)
    texts = (f"\n  # From {one_line(e.place)}\n{yaml_text([own], '  ')}" for e, own in checks)
    return f"{_SCHEMA_LINE}{yaml_text(keys)}checks:\n{''.join(texts)}"


def reference_file(exercise: MovedExercise) -> Files:
    name = exercise.keys.get("reference", exercise.id)
    return {Path("reference", f"{name}.py"): exercise.reference}


def homework_files(homework: MovedHomework) -> Files:
    folder = Path("cases", homework.id)
    keys = {"title": homework.title, "exercises": [each.id for each in homework.exercises]}
    files = {"homework.yaml": yaml_text(keys), **homework.files}
    return {folder / name: content for name, content in files.items()}


def share_references(homework: MovedHomework) -> None:
    """Tasks with the same code get one file. The first such file is named after the homework."""
    names: dict[str, str] = {}
    for task in homework.exercises:
        if sum(each.reference == task.reference for each in homework.exercises) > 1:
            name = names.setdefault(task.reference, task.id if names else homework.id)
            task.keys["reference"] = name


def document(exercise: MovedExercise) -> Keys:
    """What exercise.yaml holds, with each option said once."""
    keys, checks = dict(exercise.keys), []
    for check_id, check in zip(check_ids(exercise.checks), exercise.checks, strict=True):
        own = {"id": check_id, "title": check.title, **check.keys}
        cases = [dict(case) for case in check.cases]
        _hoist_options(own, cases)
        if len(cases) > 1:
            _hoist(own, cases, ["run"])
        checks.append(own | {"cases": Lines(map(_tidied, cases))})
    _hoist_options(keys, checks)
    _hoist(keys, [check for check in checks if "function" in check], ["function"])
    if list(keys.get("names", ())) == [keys.get("function")]:
        del keys["names"]
    return _tidied(keys) | {"checks": [*map(_tidied, checks)]}


def check_ids(checks: Iterable[MovedCheck]) -> list[str]:
    """A valid id for each, and no two alike."""
    stems = []
    for check in checks:
        own_name = re.sub(r"^.*(?:::|\.)(?=test)", "", check.name)  # without its class or file
        words = re.sub(r"\W+", "_", re.sub("^test(_|(?=[A-Z]))", "", own_name))
        stems.append(words[:_LONGEST_ID].strip("_") or "check")
    return [*unique(stems, set())]


def unique(stems: Iterable[str], taken: set[str]) -> Iterator[str]:
    """Each stem, with a number if it is taken. The names are added to those that are."""
    repeats: Counter[str] = Counter()
    for stem in stems:
        name = stem
        while name in taken:
            repeats[stem] += 1
            name = f"{stem}_{repeats[stem] + 1}"
        taken.add(name)
        yield name


def _hoist_options(parent: Keys, children: list[Keys]) -> None:
    _hoist(parent, children, _TOLERANCES)
    for key in ("compare", "ignore"):
        lists = [as_tuple(child.get(key)) for child in children]
        shared = [word for word in next(iter(lists), ()) if all(word in each for each in lists)]
        if not shared or (key in parent and not parent[key]):  # [] turns the outer options off
            continue
        parent[key] = list(dict.fromkeys([*as_tuple(parent.get(key)), *shared]))
        for child, words in zip(children, lists, strict=True):
            child[key] = [word for word in words if word not in shared]
            if not child[key]:
                del child[key]


def _hoist(parent: Keys, children: list[Keys], keys: Iterable[str]) -> None:
    """Moves keys up together, if all the children agree on them and the parent has none."""
    above, *below = (
        {key: each[key] for key in keys if key in each} for each in (parent, *children)
    )
    if below and not above and all(each == below[0] for each in below):
        parent |= below[0]
        for child in children:
            for key in below[0]:
                del child[key]


def _tidied(keys: Keys) -> Keys:
    """In the usual order, and without what goes without saying."""
    order = [*_ORDER.split(), "public", "cases"]
    tidy: Keys = {}
    for key in sorted(keys, key=lambda key: order.index(key if key in order else "...")):
        value = keys[key]
        if key in ("compare", "ignore", "raises") and len(as_tuple(value)) == 1:
            (value,) = as_tuple(value)
        if value or key not in ("public", "title", "names", "raises", *_CODE_KEYS):
            tidy[key] = Unquoted(value) if key in _CODE_KEYS else value
    return tidy


def with_args(check: MovedCheck) -> MovedCheck:
    """A copy without `call` keys. A check has one `function`, so calls of another stay steps."""
    keys, cases = dict(check.keys), [*map(dict, check.cases)]
    for case in cases:
        if (call := case.pop("call", None)) and keys.setdefault("function", call[0]) == call[0]:
            case["args"] = call[1]
            del case["run"]
    return replace(check, cases=cases, keys=keys)


def with_public(exercise: MovedExercise, choice: str) -> MovedExercise:
    """A copy in which every case has a `public` key. A reader's own keys stand."""
    checks = [replace(each, cases=[*map(dict, each.cases)]) for each in exercise.checks]
    exercise, cases = replace(exercise, checks=checks), [c for each in checks for c in each.cases]
    chosen = list(_first_cases(exercise)) if choice == "first" else []
    for case in chosen:
        case["public"] = True
    for case in cases:
        case.setdefault("public", choice == "all")
    if chosen and len(cases) > 1 and all(case["public"] for case in cases):
        chosen[-1]["public"] = False
    # What one test leaves in the solution's module must reach the same tests as before.
    parts = [exercise.keys, *(check.keys for check in checks)]
    is_module = any(each.get("function") or each.get("names") for each in parts)
    if is_module and any(b["public"] and not a["public"] for a, b in pairwise(cases)):
        exercise.keys = exercise.keys | {"in_order": True}
    return exercise


def _first_cases(exercise: MovedExercise) -> Iterator[Keys]:
    """The first of each check that has several, and the first that uses each of the names."""
    keys = exercise.keys
    provided = ast.parse(keys.get("setup", "")).body
    setup = dependencies(statements(provided))
    helpers = {e.name for e in provided if type(e) is ast.FunctionDef and "assert" not in e.name}
    unseen = {*keys.get("names", ()), keys.get("function")}
    unseen |= {check.keys.get("function") for check in exercise.checks}
    if len(unseen) > 1:  # for a program, None is its one name
        unseen.discard(None)
    oracles = helpers - setup.leading_to(filter(None, unseen))
    for check in sorted(exercise.checks, key=_line):  # unittest runs them by their names
        for case in check.cases:
            around = keys | check.keys | case
            used = {around.get("function")}
            if "args" not in case and "run" in around:
                used = {*setup.reached_from(read_by(statements(ast.parse(around["run"]).body)))}
            is_first = (len(check.cases) > 1 and case is check.cases[0]) or bool(used & unseen)
            # Code that computes the expected value may be a whole solution.
            has_oracle = used & oracles or "answer[1]" in case.get("then", "")
            if case.get("public", is_first and not has_oracle):
                unseen -= used
                if "public" not in case:
                    yield case


def _line(check: MovedCheck) -> int:
    line = check.place.rpartition(":")[2]
    return int(line) if line.isdecimal() else 0


class Unquoted(str):
    """A text that is never put in quotes, and to which a last line end may be added."""


class Lines(list[Any]):
    """A list that has a line for each item, however short."""


def yaml_text(value: Keys | list[Any], indent: str = "") -> str:
    """As a person would write it: a short value on one line, and code and long texts as blocks."""
    return "".join(f"{line}\n" for line in _entries(value, indent))


def _entries(value: dict[Any, Any] | list[Any], indent: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _entry(f"{indent}{_inline(key)}:", item, indent + "  ")
        return
    for item in value:
        lines = _entry(f"{indent}-", item, indent + "  ")
        if (first := next(lines)) == f"{indent}-":  # the item's own entries begin on this line
            first = f"{first} {next(lines).lstrip(' ')}"
        yield first
        yield from lines


def _entry(head: str, value: Any, indent: str) -> Iterator[str]:
    if type(value) is Unquoted:
        value = value.removesuffix("\n")
        value = value if _is_plain(value, _PLAIN_IN_BLOCK) else Unquoted(value + "\n")
    if _is_block(value):
        marks = "2" * value[0].isspace() + "-" * (not value.endswith("\n"))
        yield f"{head} |{marks}"
        yield from (line and indent + line for line in value.removesuffix("\n").split("\n"))
    elif isinstance(value, str) and _is_plain(value, _PLAIN_IN_BLOCK):
        yield f"{head} {value}"
    elif type(value) is Lines or _is_spread(value, _WIDTH - len(head) - 1):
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
    return bool(is_kept) and (type(value) is Unquoted or 0 < text.count("\n") < _MOST_LINES)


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
    return type(value) in (Unquoted, Lines) or _is_block(value)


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
