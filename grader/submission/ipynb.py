"""Reads the code out of a notebook's JSON. Stored outputs are skipped, and never decoded."""

import msgspec

from grader.submission.notebook import MARKER


class _Cell(msgspec.Struct):
    cell_type: str
    source: msgspec.Raw = msgspec.Raw(b'""')


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def script_of(content: bytes, most_bytes: int) -> str | None:
    """None if the code is far longer than allowed. Damaged JSON raises `msgspec.MsgspecError`."""
    cells = msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf"), type=_Notebook).cells
    code = {number: cell.source for number, cell in enumerate(cells, 1) if cell.cell_type == "code"}
    if sum(map(len, code.values())) > 16 * most_bytes:  # escapes and indents make JSON longer
        return None
    parts = []
    for number, raw in code.items():
        text = "".join(msgspec.json.decode(raw, type=str | list[str]))
        text = MARKER.sub(r"\g<0> ", text)  # so that a comment cannot pass for a marker
        parts.append(f"# %% cell {number}\n{text}\n")
    return "".join(parts) or "# %% cell 1\n"
