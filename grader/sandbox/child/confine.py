"""The kernel's policy for every child: resource limits and the list of allowed system calls.

`workspace_policy` has all that a child with a working folder may do beyond it.
"""

import contextlib
import ctypes
import errno
import marshal
import mmap
import os
import resource
import signal
import sys
from collections.abc import Callable, Iterable
from typing import NamedTuple

# Any other call fails with EPERM: there is no open, stat, socket, fork, exec, ptrace or kill.
# `close` is left out so that the end of the channel always means the end of the process, and
# `madvise` because some of its advice is dangerous when the grader runs as root.
ALLOWED_CALLS = """
    read write
    brk mprotect munmap
    clock_getres clock_gettime clock_gettime64 getrusage gettimeofday time times
    clock_nanosleep clock_nanosleep_time64 futex futex_time64 nanosleep sched_yield
    restart_syscall rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack sigreturn
    getpid getrandom gettid
    exit exit_group
""".split()  # noqa: SIM905

# The memory limit counts address space, so a mapping must hold no more than its addresses show.
# A shared one keeps all its pages while one stays mapped, and so does a huge page. Pages at chosen,
# distant addresses would each need page tables of their own. Each entry is (argument, mask, value).
_ANYWHERE = (0, 2**64 - 1, 0)
_MAP_TYPE, _MAP_FIXED, _MAP_GROWSDOWN, _MAP_HUGETLB, _MREMAP_MAYMOVE = 0xF, 0x10, 0x100, 0x40000, 1
_PLAIN_MEMORY = (
    3,
    _MAP_TYPE | _MAP_FIXED | _MAP_GROWSDOWN | _MAP_HUGETLB | mmap.MAP_ANONYMOUS,
    mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS,
)
_RESTRICTED_CALLS = {
    "mmap": (_ANYWHERE, _PLAIN_MEMORY),
    "mmap2": (_ANYWHERE, _PLAIN_MEMORY),
    "mremap": ((3, 2**32 - 1 - _MREMAP_MAYMOVE, 0),),
}

_PR_SET_THP_DISABLE = 41
_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 4, 22, 38
_SECCOMP_MODE_FILTER, _SECCOMP_SET_MODE_FILTER, _WITH_LISTENER = 2, 1, 8
ALLOW, NOTIFY = 0x7FFF0000, 0x7FC00000
_BPF_INSTRUCTION_BYTES = 8
_NOBODY = 65534

_libc = ctypes.PyDLL(None, use_errno=True)


class Rule(NamedTuple):
    """What a filter does with a system call, if its arguments meet all the conditions."""

    action: int
    call: str
    conditions: tuple[tuple[int, int, int], ...] = ()


def failing(code: int) -> int:
    """The action that gives this error number in place of the call. With 0, it seems to work."""
    return 0x50000 | code


class Filter(ctypes.Structure):
    """The kernel's `sock_fprog`."""

    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


class Filters(NamedTuple):
    """What libseccomp has compiled."""

    allow_list: Filter
    gate: Filter
    numbers: dict[str, int]  # of the system calls, on this kind of machine


def limit(parent: int, cpu_seconds: int, memory_bytes: int) -> None:
    """It must follow any change of user, which would cancel the first step."""
    die_with(parent)
    limit_resources(cpu_seconds)
    _limit_memory(memory_bytes)


