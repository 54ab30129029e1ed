"""The kernel's Landlock, by which a process gives up the paths that it has not named."""

import contextlib
import ctypes
import os
import struct
from collections.abc import Mapping

from grader.sandbox.child import confine

WRITE = 0x2 | 0x4000  # to a file, and to its length
READ = 0x4 | 0x8  # a file, and a folder's list
MOVE = 0x2000  # between folders
MAKE_AND_REMOVE = 0x10 | 0x20 | 0x80 | 0x100 | 0x1000  # folders, regular files and links
EVERYTHING = 0x7FFF

_OF_A_FILE = 0x2 | 0x4 | 0x4000
_KNOWN_BEFORE_VERSION_3 = 0x3FFF
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_REMEDY = (
    "this exercise uses files, and its sandbox needs Landlock, which {}. Use Linux 5.19 or later "
    "with `landlock` in its `lsm=` list, and let a container or a service make the `landlock_*` "
    "system calls. To check only your own code, use --isolation process"
)

_syscall = ctypes.PyDLL(None, use_errno=True).syscall


def restrict(governed: int, rights: Mapping[str, int]) -> None:
    """Of the governed rights, only those on these paths stay, and on all that lies under them."""
    version = _call(_CREATE_RULESET, None, ctypes.c_size_t(0), 1)
    if version < 2:  # it would refuse to move a file from one folder to another
        raise OSError(_REMEDY.format("is too old on this host"))
    governed &= EVERYTHING if version > 2 else _KNOWN_BEFORE_VERSION_3
    ruleset = _call(_CREATE_RULESET, struct.pack("=Q", governed), ctypes.c_size_t(8), 0)
    for path, allowed in rights.items():
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            continue  # what is not there needs no right
        if _syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed & governed, descriptor), 0):
            rule = struct.pack("=Qi", allowed & governed & _OF_A_FILE, descriptor)
            _call(_ADD_RULE, ruleset, 1, rule, 0)
        os.close(descriptor)
    confine.give_up_privileges()
    _call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    with contextlib.suppress(PermissionError):
        if governed & READ:
            os.close(os.open(os.sep, os.O_RDONLY))
            raise OSError(_REMEDY.format("this kernel accepts but does not apply"))


def _call(number: int, *arguments: object) -> int:
    if (result := _syscall(number, *arguments)) < 0:
        raise OSError(_REMEDY.format(f"this host refuses ({os.strerror(ctypes.get_errno())})"))
    return int(result)
