"""The files in a folder or a zip. Nothing is extracted, and no link is followed."""

import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from grader.errors import UsageError
from grader.escaping import one_line
from grader.i18n import _
from grader.model.environment import MIB, NOTEBOOK_BYTES, SOURCE_BYTES
from grader.report import Problem
from grader.submission.source import read_source

CODE_SUFFIXES = (".py", ".ipynb")

_MOST_ENTRIES = 100_000
_MOST_GIB = 2
_MOST_GROWTH = 10  # a zip of notebooks full of pictures is large, but is no bomb
_MOST_DEPTH = 64
_MOST_PATH_LENGTH = 4096
_MOST_INDEX_MIB = 32
_MOST_NAMES = 1_000_000  # each name in each path counts

# For all of one student's own zips together.
_MOST_OWN_MIB = 128
_MOST_OWN_ENTRIES = 20_000
_MOST_OWN_NESTING = 3

_LITTER = re.compile(
    r"__MACOSX|\._.*|\.DS_Store|Icon\r|Thumbs\.db|desktop\.ini|__pycache__|\.?venv|node_modules"
    r"|\.(git\w*|hg|svn|idea|vs|vscode|history|lh|spyproject|ipynb_checkpoints|\w+_cache)"
    r"|\.Trash(es|-\d+)?|\.#.*|.*\.py~|\..*\.sw[op]|\..*\.grader-(exercise|record)",
    re.IGNORECASE,
)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)


class JoinedFiles(NamedTuple):
    """Several files of one student as one text, or why they cannot be joined."""

    text: str | Problem
    files: tuple[tuple[str, "DownloadEntry"], ...]  # each after its path in the text


class DownloadEntry(NamedTuple):
    """A file or a folder in a download. `parts` are the names in its path."""

    parts: tuple[str, ...]
    is_folder: bool
    read: Callable[[int], bytes] | None = None  # up to so many bytes; None for a link or a device
    notebook: str | Problem | None = None  # its script or its fault, once it has been opened
    sent_as: str = ""  # the student's name for it, if a platform has changed that
    joined: JoinedFiles | None = None  # if it is graded with other files

    @classmethod
    def in_memory(cls, parts: tuple[str, ...], content: bytes) -> Self:
        """A file with this content."""
        return cls(parts, False, lambda size: content[:size])

    @property
    def path(self) -> str:
        """The path inside the download, with forward slashes."""
        return "/".join(self.parts)

    @property
    def own_name(self) -> str:
        """The name that the student gave the file."""
        return self.sent_as or self.parts[-1]

    @property
    def suffix(self) -> str:
        """A file's extension in lower case, with its dot."""
        return "" if self.is_folder else "." + self.parts[-1].rpartition(".")[2].lower()

    @property
    def is_code(self) -> bool:
        """Whether this is a `.py` file that can be read, or an opened notebook."""
        return bool(self.notebook or (self.suffix == ".py" and self.read))

    @property
    def alone(self) -> "DownloadEntry":
        """The file without any that were joined to it."""
        return self._replace(joined=None)

    @property
    def files(self) -> list["DownloadEntry"]:
        """The file, and any that were joined to it."""
        return [self.alone, *(each for _path, each in (self.joined.files if self.joined else ()))]

    def source(self) -> bytes:
        """What is graded: bytes, a notebook's code, or joined files. A byte too many refuses it."""
        if self.joined and isinstance(self.joined.text, str):
            return self.joined.text.encode()
        if self.notebook:
            return self.notebook.encode() if isinstance(self.notebook, str) else b""
        assert self.read
        return self.read(SOURCE_BYTES + 1)

    def opened(self) -> "DownloadEntry":
        """The entry with a notebook's code in memory, so that its outputs are read only once."""
        if self.suffix != ".ipynb" or not self.read:
            return self
        script = read_source(self.read(NOTEBOOK_BYTES + 1), self.parts[-1])
        return self._replace(read=None, notebook=script)


class UnreadableZip(Exception):
    """A student's own zip cannot be used. The text says why, in the student's language."""


class _PastLimits(UsageError):
    """There is too much in a folder or a zip, though it may be sound."""