def start_building_filters(
    also_allowed: Iterable[Rule] = (), gated: Iterable[Rule] = ()
) -> Callable[[], Filters]:
    """Compiles them once, in a helper process, so that children carry no libseccomp."""
    reading, writing = os.pipe()  # not a memfd, which conda's builds of Python lack
    if (helper := os.fork()) == 0:
        file = os.fdopen(writing, "wb", buffering=0)
        try:
            file.write(marshal.dumps(_compiled(list(also_allowed), list(gated))))
            os._exit(0)
        except BaseException as error:
            file.write(str(error).encode())
        finally:
            os._exit(1)
    os.close(writing)

    def finish() -> Filters:
        with os.fdopen(reading, "rb") as pipe:
            written = pipe.read()
        if os.waitpid(helper, 0)[1]:
            raise SystemExit(f"cannot build the seccomp filter: {written.decode(errors='replace')}")
        *programs, numbers = marshal.loads(written)
        allow_list, gate = (Filter(len(p) // _BPF_INSTRUCTION_BYTES, p) for p in programs)
        return Filters(allow_list, gate, numbers)

    return finish


def _compiled(also_allowed: list[Rule], gated: list[Rule]) -> tuple[bytes, bytes, dict[str, int]]:
    import pyseccomp

    def number_of(call: str) -> int:
        return int(pyseccomp.resolve_syscall(pyseccomp.system_arch(), call))

    def program(default: int, rules: list[Rule]) -> bytes:
        built = pyseccomp.SyscallFilter(default)
        for action, call, conditions in (each for each in rules if number_of(each.call) >= 0):
            arguments = [pyseccomp.Arg(at, pyseccomp.MASKED_EQ, *bits) for at, *bits in conditions]
            built.add_rule(action, call, *arguments)
        reading, writing = os.pipe()  # a program is at most half of what a pipe holds
        with os.fdopen(writing, "wb") as file:
            built.export_bpf(file)
        return os.read(reading, 2**16)

    calls = dict.fromkeys(ALLOWED_CALLS, ()) | _RESTRICTED_CALLS
    allowed = [Rule(ALLOW, *each) for each in calls.items()] + also_allowed
    numbers = {call: number_of(call) for call in ("seccomp", *(each.call for each in gated))}
    return program(failing(errno.EPERM), allowed), program(ALLOW, gated) if gated else b"", numbers


def fork() -> int:
    """Skips Python's after-fork hooks, which a single thread does not need and are slow."""
    pid: int = _libc.fork()
    if pid < 0:
        raise OSError(ctypes.get_errno(), f"fork: {os.strerror(ctypes.get_errno())}")
    return pid


def give_up_privileges() -> None:
    """The kernel lets only such a process confine itself."""
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)


def install_gate(filters: Filters) -> int:
    """Gives the descriptor on which the gated calls are announced."""
    arguments = _SECCOMP_SET_MODE_FILTER, _WITH_LISTENER, ctypes.byref(filters.gate)
    if (listener := _libc.syscall(filters.numbers["seccomp"], *arguments)) < 0:
        raise OSError(
            "this exercise uses files, and this host refuses the seccomp listener that counts "
            f"what is written ({os.strerror(ctypes.get_errno())}). Grade outside any container "
            "that has a listener of its own. To check only your own code, use --isolation process"
        )
    return int(listener)


def install_allow_list(filters: Filters) -> None:
    """Confines this process for good, and proves that the kernel applies the filter."""
    _prctl(_PR_SET_DUMPABLE, 0)
    give_up_privileges()
    _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(filters.allow_list))
    try:
        os.kill(os.getpid(), 0)
    except PermissionError:
        return
    raise OSError("the kernel accepted the seccomp filter but does not apply it")


def forbid_huge_pages() -> None:
    """Children inherit this. A kernel that does not know the request has no such pages."""
    with contextlib.suppress(OSError):
        _prctl(_PR_SET_THP_DISABLE, 1)


def reset_signals() -> None:
    """A new program inherits the signals that its parent ignored or blocked."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


def leave_root() -> None:
    """Defence in depth only: some containers have no other user, and the filter binds root too."""
    if os.getuid() == 0:
        with contextlib.suppress(OSError):
            os.setgroups([])
            os.setgid(_NOBODY)
            os.setuid(_NOBODY)


def die_with(parent: int) -> None:
    """Has the kernel end this process when its parent ends."""
    if sys.platform == "linux":
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def address_space() -> int:
    """The bytes that this process has mapped."""
    with open("/proc/self/statm", "rb") as file:  # noqa: PTH123
        return int(file.read().split()[0]) * resource.getpagesize()


def limit_resources(cpu_seconds: int) -> None:
    """Forbids core files, and ends a child that computes on while nobody watches it."""
    lower(resource.RLIMIT_CORE, 0)
    lower(resource.RLIMIT_CPU, cpu_seconds)


def _limit_memory(size: int) -> None:
    """Fails if the host keeps the limit lower, since that would cost students points."""
    resource.setrlimit(resource.RLIMIT_AS, (size, size))


def limit_growth(size: int) -> None:
    """Limits memory to this much above what the process has now."""
    _limit_memory(address_space() + size)


def lower(which: int, value: int) -> None:
    """Sets a resource limit for good, unless the host keeps it lower."""
    hard = resource.getrlimit(which)[1]
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    resource.setrlimit(which, (value, value))


def _prctl(option: int, *arguments: int) -> None:
    padded = (*arguments, 0, 0, 0, 0)[:4]
    if _libc.prctl(option, *map(ctypes.c_ulong, padded)):
        code = ctypes.get_errno()
        raise OSError(code, f"prctl({option}): {os.strerror(code)}")
