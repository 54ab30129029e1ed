"""What was handed in as the one text of its code, or the reason why it has none.

It may be a file, a notebook, a folder, a zip or a mapping. No more is read than is allowed.
"""

import io
import itertools
import os
import re
import stat
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple, TypeVar

from grader.escaping import one_line
from grader.i18n import _
from grader.model.environment import MIB, NOTEBOOK_BYTES, NOTEBOOK_CELLS, SOURCE_BYTES
from grader.report import Problem
from grader.submission.layout import (
    CELL_MARKER,
    MOST_FILES,
    SourceFile,
    file_at,
    joined,
    locate,
    plain_text,
)

HandIn = str | bytes | Mapping[str, str | bytes]  # one file, or several by their relative paths
Files = dict[str, str | bytes]
T = TypeVar("T")

_LONGEST_CELL_TYPE = 100
# A coding line can name these, which are not for files and take quadratic time.
_SLOW_CODING = re.compile(rb"(?i)(?:.*\n)?[ \t\f]*#.*coding[:=][ \t._-]*(?:idna|punycode)")

_MOST_ENTRIES = 50_000  # of any kind, in a folder or a zip
_LONGEST_PATH = 255
_LITTER = frozenset({"__MACOSX", "__pycache__", "node_modules", "site-packages", "venv"})
_MARKS_AN_ENVIRONMENT = frozenset({"pyvenv.cfg", "conda-meta"})
_ZIP_ENTRY = b"PK\x01\x02"
_UTF8_NAME = 0x800  # among the flags of a zip's entry

_IMPORTING = re.compile(
    r"(?:^|[;:])[ \t]*+(?:import|from|%run|sys\.path)\b(?:\([^()]*+|\\\r?\n|[^\n#])*+", re.MULTILINE
)


def is_notebook_name(filename: str | None) -> bool:
    """Whether a file of this name holds a notebook's JSON."""
    return (filename or "").lower().endswith(".ipynb")


def is_zip_name(filename: str | None) -> bool:
    """Whether a file of this name holds several."""
    return (filename or "").lower().endswith(".zip")


def size_limit(filename: str | None) -> int:
    """The most bytes that a file of this name may have."""
    return NOTEBOOK_BYTES if is_notebook_name(filename) or is_zip_name(filename) else SOURCE_BYTES


def read_source(source: HandIn, filename: str | None = None) -> str | Problem:
    """The code that was handed in. A notebook and a zip are known by their names."""
    if isinstance(source, str | bytes) and not is_zip_name(filename):
        return _read_file(source, filename)
    if isinstance(source, str):
        source = source.encode(errors="replace")
    read = read_zip(source) if isinstance(source, bytes) else _read_mapping(source)
    if isinstance(read, Problem):
        return read
    if len(read) == 1:
        ((path, content),) = read.items()
        return _read_file(content, path)
    files, size = [], 0
    for path, content in read.items():
        text = _read_file(content, path)
        if isinstance(text, str):
            files.append(SourceFile(path, text))
        elif text.kind == "too_large":
            return replace(text, message=f"{path}: {text.message}", file=path)
        else:
            files.append(SourceFile(path, _made_out(content), is_readable=False))
            if len(files[-1].text) > SOURCE_BYTES:  # a damaged notebook, which cannot be kept
                return replace(text, message=f"{path}: {text.message}", file=path)
        if (size := size + len(files[-1].text)) > SOURCE_BYTES:
            return _too_much_code()
    whole = joined(_without_top_folder(files))
    return whole if len(whole.encode()) <= SOURCE_BYTES else _too_much_code()


def _read_file(source: str | bytes, filename: str | None) -> str | Problem:
    is_script = isinstance(source, str) and CELL_MARKER.match(
        source
    )  # a notebook that was read before
    is_json = is_notebook_name(filename) and not is_script
    return _read_notebook(source) if is_json else _read_text(source)


def _made_out(content: str | bytes) -> str:
    """As much of an unreadable file as can be kept."""
    if isinstance(content, str):
        content = content.encode(errors="surrogatepass")
    text = content.decode("utf-16" if content[:2] == b"\xff\xfe" else "utf-8-sig", "replace")
    return plain_text(text.replace("\0", "\ufffd"))


