"""A child's working folder, as the child keeps it: each case finds it as the exercise describes it.

The child does this itself, so the grader never opens a file that a solution has left.
"""

import contextlib
import gc
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from os import mkdir, utime  # the real ones
from traceback import walk_stack
from typing import Any, NoReturn

from grader.model.file_contents import MOST_PIXELS, Image, TooManyPixels, content_of
from grader.model.values.encoding import TOO_LARGE, Foreign
from grader.sandbox.messages import FolderOrder, SentFile

_OPEN_FILES = (io.TextIOWrapper, io.BufferedWriter, io.BufferedReader, io.BufferedRandom)


class WorkingFolder:
    """Making one lays the exercise's files out, and enters the folder."""

    def __init__(self, order: FolderOrder, over_limit: Callable[[], NoReturn]) -> None:
        """`over_limit` is called if a case leaves more than it may."""
        self.order, self._over_limit = order, over_limit
        self._work, self._tmp = order.folders
        self._tmp_name = (self._tmp + os.sep).replace(os.sep, "/")
        self._common = {file[0]: file for file in order.files}
        self._lasting = _folders_of(self._common)  # the folders that each case finds
        self._own: dict[str, SentFile] = {}
        self._stamps: dict[str, object] = {}  # of the large files, which are not read to be checked
        os.umask(0o077)
        os.mkdir(self._work)
        os.mkdir(self._tmp)
        os.chdir(self._work)
        tempfile.tempdir = os.environ["TMPDIR"] = os.environ["HOME"] = self._tmp
        self._put(order.files)
        if order.links and order.originals:
            sys.addaudithook(self._copy_before_writing)

    @contextlib.contextmanager
    def loading(self, graded: Collection[str]) -> Iterator[None]:
        """Keeps the folders that top-level code makes for its functions, but no demonstration's."""
        made: set[str] = set()

        def noting(path: Any, *arguments: Any, **options: Any) -> None:
            mkdir(path, *arguments, **options)
            callers = (frame.f_code.co_qualname for frame, _line in walk_stack(sys._getframe()))
            if not any(name.partition(".")[0] in graded for name in callers):
                made.add(os.path.abspath(os.fsdecode(path)).replace(os.sep, "/"))

        if self._lasting != (given := _folders_of(self._common)):  # it has been loaded before
            self._lasting = given
            self.reset()
        vars(os)["mkdir"] = noting
        try:
            yield
        finally:
            vars(os)["mkdir"] = mkdir
            inside = (self._work + os.sep).replace(os.sep, "/")
            names = {path.removeprefix(inside) for path in made if os.path.isdir(path)}
            self._lasting = given | (names - self._common.keys())
            self.reset()

    def add(self, files: Iterable[SentFile]) -> None:
        """Puts a case's own files in, until the next `reset`."""
        self._own = {file[0]: file for file in files}
        for name in self._own.keys() & self._common.keys():
            os.unlink(name)
        for name in self._own.keys() & self._lasting:
            shutil.rmtree(name)
        self._put(self._own.values())

    def reset(self, collects: bool = False) -> dict[str, bytes | None]:
        """Leaves only the exercise's files. If it `collects`, it gives those that had changed."""
        os.chdir(self._work)
        if collects:  # as the end of a program would, for a file that was never closed
            _for_open_files("flush")
        own, self._own = self._own, {}
        at_start = self._common | own
        try:
            found, temporary = _entries("", self._work), _entries(self._tmp_name, self._tmp)
        except OSError:  # folders are nested too deeply to have a path
            self._over_limit()
        intact = {n for n in found if n in at_start and self._is_intact(at_start[n], found[n])}
        folders = {n for n in found.keys() - intact if found[n].is_dir(follow_symlinks=False)}
        changed = found.keys() - intact - folders
        new = found.keys() - at_start.keys() - self._lasting - _folders_of(own)
        written = [*(found[name] for name in changed), *temporary.values()]
        size = sum(entry.stat(follow_symlinks=False).st_size for entry in written)
        most = self.order.most_bytes + sum(len(at_start[n][1]) for n in changed & at_start.keys())
        if size > most or len(new) + len(temporary) > self.order.most_files:
            self._over_limit()
        left = {name: _content(found[name], most) or b"" for name in changed if collects}
        kept = intact - own.keys()
        kept |= {n for n in self._lasting if n in folders or (n in temporary and os.path.isdir(n))}
        for name, entry in reversed((found | temporary).items()):
            if name not in kept:
                _remove(entry)
        for name in self._lasting - kept:
            os.makedirs(name, exist_ok=True)
        self._put(self._common[name] for name in self._common.keys() - kept)
        return left | dict.fromkeys(at_start.keys() - intact - changed)

    def _put(self, files: Iterable[SentFile]) -> None:
        made = {""}
        for name, content, original in files:
            if (folder := name.rpartition("/")[0]) not in made:
                made.add(folder)
                if not os.path.isdir(folder):
                    os.makedirs(folder)
            if not original:
                with io.BufferedWriter(io.FileIO(name, "w")) as file:
                    file.write(content)
                continue
            if self.order.links:
                os.symlink(original, name)
            else:
                shutil.copyfile(original, name)
                utime(name, (10**9, 10**9))  # so that any change shows, however soon it comes
            self._stamps[name] = self._stamp(name)

    def _stamp(self, name: str) -> object:
        found = os.lstat(name)
        return found.st_ino if self.order.links else (found.st_size, found.st_mtime_ns)

    def _is_intact(self, file: SentFile, entry: os.DirEntry[str]) -> bool:
        name, content, original = file
        if not original:
            return not entry.is_symlink() and _content(entry, len(content)) == content
        if self.order.links:
            return entry.is_symlink() and entry.inode() == self._stamps[name]
        return self._stamp(name) == self._stamps[name]

    def _copy_before_writing(self, event: str, arguments: Any) -> None:
        """The course's own file is read-only, so a link that is opened to write becomes a copy."""
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            path, _mode, flags = arguments
            is_link = not isinstance(path, int) and os.path.islink(path)
            if is_link and (original := os.fsdecode(os.readlink(path))) in self.order.originals:
                os.unlink(path)
                if not flags & os.O_TRUNC:
                    shutil.copyfile(original, path)


