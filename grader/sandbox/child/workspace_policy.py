"""What the kernel lets a child with a working folder do, beyond what `confine` lets any child.

Landlock decides which paths open. The system calls that it does not govern, such as `chmod`, stay
refused or only seem to work. Those that could fill the disk wait for the grader's `Gate`.
"""

import contextlib
import ctypes
import errno
import fcntl
import mmap
import os
import re
import resource
import signal
import struct
import sys
import sysconfig
import zoneinfo
from collections.abc import Collection, Iterable, Iterator, Mapping
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from grader.sandbox.child import confine, trusted_calls
from grader.sandbox.child.confine import ALLOW, NOTIFY, Rule, failing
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
        self._libraries, self._filters = _library_paths(packages), filters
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
        writing = _WRITE | _MOVE
        places = (*order.folders, "/dev") if order.originals else (os.sep,)
        _restrict(writing, dict.fromkeys(places, writing))
        trusted_calls.shut_in = lambda: self._shut_in(order)

    def _shut_in(self, order: FolderOrder) -> None:
        find_spec("_no_such_module_")  # imports go by folders' lists, which cannot be read later
        sys.dont_write_bytecode = True
        sys.meta_path[:] = [_ReadableFinder if f is PathFinder else f for f in sys.meta_path]
        libraries = _without_secrets(
            self._libraries, *order.secrets, order.root.rpartition(os.sep)[0]
        )
        own = _READ | _WRITE | _MOVE | _MAKE_AND_REMOVE
        rights = dict.fromkeys((*libraries, *order.originals, "/dev/urandom"), _READ)
        rights |= dict.fromkeys((*order.folders, os.devnull), own)
        _restrict(_EVERYTHING, rights)


def _keep_only_reading_powers() -> None:
    """As `nobody`, a child of root could not import from root's own Python. So it stays root."""
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION), (ctypes.c_uint32 * 6)()
    _libc.capget(header, sets)
    kept = sets[0] & _READ_ANY_FILE
    if _libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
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


# Landlock, by which a process gives up the paths that it has not named

_WRITE = 0x2 | 0x4000  # to a file, and to its length
_READ = 0x4 | 0x8  # a file, and a folder's list
_MOVE = 0x2000  # between folders
_MAKE_AND_REMOVE = 0x10 | 0x20 | 0x80 | 0x100 | 0x1000  # folders, regular files and links
_EVERYTHING = 0x7FFF

_OF_A_FILE = 0x2 | 0x4 | 0x4000
_KNOWN_BEFORE_VERSION_3 = 0x3FFF
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_REMEDY = (
    "this exercise uses files, and its sandbox needs Landlock, which {}. Use Linux 5.19 or later "
    "with `landlock` in its `lsm=` list, and let a container or a service make the `landlock_*` "
    "system calls. To check only your own code, use --isolation process"
)

_libc = ctypes.PyDLL(None, use_errno=True)


def _restrict(governed: int, rights: Mapping[str, int]) -> None:
    """Of the governed rights, only those on these paths stay, and on all that lies under them."""
    version = _landlock(_CREATE_RULESET, None, ctypes.c_size_t(0), 1)
    if version < 2:  # it would refuse to move a file from one folder to another
        raise OSError(_REMEDY.format("is too old on this host"))
    governed &= _EVERYTHING if version > 2 else _KNOWN_BEFORE_VERSION_3
    ruleset = _landlock(_CREATE_RULESET, struct.pack("=Q", governed), ctypes.c_size_t(8), 0)
    for path, allowed in rights.items():
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            continue  # what is not there needs no right
        if _libc.syscall(
            _ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed & governed, descriptor), 0
        ):
            rule = struct.pack("=Qi", allowed & governed & _OF_A_FILE, descriptor)
            _landlock(_ADD_RULE, ruleset, 1, rule, 0)
        os.close(descriptor)
    confine.give_up_privileges()
    _landlock(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    with contextlib.suppress(PermissionError):
        if governed & _READ:
            os.close(os.open(os.sep, os.O_RDONLY))
            raise OSError(_REMEDY.format("this kernel accepts but does not apply"))


def _landlock(number: int, *arguments: object) -> int:
    if (result := _libc.syscall(number, *arguments)) < 0:
        raise OSError(_REMEDY.format(f"this host refuses ({os.strerror(ctypes.get_errno())})"))
    return int(result)


# The paths of Python and its libraries
# Packages are named one by one, never as a whole folder of them, since the grader is one too.

_TOP_LEVEL = re.compile(r"^(\w[^/,\n]*)", re.MULTILINE)
_NAME = re.compile(r"[\w.-]+")
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
_BASE = {"base": sys.base_prefix, "platbase": sys.base_exec_prefix}
_GRADER = str(Path(__file__).parents[2])


class _ReadableFinder(PathFinder):
    """Takes a package that cannot be read for one that is not installed, as libraries expect."""

    @classmethod
    def find_spec(cls, *arguments: Any, **options: Any) -> ModuleSpec | None:
        """The usual one, if its file opens."""
        spec = super().find_spec(*arguments, **options)
        try:
            if spec and spec.has_location:
                os.close(os.open(spec.origin or "", os.O_RDONLY))
        except PermissionError:
            return None
        return spec


def _library_paths(loaded: Collection[str]) -> tuple[str, ...]:
    """Of the standard library, of these loaded packages, and of all that they require."""
    places = {Path(sysconfig.get_path(name, vars=_BASE)) for name in ("stdlib", "platstdlib")}
    paths = [
        each for place in places for each in place.iterdir() if each.name not in _PACKAGE_FOLDERS
    ]
    packages = {name for name in loaded if name not in sys.stdlib_module_names}
    for module in (vars(sys.modules[name]) for name in packages):
        paths += map(Path, filter(None, module.get("__path__") or [module.get("__file__")]))
    paths += [*_installed_with(packages), *map(Path, zoneinfo.TZPATH)]
    return _without_secrets(tuple({os.path.realpath(path) for path in paths}), _GRADER)


def _installed_with(packages: set[str]) -> Iterator[Path]:
    """The top-level files of the packages' distributions, and of those that they require."""
    tops: dict[str, tuple[metadata.PathDistribution, set[str]]] = {}
    for record in (
        each for path in sys.path if packages for each in Path(path).glob("*.dist-info")
    ):
        found = metadata.PathDistribution(record)
        names = {*_TOP_LEVEL.findall(found.read_text("RECORD") or "")} - {"__pycache__"}
        tops.setdefault(_normal(record.name.partition("-")[0]), (found, names))
    pending = [name for name, (_, names) in tops.items() if names & packages]
    for name in pending:
        if name in tops:
            found, names = tops.pop(name)
            yield from (Path(str(found.locate_file(each))) for each in names)
            needed = (
                each for each in found.requires or () if "extra" not in each.partition(";")[2]
            )
            pending += [_normal(_NAME.findall(each)[0]) for each in needed]


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def _without_secrets(paths: tuple[str, ...], *secrets: str) -> tuple[str, ...]:
    """The paths less the secret ones. A folder that holds a secret gives way to its parts."""
    return tuple(_public_parts(paths, tuple(os.path.realpath(each) + os.sep for each in secrets)))


def _public_parts(paths: Iterable[str], secrets: tuple[str, ...]) -> Iterator[str]:
    above = {str(parent) for secret in secrets for parent in Path(secret).parents}
    for path in paths:
        if path in above:
            with contextlib.suppress(OSError):
                yield from _public_parts(
                    [e.path for e in os.scandir(path) if not e.is_symlink()], secrets
                )
        elif not (path + os.sep).startswith(secrets):
            yield path
