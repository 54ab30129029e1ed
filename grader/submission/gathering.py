"""Picks the code files out of a folder, a zip or a mapping, and reads no more than is allowed."""

import io
import os
import stat
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from grader.escaping import one_line
from grader.i18n import _
from grader.model.limits import MIB, NOTEBOOK_BYTES, SOURCE_BYTES
from grader.report import Problem
from grader.submission.several_files import MOST_FILES

MOST_ENTRIES = 50_000  # of any kind, in a folder or a zip
ZIP_BYTES = NOTEBOOK_BYTES

Files = dict[str, str | bytes]

_LONGEST_PATH = 255
_LITTER = frozenset({"__MACOSX", "__pycache__", "node_modules", "site-packages", "venv"})
_MARKS_AN_ENVIRONMENT = frozenset({"pyvenv.cfg", "conda-meta"})
_ZIP_ENTRY = b"PK\x01\x02"
_UTF8_NAME = 0x800  # among the flags of a zip's entry


class _Entry(NamedTuple):
    path: str
    size: int
    read: Callable[[], str | bytes]


def is_code_path(path: str) -> bool:
    """Whether a relative path is that of a `.py` or `.ipynb` file, and is not litter."""
    return path.lower().endswith((".py", ".ipynb")) and not any(map(_is_litter, path.split("/")))


def _is_litter(name: str) -> bool:
    return name in _LITTER or name.startswith(".")


def read_mapping(files: Mapping[str, str | bytes]) -> Files | Problem:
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
        if count == MOST_ENTRIES:
            return _too_many(MOST_ENTRIES)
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

    if len(content) > ZIP_BYTES:
        return _too_many_bytes()
    if content.count(_ZIP_ENTRY) > MOST_ENTRIES:  # opening it makes an object for each
        return _too_many(MOST_ENTRIES)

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
        return too_much_code()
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


def too_much_code() -> Problem:
    """The refusal of files that together have more code than one file may have."""
    message = _("The files have more than {size} KiB of code. Hand in only those of your solution.")
    return Problem("too_large", message.format(size=SOURCE_BYTES // 1024))
