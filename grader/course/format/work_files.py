"""What a `files` key puts into the working folder: files of the exercise, or texts."""

import glob
import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, partial
from pathlib import Path

from grader.model.limits import MIB, Limits
from grader.model.workspace import WorkFile

_HELD_BYTES = 2 * MIB  # of one list are held in memory and copied. The rest is linked
_LEAST_BYTES = 16 * 1024  # that a file counts for, since each copy is checked after each case
_MOST_FILES = 20_000
_AUTHORS_OWN = re.compile(
    r"(exercise|homework)\.yaml|(checks|mistakes|starter)\.py|recorded\.json|statement.*\.md"
    r"|.*__pycache__.*",
    re.IGNORECASE,
)
# A part of a path that leads elsewhere, or that some system refuses.
_ODD_PART = re.compile(r'\.{0,2}|.*[\\:*?"<>|\0-\x1f].*|.*[. ]|.{200,}', re.DOTALL)


class Listing:
    """The files that some patterns match in an exercise's folder. Raises ValueError."""

    def __init__(self, folder: Path, patterns: tuple[str, ...]) -> None:
        folder = folder.resolve()
        try:
            paths = {name: path for each in patterns for name, path in _matches(folder, each)}
            if len(paths) > _MOST_FILES:
                raise ValueError(f"these are more than {_MOST_FILES} files: pack them into fewer")
            found = {name: path.stat() for name, path in paths.items()}
            self._held: dict[str, bytes] = {}
            room = _HELD_BYTES
            for name in sorted(paths, key=lambda name: (found[name].st_size, name)):
                if (room := room - max(found[name].st_size, _LEAST_BYTES)) >= 0:
                    self._held[name] = paths[name].read_bytes()
        except OSError as error:
            raise ValueError(f"`{error.filename}`: {error.strerror}") from None
        self._paths = dict(sorted(paths.items()))
        # What changes with any of the files, and is known without reading the large ones.
        self.state = [
            (name, hashlib.sha256(self._held[name]).digest())
            if name in self._held
            else (name, each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns)
            for name, each in sorted(found.items())
        ]

    @cached_property
    def files(self) -> tuple[WorkFile, ...]:
        """In the order of their names."""
        return tuple(map(self._file, self._paths))

    def _file(self, name: str) -> WorkFile:
        if name in self._held:
            return WorkFile(name, self._held[name])
        try:
            with self._paths[name].open("rb") as file:
                return WorkFile(
                    name, b"", self._paths[name], hashlib.file_digest(file, "sha256").digest()
                )
        except OSError as error:
            raise ValueError(f"`{name}`: {error.strerror}") from None


def _matches(folder: Path, pattern: str) -> list[tuple[str, Path]]:
    """A folder stands for all that it holds. A pattern skips hidden and the author's files."""
    if Path(pattern).anchor or ".." in Path(pattern).parts:
        raise ValueError(f"`{pattern}` is outside the exercise's folder: move it there")
    search = partial(glob.glob, root_dir=folder, recursive=True)  # unlike pathlib's, it skips .git
    is_name = (folder / pattern).exists()
    matches, inside, names = [], f"{folder}{os.sep}", [pattern] if is_name else search(pattern)
    listed = set[str]()  # what has come from a folder, whose inner folders need no second list
    real_folder = cache(os.path.realpath)  # asking for each of many files would be slow
    for name in map(os.path.normpath, names):
        above, last = os.path.split(name)
        path = Path(real_folder(inside + above), last)
        if path.is_symlink():
            path = path.resolve()
        if not f"{path}{os.sep}".startswith(inside):
            raise ValueError(f"`{name}` leads outside the exercise's folder: move it there")
        if _AUTHORS_OWN.fullmatch(str(path)[len(inside) :]):
            if is_name and len(names) == 1:
                raise ValueError(f"`{name}` is a part of the exercise, and is not for solutions")
        elif path.is_file():
            matches.append((name.replace(os.sep, "/"), path))
        elif path.is_dir() and name not in listed:
            inner = search(f"{glob.escape(name)}/**")
            listed.update(map(os.path.normpath, inner))
            names += inner
    if not matches:
        raise ValueError(f"no file in {folder} matches `{pattern}`")
    return matches


def written(texts: Mapping[str, object]) -> tuple[WorkFile, ...]:
    """The files of a mapping from each name to its text or bytes."""
    files = []
    for name, text in texts.items():
        if type(name) is not str or any(map(_ODD_PART.fullmatch, name.split("/"))):
            raise ValueError(f"{name!r} cannot be the name of a file in the working folder")
        if not isinstance(text, str | bytes):
            raise ValueError(f"the content of `{name}` must be text or bytes: put it in quotes")
        files.append(WorkFile(name, text.encode() if isinstance(text, str) else text))
    return tuple(files)


def require_fit(own: Iterable[WorkFile], common: Iterable[WorkFile], limits: Limits) -> None:
    """Raises ValueError unless a child can lay these files out beside the common ones."""
    if not (own := list(own)):
        return
    if sum(len(each.content) for each in own) > limits.disk_mib * MIB:
        raise ValueError("these files are too large: raise `limits.disk_mib`")
    names = {each.name for each in (*own, *common)}
    folders = {name[:at] for name in names for at, sign in enumerate(name) if sign == "/"}
    if both := names & folders:
        raise ValueError(f"`{min(both)}` cannot be both a file and a folder")