@dataclass
class _Quota:
    """How much more one student's zips may hold. A file that is never read costs no bytes."""

    entries: int = _MOST_OWN_ENTRIES
    size: int = _MOST_OWN_MIB * MIB

    def read(self, read: Callable[[int], bytes], size: int) -> bytes:
        content = read(size)
        self.size -= len(content)
        if self.size < 0:
            raise _PastLimits
        return content


@contextmanager
def open_download(
    path: Path, names_encoding: str = "utf-8", without: Iterable[Path] = ()
) -> Iterator[list[DownloadEntry]]:
    """Yields the sorted entries of a folder or a zip, which can be read until the block ends.

    `without` are files and folders to pass over, should they lie inside it.
    """
    if path.is_dir():
        root, others = path.resolve(), [each.resolve() for each in without]
        skipped = {each.relative_to(root).parts for each in others if each.is_relative_to(root)}
        yield _listed(str(path), _walk(path, skipped))
        return
    if not path.is_file():
        raise UsageError(f"there is no folder or file {path}")
    try:
        file = io.FileIO(path)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    with file:
        archive = _open_zip(str(path), file, _MOST_ENTRIES, names_encoding)
        yield _listed(str(path), _unzip(str(path), archive, path.stat().st_size))


def with_zips_opened(files: list[DownloadEntry]) -> list[DownloadEntry]:
    """One student's files, with each zip replaced by the files in it. Raises `UnreadableZip`."""
    quota = _Quota()
    opened: list[DownloadEntry] = []
    for entry in files:
        try:
            opened += _files_in(entry, quota, nesting=1) if _is_zip(entry) else [entry]
        except _PastLimits:
            message = _(
                "The archive {name} is past the limits of {size} MiB, {count} files and {depth} "
                "levels of zips. Submit the .py or .ipynb file itself."
            )
            limits = {"size": _MOST_OWN_MIB, "count": _MOST_OWN_ENTRIES, "depth": _MOST_OWN_NESTING}
            raise UnreadableZip(message.format(name=one_line(entry.parts[-1]), **limits)) from None
        except UsageError:
            message = _(
                "The archive {name} cannot be read: it is damaged, encrypted or not an ordinary "
                "zip. Submit the .py or .ipynb file itself."
            )
            raise UnreadableZip(message.format(name=one_line(entry.parts[-1]))) from None
    return opened


def _is_zip(entry: DownloadEntry) -> bool:
    return entry.suffix == ".zip" and bool(entry.read)


def _files_in(outer: DownloadEntry, quota: _Quota, nesting: int) -> Iterator[DownloadEntry]:
    """Only the code stays in memory, since a whole class may have sent zips."""
    assert outer.read
    content = outer.read(_MOST_OWN_MIB * MIB + 1)
    if len(content) > _MOST_OWN_MIB * MIB or nesting > _MOST_OWN_NESTING:
        raise _PastLimits
    archive = _open_zip(outer.path, io.BytesIO(content), quota.entries, None)
    quota.entries -= len(archive.infolist())
    for member in _listed(outer.path, _unzip(outer.path, archive, len(content))):
        read = member.read and partial(quota.read, member.read)
        entry = DownloadEntry(outer.parts + member.parts, member.is_folder, read).opened()
        if _is_zip(entry):
            yield from _files_in(entry, quota, nesting + 1)
        elif entry.suffix == ".py" and entry.read:
            yield DownloadEntry.in_memory(entry.parts, entry.source())
        elif not entry.is_folder:
            yield entry._replace(read=None)


def _listed(name: str, entries: Iterator[DownloadEntry]) -> list[DownloadEntry]:
    """The entries in order, unless they are so many or so deep that sorting them out would drag."""
    listed, names = [], 0
    for entry in entries:
        listed.append(entry)
        names += len(entry.parts)
        if len(listed) > _MOST_ENTRIES:
            raise _too_many(name)
        if len(entry.parts) > _MOST_DEPTH:
            raise _too_long(name, entry.path)
        if names > _MOST_NAMES:
            raise _PastLimits(f"the paths in {name} hold more than {_MOST_NAMES:,} names: split it")
    return sorted(listed, key=lambda entry: entry.parts)


def _too_many(name: str) -> UsageError:
    return _PastLimits(f"{name} has more than {_MOST_ENTRIES:,} entries: split it")


