"""The folder in which a solution works, if its exercise uses files."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pathlib import Path  # which a sandbox without files does not load


class WorkFile(NamedTuple):
    """A file that the folder holds when a case starts. Equal ones have the same content."""

    name: str  # its path in the folder, with `/` between the parts
    content: bytes = b""
    original: Path | None = None  # a large one stays in the course, and has no `content` here
    digest: bytes = b""  # of such an original

    def read(self) -> bytes:
        """What it holds, however large that is."""
        return self.original.read_bytes() if self.original else self.content


class Workspace(NamedTuple):
    """What every case of an exercise finds in the folder. None of it is secret."""

    files: tuple[WorkFile, ...] = ()
    secrets: tuple[Path, ...] = ()  # which no solution may read, even if they lie in a library
    is_compared: bool = False  # by some check
