"""Opens the zips that a student sent. A bad one costs only that student's row."""

import io
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from grader.classroom.download import CODE_SUFFIXES, DAMAGE, Entry, zip_entries
from grader.errors import UsageError
from grader.escaping import one_line
from grader.i18n import _
from grader.model.limits import NOTEBOOK_BYTES

MOST_BYTES = 128 * 1024**2
MOST_ENTRIES = 20_000
MOST_DEPTH = 3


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
        content = outer.read(MOST_BYTES + 1)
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
        most = {".zip": MOST_BYTES, ".ipynb": NOTEBOOK_BYTES}.get(entry.suffix)
        content = entry.read(most + 1) if most else entry.source()
        self._unpacked += len(content)
        self._check(outer, 1)
        return Entry(parts, False, partial(_first, content)).opened()

    def _check(self, archive: Entry, depth: int) -> None:
        size = max(self._bytes, self._unpacked)
        if size > MOST_BYTES or self._entries > MOST_ENTRIES or depth > MOST_DEPTH:
            message = _(
                "The archive {name} is past the limits of {size} MiB, {count} files and {depth} "
                "levels of zips. Submit the .py or .ipynb file itself."
            )
            limits = {"size": MOST_BYTES // 1024**2, "count": MOST_ENTRIES, "depth": MOST_DEPTH}
            raise UnreadableZip(message.format(name=one_line(archive.parts[-1]), **limits))


def _first(content: bytes, size: int) -> bytes:
    return content[:size]