def _too_long(name: str, path: str) -> UsageError:
    return _PastLimits(
        f"{name} has a path of more than {_MOST_DEPTH} levels or {_MOST_PATH_LENGTH:,} characters. "
        f"Remove it: {one_line(path[:200])}…"
    )


def _walk(folder: Path, skipped: set[tuple[str, ...]]) -> Iterator[DownloadEntry]:
    pending: list[tuple[str, tuple[str, ...]]] = [(str(folder), ())]
    while pending:
        place, parts = pending.pop()
        for each in _listing(place, required=not parts):
            here = (*parts, unicodedata.normalize("NFC", each.name))
            if here in skipped:
                continue
            if each.is_dir(follow_symlinks=False):
                pending.append((each.path, here))
                yield DownloadEntry(here, True)
            elif each.is_file(follow_symlinks=False) and os.access(each.path, os.R_OK):
                yield DownloadEntry(here, False, partial(_read_file, each.path))
            else:
                yield DownloadEntry(here, False)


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

    def __init__(self, file: Any, name: str, most_entries: int) -> None:
        super().__init__(file)
        self._name, self._most_entries = name, most_entries
        self.is_opening = True

    def read(self, size: int | None = -1, /) -> bytes:
        if self.is_opening and (size or 0) > _MOST_INDEX_MIB * MIB:
            raise _PastLimits(f"{self._name} has an index over {_MOST_INDEX_MIB} MiB: split it")
        data = super().read(size)
        if self.is_opening and data.count(b"PK\x01\x02") > self._most_entries:
            raise _too_many(self._name)
        return data


def _open_zip(
    name: str, file: io.IOBase, most_entries: int, encoding: str | None
) -> zipfile.ZipFile:
    guard = _IndexGuard(file, name, most_entries)
    try:
        archive = zipfile.ZipFile(guard, metadata_encoding=encoding)
    except UsageError:
        raise
    except UnicodeDecodeError:
        raise UsageError(
            f"the file names in {name} are not {encoding}. For a zip made by Russian "
            "Windows, add --zip-encoding cp866"
        ) from None
    except LookupError:
        raise UsageError(f"unknown encoding {encoding}") from None
    except _DAMAGE as error:
        raise UsageError(f"{name} is not a zip archive, or is damaged: {error}") from None
    guard.is_opening = False
    return archive


def _unzip(name: str, archive: zipfile.ZipFile, size: int) -> Iterator[DownloadEntry]:
    """The entries of a zip of `size` bytes, without its litter."""
    members = archive.infolist()
    if sum(each.file_size for each in members) > max(_MOST_GIB * 1024 * MIB, _MOST_GROWTH * size):
        raise _PastLimits(f"{name} unpacks to more than {_MOST_GIB} GiB: split it")
    # Members that share their bytes would have us read the archive once for each.
    if sum(member.compress_size for member in members) > size:
        raise UsageError(f"{name} is damaged; download it again: its files overlap")
    for member in members:
        if len(member.filename) > _MOST_PATH_LENGTH:
            raise _too_long(name, member.filename)
        # Other methods cannot be unpacked a little at a time, so their size cannot be bounded.
        if member.flag_bits & 1 or member.compress_type not in (0, zipfile.ZIP_DEFLATED):
            raise UsageError(f"{name} is encrypted or unusually compressed: unpack it first")
        path = unicodedata.normalize("NFC", member.filename).replace("\\", "/")
        parts = tuple(part for part in path.split("/") if part not in ("", ".", ".."))
        litter = next((i for i, part in enumerate(parts) if _LITTER.fullmatch(part)), None)
        if litter is not None or path.endswith("/"):
            if parts[:litter]:  # a student who sent only litter still gets a row
                yield DownloadEntry(parts[:litter], True)
        elif parts:
            is_link = stat.S_ISLNK(member.external_attr >> 16)
            read = None if is_link else partial(_read_member, name, archive, member)
            yield DownloadEntry(parts, False, read)


def _read_member(name: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo, size: int) -> bytes:
    try:
        with archive.open(member) as file:
            return file.read(size)
    except _DAMAGE as error:
        raise UsageError(f"{name} is damaged; download it again: {error}") from None
