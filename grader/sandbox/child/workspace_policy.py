"""What the kernel lets a child with a working folder do, beyond what `confine` lets any child.

Landlock decides which paths open. The system calls that it does not govern, such as `chmod`, stay
refused or only seem to work. Those that could fill the disk wait for `metering.Gate`.
"""

import ctypes
import errno
import fcntl
import mmap
import os
import resource
import signal
import sys
from collections.abc import Collection, Iterator
from importlib.machinery import PathFinder
from importlib.util import find_spec
from typing import Any

from grader.sandbox.child import confine, landlock, trusted_calls
from grader.sandbox.child.confine import ALLOW, NOTIFY, Rule, failing
from grader.sandbox.child.libraries import ReadableFinder, library_paths, without
from grader.sandbox.messages import FolderOrder

COUNTED_CALLS = ("write", "pwrite64", "writev", "clone")  # the gate takes any other as a creation

_ALLOWED = """
    access faccessat faccessat2 readlink readlinkat getcwd chdir fchdir getdents getdents64
    stat stat64 lstat lstat64 fstat fstat64 newfstatat fstatat64 statx fstatfs
    close dup dup2 dup3 lseek _llseek pread64 readv pwrite64 writev ftruncate ftruncate64
    rename renameat rmdir unlink unlinkat symlink symlinkat
    rseq set_robust_list sched_getaffinity getuid geteuid getgid getegid uname
""".split()  # noqa: SIM905
# They would change or lock a library's files, and a folder that lasts a moment needs none of them.
_PRETENDED = "chmod fchmod fchmodat fchmodat2 umask flock fsync fdatasync".split()  # noqa: SIM905
_ABSENT = {"clone3": errno.ENOSYS, "ioctl": errno.ENOTTY, "listxattr": errno.ENOTSUP}
_ABSENT |= {"llistxattr": errno.ENOTSUP}
_INT = 2**32 - 1
_THREAD_FLAGS, _CLONE_DETACHED = 0x3D0F00, 0x400000
_MAP_GROWSDOWN, _MAP_HUGETLB, _RENAME_WHITEOUT = 0x100, 0x40000, 4
_F_OFD_SETLK, _F_OFD_SETLKW = 37, 38
_LOW_DESCRIPTORS = _INT - 3  # a mask: the standard streams and the channel have none of its bits
_MOST_DESCRIPTORS = 1024

_CAPABILITIES_VERSION, _READ_ANY_FILE = 0x20080522, 0b110


def allowed_calls() -> Iterator[Rule]:
    """The rules that join those of every child."""
    yield from (Rule(ALLOW, name) for name in _ALLOWED)
    yield from (Rule(failing(0), name) for name in _PRETENDED)
    yield from (Rule(failing(code), name) for name, code in _ABSENT.items())
    # Before Linux 6.2, Landlock lets a file be emptied by opening it without the right to write.
    modes = (3, os.O_WRONLY), (3, os.O_RDWR), (3 | os.O_TRUNC, os.O_RDONLY)
    for name, at in (("open", 1), ("openat", 2)):
        yield from (Rule(ALLOW, name, ((at, *mode),)) for mode in modes)
    for name, at in (("mkdir", 1), ("mkdirat", 2)):  # the grader must be able to look into it
        yield Rule(ALLOW, name, ((at, 0o700, 0o700),))
    yield Rule(ALLOW, "renameat2", ((4, _RENAME_WHITEOUT, 0),))
    usual = fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL
    locks = fcntl.F_SETLK, fcntl.F_SETLKW, _F_OFD_SETLK, _F_OFD_SETLKW
    for name in ("fcntl", "fcntl64"):
        yield from (Rule(ALLOW, name, ((1, _INT, each),)) for each in (*usual, fcntl.F_GETLK))
        yield from (Rule(failing(0), name, ((1, _INT, each),)) for each in locks)
    yield Rule(ALLOW, "clone", ((0, _INT - _CLONE_DETACHED, _THREAD_FLAGS),))
    # Loading a library maps its file at chosen addresses. A shared mapping would write unseen.
    for name in ("mmap", "mmap2"):
        yield Rule(ALLOW, name, ((3, 0xF | _MAP_GROWSDOWN | _MAP_HUGETLB, mmap.MAP_PRIVATE),))


