"""A submitted file as the text of its code, or the reason why it has none."""

import io
import itertools
import re
from contextlib import suppress
from importlib.util import decode_source

from grader.escaping import one_line
from grader.i18n import _
from grader.model.limits import MIB, NOTEBOOK_BYTES, NOTEBOOK_CELLS, SOURCE_BYTES
from grader.report import Problem
from grader.submission.notebook import MARKER, locate

_LONGEST_CELL_TYPE = 100
# A coding line can name these, which are not for files and take quadratic time.
_SLOW_CODING = re.compile(rb"(?i)(?:.*\n)?[ \t\f]*#.*coding[:=][ \t._-]*(?:idna|punycode)")


def is_notebook_name(filename: str | None) -> bool:
    """Whether a file of this name holds a notebook's JSON."""
    return (filename or "").lower().endswith(".ipynb")


def size_limit(filename: str | None) -> int:
    """The most bytes that a file of this name may have."""
    return NOTEBOOK_BYTES if is_notebook_name(filename) else SOURCE_BYTES


def read_source(source: str | bytes, filename: str | None = None) -> str | Problem:
    """The code in a submitted file. A notebook, which is known by its name, becomes a script."""
    return _read_notebook(source) if is_notebook_name(filename) else _read_text(source)


def _read_notebook(source: str | bytes) -> str | Problem:
    import msgspec  # slow to import, and only a notebook needs it

    if len(source) > NOTEBOOK_BYTES:
        message = _("The notebook is larger than {size} MiB. Clear its outputs, and save it again.")
        return Problem("too_large", message.format(size=NOTEBOOK_BYTES // MIB))
    content = source.encode(errors="surrogatepass") if isinstance(source, str) else source
    try:
        cells = _code_cells(content.removeprefix(b"\xef\xbb\xbf"))
    except _TooManyCells:
        message = _(
            "The notebook has more than {count} cells. Delete those that your solution does not "
            "need, and save it again."
        )
        return Problem("too_large", message.format(count=NOTEBOOK_CELLS))
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        message = _(
            "The file is damaged, or is not a notebook ({cause}). Open it in Jupyter or Colab, "
            "and download it as .ipynb again."
        )
        return Problem("notebook", message.format(cause=one_line(str(error)[:200])))
    if cells is None or sum(map(len, cells.values())) > SOURCE_BYTES:
        return too_large()
    parts = []
    for number, text in cells.items():
        text = MARKER.sub(r"\g<0> ", text)  # so that a comment cannot pass for a marker
        parts.append(f"# %% cell {number}\n{text}\n")
    return _read_text("".join(parts) or "# %% cell 1\n")


class _TooManyCells(Exception):
    pass


def _code_cells(content: bytes) -> dict[int, str] | None:
    """Each code cell's text by the cell's number, or None if the code is far longer than allowed.

    Nothing is decoded before its size is known, as small JSON can stand for millions of objects.
    """
    import msgspec

    counter = itertools.count(1)

    class Cell(msgspec.Struct):
        cell_type: msgspec.Raw
        source: msgspec.Raw = msgspec.Raw(b'""')

        def __post_init__(self) -> None:
            # msgspec's own `max_length` is checked only once the whole list has been made.
            if next(counter) > NOTEBOOK_CELLS:
                raise _TooManyCells

        def is_code(self) -> bool:
            kind = self.cell_type
            return len(kind) <= _LONGEST_CELL_TYPE and msgspec.json.decode(kind, type=str) == "code"

        def text(self) -> str:
            lines = msgspec.json.decode(self.source, type=str | list[str])
            return lines if isinstance(lines, str) else "".join(lines)

    class Notebook(msgspec.Struct):
        cells: list[Cell]

    cells = msgspec.json.decode(content, type=Notebook).cells
    code = {number: cell for number, cell in enumerate(cells, 1) if cell.is_code()}
    sources = [cell.source for cell in code.values()]
    if sum(map(len, sources)) > 16 * SOURCE_BYTES:  # escapes and indents make JSON longer
        return None
    if sum(bytes(raw).count(b",") for raw in sources) > SOURCE_BYTES:
        return None  # each comma is a character of the code, or follows the end of a line
    return {number: cell.text() for number, cell in code.items()}


def _read_text(source: str | bytes) -> str | Problem:
    """Reads UTF-8, with any line ends. A coding line counts only in a file that is not UTF-8."""
    if len(source) > SOURCE_BYTES:
        return too_large()
    if isinstance(source, bytes):
        # An editor that saves a file as UTF-8 leaves its old coding line in place.
        with suppress(UnicodeDecodeError):
            source = source.decode()
    try:
        if isinstance(source, str):
            text = io.StringIO(source.removeprefix("\ufeff"), newline=None).read()
            if len(text.encode()) > SOURCE_BYTES:
                return too_large()
        elif _SLOW_CODING.match(source):
            return _not_utf8(1)
        else:
            text = decode_source(source)
    except UnicodeDecodeError as error:
        return _not_utf8(error.object.count(b"\n", 0, error.start) + 1)
    except (SyntaxError, LookupError, UnicodeError):
        return _not_utf8(_first_undecodable_line(source))
    if "\0" in text[:2] and text.count("\0") > 1:  # UTF-16 without a byte order mark
        return _not_utf8(1)
    if "\0" in text:
        message = _(
            "The line has an invisible NUL character (U+0000). Delete it, or type the line again."
        )
        line = _first_undecodable_line(text)
        return problem_at("encoding", message, text, line)
    return text


def _first_undecodable_line(source: str | bytes) -> int | None:
    text = source if isinstance(source, str) else source.decode(errors="surrogateescape")
    found = re.search("[\0\ud800-\udfff]", text)
    return text.count("\n", 0, found.start()) + 1 if found else None


def too_large() -> Problem:
    """The refusal of more code than is allowed."""
    message = _("The file is larger than {size} KiB. Submit only your solution's code.")
    return Problem("too_large", message.format(size=SOURCE_BYTES // 1024))


def _not_utf8(line: int | None) -> Problem:
    return Problem("encoding", _("The file is not UTF-8 text. Save it as UTF-8."), line)


def problem_at(kind: str, message: str, source: str, line: int | None) -> Problem:
    """A problem on a line of the source, which in a notebook is counted within its cell."""
    number, cell, file = locate(source, line) if line else (None, None, None)
    return Problem(kind, message, number, one_line(source_line(source, line)), cell, file)


def source_line(source: str, number: int | None) -> str:
    """The start of a numbered line without its indent, or "" if there is no such line."""
    lines = source.split("\n")
    return lines[number - 1].strip()[:200] if number and number <= len(lines) else ""
