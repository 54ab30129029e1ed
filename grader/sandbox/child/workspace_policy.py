"""What the kernel lets a child with a working folder do, beyond what `confine` lets any child.

Landlock decides which paths open. The system calls that it does not govern, such as `chmod`, stay
refused or only seem to work. Those that could fill the disk wait for `metering.Gate`.
"""

import contextlib
import ctypes
import errno
import fcntl
import mmap
import os
import resource
import signal
import struct
import sys
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from typing import Any

from grader.sandbox.child import confine
from grader.sandbox.child.confine import ALLOW, NOTIFY, Rule, failing
from grader.sandbox.messages import FolderOrder

COUNTED_CALLS = ("write", "pwrite64", "writev", "clone")  # the gate takes any other as a creation

_ALLOWED = """
    access faccessat faccessat2 readlink readlinkat getcwd chdir fchdir getdents getdents64
    stat stat64 lstat lstat64 fstat fstat64 newfstatat fstatat64 statx fstatfs
    close dup dup2 dup3 lseek _llseek pread64 readv pwrite64 writev ftruncate ftruncate64
    rename renameat rmdir unlink unlinkat symlink symlinkat
    rseq set_robust_list getuid geteuid getgid getegid uname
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

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _READ_FILE, _READ_DIR, _REFER, _TRUNCATE = 2, 4, 8, 1 << 13, 1 << 14
_REMOVE_AND_MAKE = 0x10 | 0x20 | 0x80 | 0x100 | 0x1000  # folders, regular files and links
_READ = _READ_FILE | _READ_DIR
_CAP_READ_ANY_FILE = 0b110
_REMEDY = (
    "this exercise uses files, and its sandbox needs Landlock, which {}. Use Linux 5.19 or later "
    "with `landlock` in its `lsm=` list, and let a container or a service make the `landlock_*` "
    "system calls. To check only your own code, use --isolation process"
)

_libc = ctypes.PyDLL(None, use_errno=True)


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


def shut_in(order: FolderOrder, folders: Iterable[str], readable: Iterable[str]) -> None:
    """From now on only the `folders` can change, and beside them only `readable` paths open."""
    find_spec("_no_such_module_")  # imports go by the lists of folders, which cannot be read later
    sys.dont_write_bytecode = True
    everything = (1 << (15 if _landlock_version() > 2 else 14)) - 1
    own = everything & (_READ | _WRITE_FILE | _TRUNCATE | _REMOVE_AND_MAKE | _REFER)
    rights = dict.fromkeys([*readable, *order.originals], _READ) | dict.fromkeys(folders, own)
    _restrict(everything, rights | {os.devnull: own, "/dev/urandom": _READ})


def guard_originals(folders: Iterable[str]) -> None:
    """For a course's own code, which reads anything: it cannot write through a link to its data."""
    writing = _WRITE_FILE | _REFER | (_TRUNCATE if _landlock_version() > 2 else 0)
    _restrict(writing, dict.fromkeys([*folders, "/dev"], writing))


def _landlock_version() -> int:
    version: int = _libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1)
    if version < 0:
        raise OSError(_REMEDY.format(f"this host refuses ({os.strerror(ctypes.get_errno())})"))
    if version < 2:  # it would refuse to move a file from one folder to another
        raise OSError(_REMEDY.format("is too old on this host"))
    return version


def _restrict(governed: int, rights: dict[str, int]) -> None:
    ruleset = _call(_CREATE_RULESET, struct.pack("=Q", governed), ctypes.c_size_t(8), 0)
    for path, allowed in rights.items():
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            continue  # what is not there needs no right
        if not os.path.isdir(descriptor):  # noqa: PTH112
            allowed &= _READ_FILE | _WRITE_FILE | _TRUNCATE
        _call(_ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, descriptor), 0)
        os.close(descriptor)
    confine.give_up_privileges()
    _call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _call(number: int, *arguments: object) -> int:
    if (result := _libc.syscall(number, *arguments)) < 0:
        raise OSError(_REMEDY.format(f"this host refuses ({os.strerror(ctypes.get_errno())})"))
    return int(result)


def prove_shut_in() -> None:
    """Fails unless the kernel applies the rules."""
    with contextlib.suppress(PermissionError):
        os.close(os.open(os.sep, os.O_RDONLY))
        raise OSError(_REMEDY.format("this kernel accepts but does not apply"))


def keep_only_reading_powers() -> None:
    """As `nobody`, a child of root could not import from root's own Python. So it stays root."""
    header, sets = (
        ctypes.create_string_buffer(struct.pack("=Ii", 0x20080522, 0)),
        (ctypes.c_uint32 * 6)(),
    )
    _libc.capget(header, sets)
    kept = sets[0] & _CAP_READ_ANY_FILE
    if _libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
        raise OSError(ctypes.get_errno(), "capset")


def limit_files(order: FolderOrder) -> None:
    """The gate counts what is written. These bound the holes in a file, and what is held open."""
    confine.lower(resource.RLIMIT_FSIZE, 2 * order.most_bytes + sum(len(f[1]) for f in order.files))
    confine.lower(resource.RLIMIT_NOFILE, _MOST_DESCRIPTORS)
    signal.siginterrupt(signal.SIGURG, False)  # or it would fail a call that waits at the gate


def do_without_refused_calls() -> None:
    """Two things that ordinary code does need calls that are refused, and can be done otherwise."""

    def utime(path: Any, *_times: object, **_options: object) -> None:
        os.stat(path)  # noqa: PTH116

    class PrivateMap(mmap.mmap):
        def __new__(cls, fileno: int, length: int, *more: Any, **options: Any) -> "PrivateMap":
            if options.get("access") == mmap.ACCESS_READ:
                options |= {"access": 0, "flags": mmap.MAP_PRIVATE, "prot": mmap.PROT_READ}
            return super().__new__(cls, fileno, length, *more, **options)

    vars(os)["utime"], vars(mmap)["mmap"] = utime, PrivateMap