def _folders_of(names: Iterable[str]) -> set[str]:
    parents = {name.rpartition("/")[0] for name in names} - {""}
    return parents and parents | _folders_of(parents)


def _entries(prefix: str, path: str) -> dict[str, os.DirEntry[str]]:
    """All that lies under a path, each folder before what it holds."""
    found, pending = {}, [(prefix, path)]
    for prefix, path in pending:
        for entry in os.scandir(path):
            found[prefix + entry.name] = entry
            if entry.is_dir(follow_symlinks=False):
                pending.append((f"{prefix}{entry.name}/", entry.path))
    return found


def _content(entry: os.DirEntry[str], most: int) -> bytes | None:
    """None for what is no file that can be read, or is larger."""
    try:
        if entry.is_file() and entry.stat().st_size <= most:
            with io.FileIO(entry.path) as file:
                return file.readall()
    except OSError:
        pass
    return None


def _remove(entry: os.DirEntry[str]) -> None:
    remove = os.rmdir if entry.is_dir(follow_symlinks=False) else os.unlink
    try:
        remove(entry.path)
    except PermissionError:  # Windows keeps a file that is open, or is marked as read-only
        _for_open_files("close", entry.path)
        os.chmod(entry.path, 0o700)
        remove(entry.path)


def _for_open_files(method: str, path: str | None = None) -> None:
    for each in gc.get_objects():
        if type(each) in _OPEN_FILES:
            with contextlib.suppress(Exception):
                if path is None or os.path.samestat(os.fstat(each.fileno()), os.stat(path)):
                    getattr(each, method)()


def described(files: dict[str, bytes | None], room: int = MOST_PIXELS) -> object:
    """A value for `encode`, which `file_contents.changes` reads. None stands for a removed file.

    Images become pixels here, and never in the grader. A pixel takes at least a byte, so no more
    are unpacked than a reply of `room` bytes could hold.
    """
    found: dict[str, object] = {}
    for name, data in sorted(files.items()):
        try:
            content = None if data is None else content_of(name, data, room)
        except TooManyPixels:
            return Foreign(TOO_LARGE)
        if isinstance(content, Image):
            room -= content.cost
        found[name] = tuple(content) if isinstance(content, Image) else content
    return found
