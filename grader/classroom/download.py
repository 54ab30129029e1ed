"""The files in a folder or a zip. Nothing is extracted, and no link is followed."""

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
from grader.limits import SOURCE_BYTES

MOST_ENTRIES = 100_000
MOST_BYTES = 2 * 1024**3

_LITTER = re.compile(
    r"__MACOSX|\._.*|\.DS_Store|Icon\r|Thumbs\.db|desktop\.ini|__pycache__|\.?venv|node_modules"
    r"|\.(git\w*|idea|vscode|ipynb_checkpoints|\w+_cache)",
    re.IGNORECASE,
)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)


class Entry(NamedTuple):
    parts: tuple[str, ...]
    is_folder: bool
    read: Callable[[], bytes] | None = None  # None for a link or a device

    @property
    def path(self) -> str:
        return "/".join(self.parts)


@contextmanager
def open_download(path: Path, names_encoding: str = "utf-8") -> Iterator[list[Entry]]:
    with ExitStack() as stack:
        if path.is_dir():
            entries = list(_limited(path, _walk(path)))
        else:
            entries = list(_members(path, _open_zip(path, names_encoding, stack)))
        yield sorted(entries, key=lambda entry: entry.parts)


def _too_many(path: object) -> UsageError:
    return UsageError(f"{path} has more than {MOST_ENTRIES:,} entries: split it")


def _limited(path: Path, entries: Iterator[Entry]) -> Iterator[Entry]:
    for count, entry in enumerate(entries):
        if count >= MOST_ENTRIES:
            raise _too_many(path)
        yield entry


def _walk(folder: Path) -> Iterator[Entry]:
    pending: list[tuple[str, tuple[str, ...]]] = [(str(folder), ())]
    while pending:
        place, parts = pending.pop()
        try:
            with os.scandir(place) as listing:
                found = [each for each in listing if not _LITTER.fullmatch(each.name)]
        except OSError as error:
            if not parts:
                raise UsageError(f"cannot read {place}: {error.strerror}") from None
            continue  # its student gets a row that says that no file was found
        for each in found:
            here = (*parts, unicodedata.normalize("NFC", each.name))
            if each.is_dir(follow_symlinks=False):
                pending.append((each.path, here))
                yield Entry(here, True)
            else:
                regular = each.is_file(follow_symlinks=False) and os.access(each.path, os.R_OK)
                yield Entry(here, False, partial(_read_file, each.path) if regular else None)


def _read_file(path: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(SOURCE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


class _IndexGuard(io.BufferedReader):
    """zipfile reads the whole index at once; this refuses a long one before it is parsed."""

    opening = True

    def read(self, size: int | None = -1, /) -> bytes:
        if self.opening and (size or 0) > 1000 * MOST_ENTRIES:
            raise _too_many(self.name)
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
    except _DAMAGE as error:
        raise UsageError(f"{path} is not a zip archive, or is damaged: {error}") from None
    file.opening = False
    return archive


def _members(path: Path, archive: zipfile.ZipFile) -> Iterator[Entry]:
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise UsageError(f"{path} unpacks to more than {MOST_BYTES // 1024**3} GiB: split it")
    for member in archive.infolist():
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


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    try:
        with archive.open(member) as file:
            return file.read(SOURCE_BYTES + 1)
    except _DAMAGE as error:
        raise UsageError(f"{archive.filename} is damaged; download it again: {error}") from None
