"""Gives tests a copy of their folder, and sees which files the solution is given or opens."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

MOST_FILES = 5000
_MOST_BYTES = 2**28


class DataFiles:
    """The current folder stands for the project's, and becomes a case's working folder."""

    def __init__(self, tests: Path) -> None:
        self._root = tests.parent if tests.name.lower() in ("test", "tests") else tests
        self.read: dict[str, bytes] = {}  # by the step that is running, or that comes next
        self.written: set[str] = set()  # by the steps of the present test
        self.are_used = self.is_in_step = self._is_looking = False
        self.is_whole = True
        for folder in dict.fromkeys([self._root, tests]):  # pytest may have been run in either
            self._copy(folder)
        tempfile.tempdir = str(Path.cwd())
        sys.addaudithook(self._heard)

    def _copy(self, folder: Path) -> None:
        files, room = _files_in(folder), _MOST_BYTES
        for path in islice(files, MOST_FILES):
            with suppress(OSError):
                if (size := path.stat().st_size) > room:
                    self.is_whole = False
                elif path.suffix != ".py":  # those are imported from their own place
                    room -= size
                    _copy_new(path, path.relative_to(folder))
        self.is_whole &= next(files, None) is None

    def as_argument(self, value: Any) -> Any:
        """A path into the project becomes a relative one, and what it names goes with the case."""
        if not isinstance(value, str | Path) or not str(value).strip("./\\"):
            return value
        with suppress(OSError, ValueError):  # most texts are no paths
            if Path(value).is_relative_to(Path.cwd()):  # a temporary file
                value = type(value)(Path(value).relative_to(Path.cwd()).as_posix())
            elif Path(value).is_absolute():
                name = Path(os.path.normpath(value)).relative_to(self._root)
                for each in _files_in(self._root / name):
                    _copy_new(each, each.relative_to(self._root))
                value = type(value)(name.as_posix())
            # A word may be a folder's name by chance.
            if Path(value).is_file() or isinstance(value, Path) or "/" in value:
                for each in islice(_files_in(Path(value)), MOST_FILES):
                    self._note(each)
        return value

    def _note(self, path: Path) -> None:
        name = Path(os.path.normpath(path)).as_posix()
        if not name.startswith("..") and name not in self.written:
            self._is_looking, self.are_used = True, True
            with suppress(OSError):
                self.read[name] = path.read_bytes()
            self._is_looking = False

    def _heard(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or self._is_looking or not self.is_in_step:
            return
        with suppress(TypeError, ValueError):  # a descriptor, or a file elsewhere
            name = Path(os.path.abspath(arguments[0])).relative_to(Path.cwd())  # noqa: PTH100
            self.are_used = True
            if not arguments[2] & os.O_TRUNC:
                self._note(name)
            else:  # an output of an earlier run must not stand for a student's
                self.read.pop(name.as_posix(), None)
            if arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self.written.add(name.as_posix())


def _files_in(start: Path) -> Iterator[Path]:
    """The nearest first, without hidden ones and installed packages. A file gives itself."""
    pending = [start]
    for path in pending:
        if path.is_file():
            yield path
        elif path is start or not (path.is_symlink() or (path / "pyvenv.cfg").exists()):
            with suppress(OSError):
                pending += sorted(e for e in path.iterdir() if not e.name.startswith((".", "__")))


def _copy_new(source: Path, target: Path) -> None:
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
