"""Private copies of a course's files, taken whenever an edit has come to rest.

An exercise goes on reading files after it has loaded: its statement, its images, and whatever its
author's code opens. So a server loads it from a copy, which lasts as long as something uses it.
"""

import contextlib
import hashlib
import os
import shutil
import sys
import time
import weakref
from collections.abc import Iterator
from pathlib import Path

from grader.course.cache import stamp
from grader.sandbox.folders import Scratch

Listing = dict[str, tuple[int, ...]]  # each file's path in the course, and what an edit changes

QUIET_SECONDS = 1.0
ABSENCE_SECONDS = 5.0  # a file that has gone may be on its way back
_COPIED = ("cases", "reference", "submissions")
_LITTER = ("__pycache__", ".git")

_scratch = Scratch()


def _listing(course: Path) -> Listing:
    """The exercises' files and samples as they are now. It reads none of them."""
    samples = (f"submissions/{each.name}" for each in course.glob("cases/*/"))
    folders = ("cases", "reference", *samples)
    return dict(each for name in folders for each in _walk(f"{course}/{name}", name, ()))


def _walk(
    path: str, name: str, above: tuple[tuple[int, int], ...]
) -> Iterator[tuple[str, tuple[int, ...]]]:
    with contextlib.suppress(OSError):  # it has just gone, or cannot be read
        folder = Path(path).stat()
        if (identity := (folder.st_dev, folder.st_ino)) in above:  # a link that loops
            return
        for each in list(os.scandir(path)):
            with contextlib.suppress(OSError):
                if each.is_file():
                    yield f"{name}/{each.name}", stamp(each.path)
                elif each.name not in _LITTER:
                    yield from _walk(each.path, f"{name}/{each.name}", (*above, identity))


class CourseCopy:
    """The listed files of a course, in a temporary folder. The rest of the course is linked."""

    def __init__(self, source: Path, files: Listing) -> None:
        self.files, self._source = files, source
        self.root = Path(_scratch.new_folder())
        weakref.finalize(self, _discard, self.root, os.getpid())
        self._digests: dict[str, bytes] = {}
        for name in files:
            with contextlib.suppress(PermissionError, FileNotFoundError):  # loading will say so
                self._add(name)
        with contextlib.suppress(OSError):  # the course is missing, or Windows forbids links
            for each in source.iterdir():
                if each.name not in _COPIED:
                    (self.root / each.name).symlink_to(each)

    def _add(self, name: str) -> None:
        original, target = self._source / name, self.root / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if not original.resolve().is_relative_to(self._folder_of(name)):
            # A link out of its exercise stays one, so that it is still not served as an image.
            link, target = target, self.root / ".linked" / name
            target.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)
        with Path(shutil.copy(original, target)).open("rb") as file:
            self._digests[name] = hashlib.file_digest(file, "sha256").digest()

    def _folder_of(self, name: str) -> Path:
        return self._source.joinpath(*name.split("/")[:2]).resolve()

    def digests(self, ids: list[str]) -> dict[str, bytes]:
        """For each id, a hash of its own files and of those that belong to no id.

        An exercise that may have a `reference` key takes in every reference.
        """
        hashes = {each: hashlib.sha256() for each in ids}
        specs = self.root.glob("cases/*/exercise.yaml")
        sharing = {path.parent.name for path in specs if b"reference" in path.read_bytes()}
        for name, digest in sorted(self._digests.items()):
            folder, owner = name.removesuffix(".py").split("/")[:2]
            owners = (
                {owner, *(sharing if folder == "reference" else ())} if owner in hashes else ids
            )
            for each in owners:
                hashes[each].update(os.fsencode(name) + digest)
        return {name: each.digest() for name, each in hashes.items()}

    def as_in_source(self, text: str) -> str:
        """A message about the copy's files, with the paths that their author knows."""
        return text.replace(str(self.root), str(self._source))


def _discard(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
        for name in [name for name in list(sys.modules) if name.startswith(f"<{folder}")]:
            del sys.modules[name]  # the author's code that was loaded from here


class CourseWatcher:
    """Polls, which also works on network disks and across a swapped link. For one thread at a time.

    `copy` is the course as it last was at rest.
    """

    def __init__(self, source: Path) -> None:
        self._source = source
        self._seen, self._since = _listing(source), time.monotonic()
        self.copy = CourseCopy(source, self._seen)

    def look(self) -> bool:
        """Renews `copy` if it is time to. Returns False while the files are still changing."""
        files = _listing(self._source)
        if files != self._seen:
            self._seen, self._since = files, time.monotonic()
        if files == self.copy.files:
            return True
        patience = ABSENCE_SECONDS if self.copy.files.keys() - files.keys() else QUIET_SECONDS
        if time.monotonic() - self._since < patience:
            return False
        copy = CourseCopy(self._source, files)
        if _listing(self._source) != files:
            return False
        self.copy = copy
        return True