def _without_top_folder(files: list[SourceFile]) -> list[SourceFile]:
    """A folder around all the files is only their wrapping, unless they import it as a package."""
    while True:
        top = files[0].path.partition("/")[0]
        paths = {file.path for file in files}
        if not all(path.startswith(f"{top}/") for path in paths) or f"{top}/__init__.py" in paths:
            return files
        end = r"\." if f"{top}/{top}.py" in paths else r"\b"  # that module has nothing inside it
        imports = re.compile(rf"^[ \t]*(?:from|import) +{re.escape(top)}{end}", re.MULTILINE)
        is_inside = any(path.startswith(f"{top}/{top}/") for path in paths)
        if not is_inside and any(imports.search(file.text) for file in files):
            return files
        files = [file._replace(path=file.path.partition("/")[2]) for file in files]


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
        return _damaged_notebook(str(error))
    if cells is None or sum(map(len, cells.values())) > SOURCE_BYTES:
        return too_large()
    parts = []
    for number, text in cells.items():
        text = CELL_MARKER.sub(r"\g<0> ", text)  # so that a comment cannot pass for a marker
        parts.append(f"# %% cell {number}\n{text}\n")
    return _read_text("".join(parts) or "# %% cell 1\n")


def _damaged_notebook(cause: str) -> Problem:
    message = _(
        "The file is damaged, or is not a notebook ({cause}). Open it in Jupyter or Colab, "
        "and download it as .ipynb again."
    )
    return Problem("notebook", message.format(cause=one_line(cause[:200])))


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
            text = plain_text(source)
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


def unreadable_file(source: str, line: int) -> Problem:
    """The refusal of one of several files, once it is known to be needed."""
    if is_notebook_name(path := file_at(source, line).path):
        return replace(_damaged_notebook(path), file=path)
    return problem_at("encoding", f"{path}: {_not_utf8(line).message}", source, line)


def problem_at(kind: str, message: str, source: str, line: int | None) -> Problem:
    """A problem on a line of the source, which is counted within its file and its cell."""
    number, cell, file = locate(source, line) if line else (None, None, None)
    return Problem(kind, message, number, one_line(source_line(source, line)), cell, file)


def source_line(source: str, number: int | None) -> str:
    """The start of a numbered line without its indent, or "" if there is no such line."""
    lines = source.split("\n")
    return lines[number - 1].strip()[:200] if number and number <= len(lines) else ""


class _Entry(NamedTuple):
    path: str
    size: int
    read: Callable[[], str | bytes]


def is_code_path(path: str) -> bool:
    """Whether a relative path is that of a `.py` or `.ipynb` file, and is not litter."""
    return path.lower().endswith((".py", ".ipynb")) and not any(map(_is_litter, path.split("/")))


def _is_litter(name: str) -> bool:
    return name in _LITTER or name.startswith(".")


def _read_mapping(files: Mapping[str, str | bytes]) -> Files | Problem:
    """The code files among these."""
    entries = [
        _Entry(path, len(content), partial(files.__getitem__, path))
        for path, content in files.items()
    ]
    return _read(entries)


def read_folder(folder: str | os.PathLike[str]) -> Files | Problem:
    """The code files in a folder, at any depth. Raises OSError if one cannot be read."""
    root = Path(folder).resolve()
    entries = []
    for count, path in enumerate(_walk(root)):
        if count == _MOST_ENTRIES:
            return _too_many(_MOST_ENTRIES)
        if is_code_path(path):
            file = Path(os.path.realpath(root / path))
            if file.is_relative_to(root) and file.is_file():
                entries.append(_Entry(path, file.stat().st_size, file.read_bytes))
    return _read(entries)


def _walk(root: Path) -> Iterator[str]:
    """The paths under the root. It enters no link, no litter and no virtual environment."""
    pending = [""]
    while pending:
        folder = pending.pop()
        if folder and any((root / folder / name).exists() for name in _MARKS_AN_ENVIRONMENT):
            continue
        with os.scandir(root / folder) as found:
            for entry in found:
                yield folder + entry.name
                if entry.is_dir(follow_symlinks=False) and not _is_litter(entry.name):
                    pending.append(f"{folder}{entry.name}/")


