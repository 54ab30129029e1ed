"""Temporary folders that do not outlive the grader, however it ends.

They lie in one root. A small process, the janitor, removes that if the grader is killed. If it is
killed too, the root's lock is free, and the next grader removes it.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import threading
import weakref
from pathlib import Path

from grader.sandbox.child.removal import remove_all, remove_tree
from grader.sandbox.interpreters import disown_interpreter, start_interpreter, stop_interpreter
from grader.sandbox.messages import FolderOrder

_PREFIX = "grader-work-"
_IN_USE = "in-use"  # a folder that is made once the root is locked


class Scratch:
    """Where the folders come from. It is safe across threads, and starts afresh after a fork."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._root: _Root | None = None
        _scratches.add(self)

    def new_folder(self) -> str:
        """An empty one, with a name that cannot be guessed. `remove_tree` removes it."""
        with self._lock:
            if not (self._root and self._root.path.is_dir()):  # somebody may have emptied /tmp
                self._root = _Root()
            folder = self._root.path / os.urandom(12).hex()
        folder.mkdir()
        return str(folder)

    def furnish(
        self, order: FolderOrder, cleanup: contextlib.ExitStack, links: bool
    ) -> FolderOrder:
        """The order with a new folder, which lasts until the cleanup."""
        root = self.new_folder()
        cleanup.callback(remove_tree, root)
        return order._replace(root=root, links=links)

    def close(self) -> None:
        """Removes all that is left."""
        with self._lock:
            if self._root:
                self._root.remove()

    def disown(self) -> None:
        """For a forked copy of the grader: lets go of the folders, which stay their owner's."""
        if self._root and self._root.remove.detach():
            if self._root.lock is not None:
                os.close(self._root.lock)
            disown_interpreter(self._root.janitor)
        self._lock, self._root = threading.Lock(), None


_scratches: weakref.WeakSet[Scratch] = weakref.WeakSet()


def _after_fork() -> None:
    for scratch in _scratches:
        scratch.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


class _Root:
    def __init__(self) -> None:
        _remove_abandoned()
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
        held = contextlib.ExitStack()
        self.remove = weakref.finalize(self, held.close)
        held.callback(remove_all, str(self.path))
        self.lock: int | None = None
        if sys.platform != "win32":
            self.lock = _take_lock(self.path, held)  # systemd, too, spares a locked folder
            (self.path / _IN_USE).mkdir()
        self.janitor = start_interpreter(
            "janitor", subprocess.PIPE, subprocess.DEVNULL, "0", str(self.path)
        )
        assert self.janitor.stdin
        held.callback(self.janitor.stdin.close)
        held.callback(stop_interpreter, self.janitor)


def _take_lock(folder: Path, held: contextlib.ExitStack, wait: bool = True) -> int:
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    held.callback(os.close, descriptor)
    fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    return descriptor


def _remove_abandoned() -> None:
    if sys.platform == "win32":
        return
    for mark in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_IN_USE}"):
        with contextlib.suppress(OSError), contextlib.ExitStack() as held:
            if mark.parent.lstat().st_uid == os.geteuid():
                _take_lock(mark.parent, held, wait=False)
                remove_all(str(mark.parent))