def gated_calls() -> Iterator[Rule]:
    """The rules of a second filter, which allows all else. The stricter of the two decides."""
    for name in ("write", "writev"):
        yield from (Rule(NOTIFY, name, ((0, 1 << bit, 1 << bit),)) for bit in range(2, 10))
    for name in ("pwrite64", "clone", "mkdir", "mkdirat", "symlink", "symlinkat"):
        yield Rule(NOTIFY, name)
    for name, at in (("open", 1), ("openat", 2)):
        yield Rule(NOTIFY, name, ((at, os.O_CREAT, os.O_CREAT),))
    # Writes to these pass uncounted, so no file may take their place.
    for name, at in (("close", 0), ("dup2", 1), ("dup3", 1)):
        yield Rule(failing(errno.EPERM), name, ((at, _LOW_DESCRIPTORS, 0),))


class Workspaces:
    """Made once in the fork server, when it has loaded these packages."""

    def __init__(self, packages: Collection[str], filters: confine.Filters) -> None:
        self._libraries, self._filters = library_paths(packages), filters
        self.counted_calls = [filters.numbers[name] for name in COUNTED_CALLS]
        _do_without_refused_calls()

    def confine(self, order: FolderOrder) -> tuple[int, int]:
        """All but the allow-list. Gives the descriptors that the grader's gate needs."""
        memory = os.open("/proc/self/mem", os.O_RDONLY)
        _keep_only_reading_powers()
        # The gate counts what is written. These bound the holes in a file, and what is held open.
        given = sum(len(content) for _name, content, _original in order.files)
        confine.lower(resource.RLIMIT_FSIZE, 2 * order.most_bytes + given)
        confine.lower(resource.RLIMIT_NOFILE, _MOST_DESCRIPTORS)
        signal.siginterrupt(signal.SIGURG, False)  # or it would fail a call that waits at the gate
        self._shut_in(order)
        return confine.install_gate(self._filters), memory

    def guard_originals(self, order: FolderOrder) -> None:
        """A course's own code reads anything, but must not write through a link to its data."""
        writing = landlock.WRITE | landlock.MOVE
        places = (*order.folders, "/dev") if order.originals else (os.sep,)
        landlock.restrict(writing, dict.fromkeys(places, writing))
        trusted_calls.shut_in = lambda: self._shut_in(order)

    def _shut_in(self, order: FolderOrder) -> None:
        find_spec("_no_such_module_")  # imports go by folders' lists, which cannot be read later
        sys.dont_write_bytecode = True
        sys.meta_path[:] = [ReadableFinder if f is PathFinder else f for f in sys.meta_path]
        libraries = without(self._libraries, *order.secrets, order.root.rpartition(os.sep)[0])
        own = landlock.READ | landlock.WRITE | landlock.MOVE | landlock.MAKE_AND_REMOVE
        rights = dict.fromkeys((*libraries, *order.originals, "/dev/urandom"), landlock.READ)
        rights |= dict.fromkeys((*order.folders, os.devnull), own)
        landlock.restrict(landlock.EVERYTHING, rights)


def _keep_only_reading_powers() -> None:
    """As `nobody`, a child of root could not import from root's own Python. So it stays root."""
    libc = ctypes.PyDLL(None, use_errno=True)
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION), (ctypes.c_uint32 * 6)()
    libc.capget(header, sets)
    kept = sets[0] & _READ_ANY_FILE
    if libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
        raise OSError(ctypes.get_errno(), "cannot drop the capabilities")


def _do_without_refused_calls() -> None:
    """Two things that ordinary code does need calls that are refused, and can be done otherwise."""

    def utime(path: Any, *_times: object, **_options: object) -> None:
        os.stat(path)  # noqa: PTH116

    class PrivateMap(mmap.mmap):
        def __new__(cls, fileno: int, length: int, *more: Any, **options: Any) -> "PrivateMap":
            if options.get("access") == mmap.ACCESS_READ:
                options |= {"access": 0, "flags": mmap.MAP_PRIVATE, "prot": mmap.PROT_READ}
            return super().__new__(cls, fileno, length, *more, **options)

    vars(os)["utime"], vars(mmap)["mmap"] = utime, PrivateMap
