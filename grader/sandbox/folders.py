"""Working folders as the grader keeps them: bounded in size, and gone when it ends.

They lie in one root. A small process, the janitor, removes that if the grader is killed. If it is
killed too, the root's lock is free, and the next grader removes it.

At the kernel level, each system call that could fill the disk waits at a `Gate` until the grader
has counted it. Without a gate, the grader looks at the folder as it waits for a reply. The child
itself measures what is left at the end of each case, which neither of those does exactly.
"""

import contextlib
import errno
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable
from pathlib import Path

from grader.errors import SandboxError
from grader.model.environment import MIB
from grader.sandbox.child.removal import remove_all, remove_tree
from grader.sandbox.interpreters import disown_interpreter, start_interpreter, stop_interpreter
from grader.sandbox.messages import FolderOrder, SentFile
from grader.sandbox.process import disowned_after_fork

_PREFIX = "grader-work-"
_IN_USE = "in-use"  # a folder that is made once the root is locked


class Scratch:
    """Where the folders come from. It is safe across threads, and starts afresh after a fork."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._root: _Root | None = None
        disowned_after_fork.add(self)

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


# Limits on what a child writes

_MOST_THREADS = 64
# See seccomp_unotify(2).
_RECEIVE, _SEND, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104
_CALL, _ANSWER, _VECTOR = struct.Struct("=Q8xi12x6Q"), struct.Struct("=QqiI"), struct.Struct("PN")
_CONTINUE = _WAKE_ON_THIS_CORE = 1
_MOST_VECTORS = 1024


class Meter:
    """What is left of one case's limits."""

    def __init__(self, order: FolderOrder) -> None:
        self.order = order
        self._common = self._needed_for(order.files)
        self._most_bytes = self._most_files = self._bytes_left = self._files_left = 0
        self.begin_case(())

    def _needed_for(self, files: Iterable[SentFile]) -> tuple[int, int]:
        """The bytes, and at most how many entries, that the child itself makes for these files."""
        size = count = 0
        for name, content, original in files:
            is_copied = original and not self.order.links
            size += Path(original).stat().st_size if is_copied else len(content)
            count += 1 + name.count("/")
        return size, count

    def begin_case(self, files: Iterable[SentFile]) -> None:
        """Renews the limits. A disk that cannot hold them is the host's fault."""
        order, (size, count) = self.order, self._needed_for(files)
        self._most_bytes = self._bytes_left = order.most_bytes + self._common[0] + size
        self._most_files = order.most_files + self._common[1] + count + 2
        self._files_left = order.most_files
        if shutil.disk_usage(order.root).free < order.most_bytes:
            raise SandboxError(
                f"a solution may write {order.most_bytes // MIB} MiB, and the temporary folder has "
                "less room: free some, or set TMPDIR to another folder"
            )

    def may_write(self, size: int) -> bool:
        """Every write counts, since a file that is deleted can still hold its bytes."""
        self._bytes_left -= size
        return self._bytes_left >= 0

    def may_create(self) -> bool:
        """Opening a file again makes no new one, so a spent count is only a cause to look."""
        self._files_left -= 1
        return self._files_left >= 0 or self.looks_within_limits()

    def looks_within_limits(self) -> bool:
        """Measures the folder, but no more of it than the limits allow."""
        room, places, pending = self._most_bytes, self._most_files, [self.order.root]
        for path in pending:
            try:
                with os.scandir(path) as entries:
                    for entry in entries:
                        if entry.is_dir(follow_symlinks=False):
                            pending.append(entry.path)
                        elif entry.is_file(follow_symlinks=False):
                            with contextlib.suppress(OSError):
                                room -= entry.stat(follow_symlinks=False).st_size
                        if (places := places - 1) < 0 or room < 0:
                            return False
            except OSError as error:
                if error.errno == errno.ENAMETOOLONG:
                    return False
        self._files_left = places
        return True


class Gate:
    """Takes the system calls that `child/workspace_policy.py` has the kernel hold back."""

    def __init__(
        self, descriptors: list[int], numbers: list[int], threads: Callable[[], int]
    ) -> None:
        """It gets the filter's listener, the child's memory, and the numbers of `COUNTED_CALLS`."""
        import fcntl  # which Windows lacks

        self._listener, self._memory = descriptors
        self._threads, self._ioctl = threads, fcntl.ioctl
        *self._writes, self._writev, self._clone = numbers
        with contextlib.suppress(OSError):  # it is quicker, from Linux 6.6 on
            self._ioctl(self._listener, _SET_FLAGS, _WAKE_ON_THIS_CORE)

    def fileno(self) -> int:
        """It is readable while a call waits."""
        return self._listener

    def serve(self, meter: Meter) -> bool:
        """Lets one call pass. If that would break a limit, it leaves it waiting and gives False."""
        call = bytearray(_CALL.size)
        with contextlib.suppress(FileNotFoundError):  # a signal has taken the call back
            self._ioctl(self._listener, _RECEIVE, call)
            ticket, number, _descriptor, address, count, *_rest = _CALL.unpack(call)
            refusal = 0
            if number == self._clone:
                refusal = 0 if self._threads() < _MOST_THREADS else errno.EAGAIN
            elif number in self._writes or number == self._writev:
                size = self._vectors_size(address, count) if number == self._writev else count
                if not meter.may_write(size):
                    return False
            elif not meter.may_create():
                return False
            answer = _ANSWER.pack(ticket, 0, -refusal, 0 if refusal else _CONTINUE)
            self._ioctl(self._listener, _SEND, answer)
        return True

    def _vectors_size(self, address: int, count: int) -> int:
        try:
            vectors = os.pread(self._memory, _VECTOR.size * min(count, _MOST_VECTORS), address)
            return sum(size for _start, size in _VECTOR.iter_unpack(vectors))
        except (OSError, OverflowError, struct.error):
            return 2**63  # no honest call has vectors that cannot be read