def read_zip(content: bytes) -> Files | Problem:
    """The code files in a zip."""
    import zipfile
    import zlib

    if len(content) > NOTEBOOK_BYTES:
        return _too_many_bytes()
    if content.count(_ZIP_ENTRY) > _MOST_ENTRIES:  # opening it makes an object for each
        return _too_many(_MOST_ENTRIES)

    def inflate(info: zipfile.ZipInfo) -> bytes:
        # With other methods, `zipfile` inflates all that there is, whatever size is asked for.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise NotImplementedError
        with archive.open(info) as file:
            return file.read(info.file_size + 1)

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = [
                _Entry(_zip_name(e.filename, e.flag_bits), e.file_size, partial(inflate, e))
                for e in archive.infolist()
                if not stat.S_ISLNK(e.external_attr >> 16)
            ]
            return _read(entries)
    except (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError):
        message = _(
            "The zip is damaged, has a password, or is packed in an unusual way. Make an ordinary "
            "zip of your files again."
        )
        return Problem("files", message)


def _zip_name(name: str, flags: int) -> str:
    """macOS writes names in UTF-8 without saying so, and a Russian Windows in its own code page."""
    if flags & _UTF8_NAME:
        return name
    with suppress(UnicodeEncodeError):
        written = name.encode("cp437")
        with suppress(UnicodeDecodeError):
            return written.decode()
        return written.decode("cp866")
    return name


def _read(entries: Collection[_Entry]) -> Files | Problem:
    named = [(_plain_path(entry.path), entry) for entry in entries]
    environments = {
        path.removesuffix("pyvenv.cfg") for path, _entry in named if path.endswith("/pyvenv.cfg")
    }
    chosen: dict[str, _Entry] = {}
    for path, entry in named:
        if ".." in path.split("/") or path.startswith("/"):
            return _odd_name(entry.path)
        if not is_code_path(path):
            continue
        if len(path) > _LONGEST_PATH or one_line(path) != path or path in chosen:
            return _odd_name(entry.path)
        if not any(path[: at + 1] in environments for at, sign in enumerate(path) if sign == "/"):
            chosen[path] = entry
        if len(chosen) > MOST_FILES:
            return _too_many(MOST_FILES)
    if not chosen:
        return Problem("files", _("There is no .py or .ipynb file among the files."))
    plain_bytes = sum(e.size for path, e in chosen.items() if path.lower().endswith(".py"))
    if plain_bytes > SOURCE_BYTES:
        return _too_much_code()
    if sum(entry.size for entry in chosen.values()) > NOTEBOOK_BYTES:
        return _too_many_bytes()
    return {path: chosen[path].read() for path in sorted(chosen)}


def _plain_path(path: str) -> str:
    """Some programs on Windows write a zip's paths with backslashes, and macOS splits a `й`."""
    parts = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part != ".")


def _odd_name(path: str) -> Problem:
    message = _(
        "The name {name} cannot be used. Each file needs a plain name of its own, inside the "
        "solution's folder."
    )
    return Problem("files", message.format(name=one_line(path[:_LONGEST_PATH])))


def _too_many(count: int) -> Problem:
    message = _("There are more than {count} files. Hand in only those of your solution.")
    return Problem("too_large", message.format(count=count))


def _too_many_bytes() -> Problem:
    message = _(
        "The files are larger than {size} MiB. Hand in only those of your solution, and clear the "
        "outputs of notebooks."
    )
    return Problem("too_large", message.format(size=NOTEBOOK_BYTES // MIB))


def _too_much_code() -> Problem:
    """The refusal of files that together have more code than one file may have."""
    message = _("The files have more than {size} KiB of code. Hand in only those of your solution.")
    return Problem("too_large", message.format(size=SOURCE_BYTES // 1024))


def names_imported(code: str) -> set[str]:
    """The modules and folders that the code may import: all words on the lines that do so."""
    lines = " ".join(_IMPORTING.findall(code.removeprefix("\ufeff")))
    return {*re.findall(r"\w+", lines), *["__init__"] * ("from ." in lines)}


def with_imported(
    first: T, names_in: Callable[[T], set[str]], named: Callable[[set[str]], Iterable[T]]
) -> list[T]:
    """The file and all that it leads to, until they are too many for a hand-in."""
    found, names = [first], set[str]()
    for file in found:
        if not (more := names_in(file)) <= names:
            names |= more
            for each in named(names):
                found += [each] * (each not in found)
                if len(found) > MOST_FILES:
                    return found
    return found
