"""Reads the marks of otter-grader, which are in raw cells and in comments."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from grader.authoring.importing.notebooks.questions import (
    Cell,
    Malformed,
    Notebook,
    Question,
    Test,
    without_regions,
)

_FENCED = re.compile(r"^ *```otter *\n(.*?)^ *``` *$", re.MULTILINE | re.DOTALL)
_BOUNDARY = re.compile(r"#\s+(begin|end)\s+(question|prompt|solution|tests)", re.IGNORECASE)
_CONFIG = re.compile(r"#\s+assignment\s+config", re.IGNORECASE)
_IGNORED = re.compile(r"## *ignore *##|# *ignore", re.IGNORECASE)
_HIDDEN = re.compile(r" *#.*\bhidden\b", re.IGNORECASE)
_TEST_CONFIG = re.compile(
    r"(?is)[^\n]*# *BEGIN *TEST *CONFIG(.*?)\n[^\n]*# *END *TEST *CONFIG[^\n]*"
)
_ONLY_THE_TEACHERS = re.compile(r"(?m)^.*# (?:SOLUTION NO PROMPT|BEGIN PROMPT|END PROMPT) *$\n?")
_SOLVED_LINE = re.compile(r"(?m)^([ \t]*)((?:[\w.]+(?:\[.*?\])*,? *)+=(?!=))?.*# ?SOLUTION.*")
_SEED_LINE = re.compile(r"(?m)^([ \t]*).*# SEED *$")
_T = TypeVar("_T")


class _Seed(msgspec.Struct):
    variable: str | None = None
    student_value: int | None = None


class _Settings(msgspec.Struct):
    config_file: str | None = None
    tests: dict[str, Any] = {}
    seed: _Seed | None = None


class _QuestionConfig(msgspec.Struct):
    name: str | int | float
    points: float | list[float] | dict[str, float] | None = None
    manual: bool = False
    all_or_nothing: bool = False


class _TestConfig(msgspec.Struct):
    points: float | None = None
    hidden: bool = False
    failure_message: str | None = None


def is_used(cells: list[Cell]) -> bool:
    """Whether the notebook was written for this tool."""
    return any(cell.kind == "raw" and _BOUNDARY.match(cell.text) for cell in _unfenced(cells))


def read(cells: list[Cell], folder: Path) -> Notebook:
    """`folder` is where a file of settings is looked for."""
    notebook = Notebook([Question()], [])
    settings = _Settings()
    blocks: list[tuple[str, Cell]] = []  # those that are open, and where each began
    for cell in _unfenced(cells):
        if _IGNORED.match(cell.text):
            continue
        if cell.kind != "raw":
            inside = blocks[-1][0] if blocks else ""
            cell.is_test = inside == "tests" and cell.kind == "code"
            if inside != "tests":
                notebook.has_seeds |= _strip(cell, inside == "solution", settings.seed or _Seed())
            if inside != "tests" or cell.is_test:
                notebook.questions[-1].cells.append(cell)
        elif _CONFIG.match(cell.text):
            settings = _settings(cell, folder)
        elif boundary := _BOUNDARY.match(cell.text):
            block = boundary[2].lower()
            if boundary[1].lower() == "begin" and len(blocks) == (block != "question"):
                blocks.append((block, cell))
            elif boundary[1].lower() == "end" and blocks and blocks[-1][0] == block:
                _block, opening = blocks.pop()
                if block == "question":
                    _finish(notebook, opening, settings.tests.get("ok_format", True))
            else:
                raise Malformed(cell, f"`{boundary[0]}` is out of place")
            if block == "question":
                notebook.questions.append(Question())
    if blocks:
        raise Malformed(blocks[-1][1], f"no `# END {blocks[-1][0].upper()}` follows")
    return notebook


def _unfenced(cells: list[Cell]) -> Iterator[Cell]:
    """Where an editor has no raw cells, a fenced part of a text stands for one."""
    for cell in cells:
        parts = _FENCED.split(cell.text) if cell.kind == "markdown" else [cell.text]
        for index, text in enumerate(parts):
            yield replace(cell, kind="raw" if index % 2 else cell.kind, text=text, shown=text)


def _config(cell: Cell, text: str, kind: type[_T]) -> _T:
    try:
        return msgspec.convert(yaml.safe_load(text) or {}, kind)
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise Malformed(cell, f"its settings are faulty: {error}") from None


def _settings(cell: Cell, folder: Path) -> _Settings:
    """Of two equal keys, YAML takes the later, so the cell's own replace the file's."""
    name = _config(cell, cell.text, _Settings).config_file
    try:
        shared = (folder / name).read_text("utf-8-sig") if name else ""
    except (OSError, UnicodeError) as error:
        raise Malformed(cell, f"`config_file` cannot be read: {error}") from None
    return _config(cell, f"{shared}\n{cell.text}", _Settings)


def _strip(cell: Cell, is_solution: bool, seed: _Seed) -> bool:
    """Says whether the cell had a seed. The reference loses it, since students' cells lack it."""
    cell.text = re.sub(r"(?m)^.*# IGNORE *$", "", without_regions(cell, cell.text, "IGNORE"))
    if cell.kind != "code":
        is_included = "otter_include" in cell.stored.metadata.get("tags", ())
        cell.shown = "" if is_solution and not is_included else cell.text
        return False
    cell.text, seeds = _SEED_LINE.subn(r"\1pass", cell.text)
    if seed.variable:
        assignment = rf"(?m)^( *{re.escape(seed.variable)} *=)(?!=).*"
        cell.text, count = re.subn(assignment, rf"\1 {seed.student_value}", cell.text)
        seeds += count
    shown = _ONLY_THE_TEACHERS.sub("", without_regions(cell, cell.text, "SOLUTION", "..."))
    cell.shown = _SOLVED_LINE.sub(lambda m: f"{m[1]}{m[2]} ..." if m[2] else f"{m[1]}...", shown)
    cell.is_answer = is_solution or cell.shown != cell.text
    return seeds > 0


