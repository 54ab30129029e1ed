"""The files of an exercise that a student needs in order to work on their own machine."""

import io
import zipfile
from collections.abc import Iterator

from grader.model.homework import Assignment
from grader.model.limits import MIB
from grader.model.workspace import WorkFile


def public_files(assignment: Assignment) -> dict[str, WorkFile]:
    """By name. A case's own files are never among them."""
    workspaces = (each.environment.workspace for each in assignment.exercises)
    return {file.name: file for workspace in workspaces if workspace for file in workspace.files}


def pieces(file: WorkFile) -> Iterator[bytes]:
    """Its content, of which little is in memory at once."""
    with file.original.open("rb") if file.original else io.BytesIO(file.content) as stream:
        while piece := stream.read(MIB):
            yield piece


class _Outlet(io.RawIOBase):
    """Holds what was written, until that is taken."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, content: bytes) -> int:  # type: ignore[override]
        self._written += content
        return len(content)

    def take(self) -> bytes:
        taken, self._written = self._written, bytearray()
        return bytes(taken)


def zip_pieces(assignment: Assignment) -> Iterator[bytes]:
    """A zip of them all, made as it is sent. Anyone may ask, so no time goes into compressing."""
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        for name, file in public_files(assignment).items():
            with archive.open(name, "w") as member:
                for piece in pieces(file):
                    member.write(piece)
                    yield outlet.take()
    yield outlet.take()
