"""Opens the zips that a student sent. A bad one costs only that student's row."""

import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from grader.errors import UsageError
from grader.escaping import one_line
from grader.i18n import _
from grader.model.limits import NOTEBOOK_BYTES, SOURCE_BYTES
from grader.report import Problem
from grader.submission.source import read_source

# MERGED: The files in a folder or a zip. Nothing is extracted, and no link is followed.

MOST_ENTRIES = 100_000
MOST_BYTES = 2 * 1024**3
MOST_GROWTH = 10  # a zip of notebooks full of pictures is large, but is no bomb
MOST_DEPTH = 64
MOST_PATH_LENGTH = 4096
MOST_INDEX_BYTES = 32 * 1024**2
MOST_NAMES = 1_000_000  # each name in each path counts
CODE_SUFFIXES = (".py", ".ipynb")

_LITTER = re.compile(
    r"__MACOSX|\._.*|\.DS_Store|Icon\r|Thumbs\.db|desktop\.ini|__pycache__|\.?venv|node_modules"
    r"|\.(git\w*|hg|svn|idea|vs|vscode|history|lh|spyproject|ipynb_checkpoints|\w+_cache)"
    r"|\.Trash(es|-\d+)?|\.#.*|.*\.py~|\..*\.sw[op]|\..*\.grader-(exercise|record)",
    re.IGNORECASE,
)
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)


class Entry(NamedTuple):
    """A file or a folder in a download. `parts` are the names in its path."""

    parts: tuple[str, ...]
    is_folder: bool
    read: Callable[[int], bytes] | None = None  # up to so many bytes; None for a link or a device
    notebook: str | Problem | None = None  # its script or its fault, once it has been opened

    @property
    def path(self) -> str:
        """The path inside the download, with forward slashes."""
        return "/".join(self.parts)

    @property
    def suffix(self) -> str:
        """A file's extension in lower case, with its dot."""
        return "" if self.is_folder else "." + self.parts[-1].rpartition(".")[2].lower()

    def source(self) -> bytes:
        """The file's bytes, or an opened notebook's code. A byte past the limit refuses it."""
        if self.notebook:
            return self.notebook.encode() if isinstance(self.notebook, str) else b""
        assert self.read
        return self.read(SOURCE_BYTES + 1)

    def opened(self) -> "Entry":
        """The entry with a notebook's code in memory, so that its outputs are read only once."""
        if self.suffix != ".ipynb" or not self.read:
            return self
        script = read_source(self.read(NOTEBOOK_BYTES + 1), self.parts[-1])
        return Entry(self.parts, False, notebook=script)

    @property
    def is_code(self) -> bool:
        """Whether this is a `.py` file that can be read, or an opened notebook."""
        return bool(self.notebook or (self.suffix == ".py" and self.read))


@contextmanager
def open_download(path: Path, names_encoding: str = "utf-8") -> Iterator[list[Entry]]:
    """Yields the sorted entries of a folder or a zip, which can be read until the block ends."""
    with ExitStack() as stack:
        if path.is_dir():
            entries = _walk(path)
        else:
            entries = zip_entries(path, _open_zip(path, names_encoding, stack), path.stat().st_size)
        yield sorted(_limited(path, entries), key=lambda entry: entry.parts)


def _too_many(path: object) -> UsageError:
    return UsageError(f"{path} has more than {MOST_ENTRIES:,} entries: split it")


def _too_long(path: Path, name: str) -> UsageError:
    return UsageError(
        f"{path} has a path of more than {MOST_DEPTH} levels or {MOST_PATH_LENGTH:,} characters. "
        f"Remove it: {one_line(name[:200])}…"
    )


def _limited(path: Path, entries: Iterator[Entry]) -> Iterator[Entry]:
    names = 0
    for count, entry in enumerate(entries):
        if count >= MOST_ENTRIES:
            raise _too_many(path)
        if len(entry.parts) > MOST_DEPTH:
            raise _too_long(path, entry.path)
        names += len(entry.parts)
        if names > MOST_NAMES:
            raise UsageError(f"the paths in {path} hold more than {MOST_NAMES:,} names: split it")
        yield entry


def _walk(folder: Path) -> Iterator[Entry]:
    pending: list[tuple[str, tuple[str, ...]]] = [(str(folder), ())]
    while pending:
        place, parts = pending.pop()
        for each in _listing(place, required=not parts):
            here = (*parts, unicodedata.normalize("NFC", each.name))
            if each.is_dir(follow_symlinks=False):
                pending.append((each.path, here))
                yield Entry(here, True)
            else:
                regular = each.is_file(follow_symlinks=False) and os.access(each.path, os.R_OK)
                yield Entry(here, False, partial(_read_file, each.path) if regular else None)


def _listing(place: str, required: bool) -> Iterator[os.DirEntry[str]]:
    try:
        with os.scandir(place) as listing:
            yield from (each for each in listing if not _LITTER.fullmatch(each.name))
    except OSError as error:
        if required:  # otherwise its student gets a row that says that no file was found
            raise UsageError(f"cannot read {place}: {error.strerror}") from None


