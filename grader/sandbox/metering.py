"""Holds a child to the limits on what it writes, from outside.

At the kernel level, each system call that could fill the disk waits at a `Gate` until the grader
has counted it. Without a gate, the grader looks at the folder as it waits for a reply. The child
itself measures what is left at the end of each case, which neither of those does exactly.
"""

import contextlib
import errno
import os
import shutil
import struct
from collections.abc import Callable, Iterable
from pathlib import Path

from grader.errors import SandboxError
from grader.model.limits import MIB
from grader.sandbox.messages import FolderOrder, SentFile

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