def _finish(notebook: Notebook, opening: Cell, is_doctest: bool) -> None:
    """Gives the last question its name, its tests and their points."""
    question, config = notebook.questions[-1], _config(opening, opening.text, _QuestionConfig)
    question.name, question.is_all_or_nothing = str(config.name), config.all_or_nothing
    cells = [cell for cell in question.cells if cell.is_test]
    configs = [_test_config(cell) for cell in cells]
    shares = _shares(opening, config.points, [each.points for each in configs])
    for number, (cell, own, points) in enumerate(zip(cells, configs, shares, strict=True), 1):
        # A hidden test's message may tell its input, and the tool holds it back too.
        hint = "" if own.hidden else own.failure_message or ""
        name = f"{'hidden ' * own.hidden}test {number}"
        test = Test(name, cell, points, hint, "doctest" if is_doctest else "function")
        question.tests.append(test)
    if config.manual:
        points = config.points if isinstance(config.points, float) else 0
        notebook.by_hand.append(Test(question.name, opening, points))


def _test_config(cell: Cell) -> _TestConfig:
    """Also takes it out of the cell."""
    config = _TestConfig(hidden=bool(_HIDDEN.match(cell.text)))
    if found := _TEST_CONFIG.match(cell.text):
        config = _config(cell, found[1], _TestConfig)
        cell.text = "\n" * found[0].count("\n") + cell.text[found.end() :]
    cell.shown = "" if config.hidden else cell.text
    return config


def _shares(
    opening: Cell, total: float | list[float] | dict[str, float] | None, own: list[float | None]
) -> list[float]:
    """Tests with no points of their own share what is left of the question's."""
    if isinstance(total, list):
        if len(total) != len(own):
            raise Malformed(opening, f"`points` has {len(total)} items, for {len(own)} tests")
        return total
    taken = sum(filter(None, own))
    if isinstance(total, dict):
        total = total.get("each", 1) * len(own)
    elif total is None:
        total = taken or 1
    if round(taken - total, 9) > 0:
        raise Malformed(opening, f"its tests have {taken:g} points, which is more than {total:g}")
    return [max(total - taken, 0) / own.count(None) if each is None else each for each in own]