def _read_file(path: str, size: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


class _IndexGuard(io.BufferedReader):
    """zipfile reads the whole index at once; this refuses a long one before it is parsed."""

    opening = True

    def read(self, size: int | None = -1, /) -> bytes:
        if self.opening and (size or 0) > MOST_INDEX_BYTES:
            raise UsageError(
                f"{self.name} has an index of more than {MOST_INDEX_BYTES // 1024**2} MiB: split it"
            )
        data = super().read(size)
        if self.opening and data.count(b"PK\x01\x02") > MOST_ENTRIES:
            raise _too_many(self.name)
        return data


def _open_zip(path: Path, names_encoding: str, stack: ExitStack) -> zipfile.ZipFile:
    if not path.is_file():
        raise UsageError(f"there is no folder or file {path}")
    try:
        file = stack.enter_context(_IndexGuard(io.FileIO(path)))
        archive = stack.enter_context(zipfile.ZipFile(file, metadata_encoding=names_encoding))
    except UsageError:
        raise
    except UnicodeDecodeError:
        raise UsageError(
            f"the file names in {path} are not {names_encoding}. For a zip made by Russian "
            "Windows, add --zip-encoding cp866"
        ) from None
    except LookupError:
        raise UsageError(f"unknown encoding {names_encoding}") from None
    except DAMAGE as error:
        raise UsageError(f"{path} is not a zip archive, or is damaged: {error}") from None
    file.opening = False
    return archive


def zip_entries(path: Path, archive: zipfile.ZipFile, size: int) -> Iterator[Entry]:
    """The entries of an open zip of `size` bytes, without its litter."""
    if sum(member.file_size for member in archive.infolist()) > max(MOST_BYTES, MOST_GROWTH * size):
        raise UsageError(f"{path} unpacks to more than {MOST_BYTES // 1024**3} GiB: split it")
    # Members that share their bytes would have us read the archive once for each.
    if sum(member.compress_size for member in archive.infolist()) > size:
        raise UsageError(f"{path} is damaged; download it again: its files overlap")
    for member in archive.infolist():
        if len(member.filename) > MOST_PATH_LENGTH:
            raise _too_long(path, member.filename)
        # Other methods cannot be unpacked a little at a time, so their size cannot be bounded.
        if member.flag_bits & 1 or member.compress_type not in (0, zipfile.ZIP_DEFLATED):
            raise UsageError(f"{path} is encrypted or unusually compressed: unpack it first")
        name = unicodedata.normalize("NFC", member.filename).replace("\\", "/")
        parts = tuple(part for part in name.split("/") if part not in ("", ".", ".."))
        litter = next((i for i, part in enumerate(parts) if _LITTER.fullmatch(part)), None)
        if litter is not None or name.endswith("/"):
            if parts[:litter]:  # a student who sent only litter still gets a row
                yield Entry(parts[:litter], True)
        elif parts:
            is_link = stat.S_ISLNK(member.external_attr >> 16)
            yield Entry(parts, False, None if is_link else partial(_read_member, archive, member))


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, size: int) -> bytes:
    try:
        with archive.open(member) as file:
            return file.read(size)
    except DAMAGE as error:
        raise UsageError(f"{archive.filename} is damaged; download it again: {error}") from None


_MOST_INNER_BYTES = 128 * 1024**2
_MOST_INNER_ENTRIES = 20_000
_MOST_INNER_DEPTH = 3


class UnreadableZip(Exception):
    """Its text says why, in the student's language."""


def unpacked(files: list[Entry]) -> list[Entry]:
    """One student's files, with each zip replaced by the files in it."""
    return list(_Unpacker().files(files, 1))


class _Unpacker:
    """Counts all of one student's zips against the same limits."""

    def __init__(self) -> None:
        self._bytes = self._unpacked = self._entries = 0

    def files(self, entries: list[Entry], depth: int) -> Iterator[Entry]:
        for entry in entries:
            if entry.suffix == ".zip" and entry.read:
                yield from self.files(self._open(entry, depth), depth + 1)
            else:
                yield entry

    def _open(self, outer: Entry, depth: int) -> list[Entry]:
        assert outer.read
        content = outer.read(_MOST_INNER_BYTES + 1)
        self._bytes += len(content) if depth == 1 else 0  # deeper ones are counted already
        self._entries += content.count(b"PK\x01\x02")  # before zipfile parses them all
        self._check(outer, depth)
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                entries = zip_entries(Path(outer.path), archive, len(content))
                return [self._held(outer, entry) for entry in entries if not entry.is_folder]
        except (UsageError, *DAMAGE):
            message = _(
                "The archive {name} cannot be read: it is damaged, encrypted or not an ordinary "
                "zip. Submit the .py or .ipynb file itself."
            )
            raise UnreadableZip(message.format(name=one_line(outer.parts[-1]))) from None

    def _held(self, outer: Entry, entry: Entry) -> Entry:
        """The entry with its bytes or its code in memory, if it is of a kind that is ever read."""
        parts = outer.parts + entry.parts
        if not entry.read or entry.suffix not in (*CODE_SUFFIXES, ".zip"):
            return Entry(parts, False)
        most = {".zip": _MOST_INNER_BYTES, ".ipynb": NOTEBOOK_BYTES}.get(entry.suffix)
        content = entry.read(most + 1) if most else entry.source()
        self._unpacked += len(content)
        self._check(outer, 1)
        return Entry(parts, False, partial(_first, content)).opened()

    def _check(self, archive: Entry, depth: int) -> None:
        size = max(self._bytes, self._unpacked)
        if (
            size > _MOST_INNER_BYTES
            or self._entries > _MOST_INNER_ENTRIES
            or depth > _MOST_INNER_DEPTH
        ):
            message = _(
                "The archive {name} is past the limits of {size} MiB, {count} files and {depth} "
                "levels of zips. Submit the .py or .ipynb file itself."
            )
            limits = {
                "size": _MOST_INNER_BYTES // 1024**2,
                "count": _MOST_INNER_ENTRIES,
                "depth": _MOST_INNER_DEPTH,
            }
            raise UnreadableZip(message.format(name=one_line(archive.parts[-1]), **limits))


def _first(content: bytes, size: int) -> bytes:
    return content[:size]
