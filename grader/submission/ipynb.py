"""Reads the code out of a notebook's JSON. Stored outputs are skipped, and never decoded.

Nothing is decoded before its size is known, as small JSON can stand for millions of objects.
"""

import itertools

import msgspec

from grader.model.limits import NOTEBOOK_CELLS, SOURCE_BYTES
from grader.submission.notebook import MARKER

_LONGEST_CELL_TYPE = 100


class TooManyCells(Exception):
    """The notebook has more than `NOTEBOOK_CELLS`."""


def script_of(content: bytes) -> str | None:
    """None if the code is far longer than allowed. Damaged JSON raises `msgspec.MsgspecError`."""
    code = _code_cells(content.removeprefix(b"\xef\xbb\xbf"))
    if sum(map(len, code.values())) > 16 * SOURCE_BYTES:  # escapes and indents make JSON longer
        return None
    if sum(bytes(raw).count(b",") for raw in code.values()) > SOURCE_BYTES:
        return None  # each comma is a character of the code, or follows the end of a line
    texts = {number: _text(raw) for number, raw in code.items()}
    if sum(map(len, texts.values())) > SOURCE_BYTES:
        return None
    parts = []
    for number, text in texts.items():
        text = MARKER.sub(r"\g<0> ", text)  # so that a comment cannot pass for a marker
        parts.append(f"# %% cell {number}\n{text}\n")
    return "".join(parts) or "# %% cell 1\n"


def _code_cells(content: bytes) -> dict[int, msgspec.Raw]:
    """The JSON of each code cell's source, by the cell's number."""
    counter = itertools.count(1)

    class Cell(msgspec.Struct):
        cell_type: msgspec.Raw
        source: msgspec.Raw = msgspec.Raw(b'""')

        def __post_init__(self) -> None:
            # msgspec's own `max_length` is checked only once the whole list has been made.
            if next(counter) > NOTEBOOK_CELLS:
                raise TooManyCells

    class Notebook(msgspec.Struct):
        cells: list[Cell]

    cells = msgspec.json.decode(content, type=Notebook).cells
    return {n: cell.source for n, cell in enumerate(cells, 1) if _is_code(cell.cell_type)}


def _is_code(kind: msgspec.Raw) -> bool:
    return len(kind) <= _LONGEST_CELL_TYPE and msgspec.json.decode(kind, type=str) == "code"


def _text(source: msgspec.Raw) -> str:
    lines = msgspec.json.decode(source, type=str | list[str])
    return lines if isinstance(lines, str) else "".join(lines)
