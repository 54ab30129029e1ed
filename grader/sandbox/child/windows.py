"""Gives a child on Windows what the others get from signals and from a fine CPU clock.

A thread here runs one function of the C library and no Python, so it works even while a solution
is stuck inside C code.
"""

import ctypes
import faulthandler
import msvcrt
import signal
import sys
import time
from collections.abc import Callable
from ctypes.wintypes import DWORD, HANDLE
from types import FrameType

assert sys.platform == "win32"

_SYNCHRONIZE, _SUSPENDED, _FOREVER, _ONLY_ONCE = 0x100000, 0x4, -1, 0x8

_kernel, _libc = ctypes.WinDLL("kernel32"), ctypes.CDLL("ucrtbase")
_kernel.OpenProcess.restype = _kernel.OpenThread.restype = HANDLE


def smooth_thread_time() -> None:
    """The clock jumps by 16 ms, which would all fall on one quick call.

    The new one follows it no faster than real time passes.
    """
    coarse, wall = time.thread_time, time.perf_counter
    shown, read_at = coarse(), wall()

    def thread_time() -> float:
        nonlocal shown, read_at
        before, read_at = read_at, wall()
        shown = min(coarse(), shown + read_at - before)
        return shown

    time.thread_time = thread_time


def die_with(parent: int) -> None:
    """Ends this process with its parent, or with this thread, which a crash may end alone."""
    msvcrt.SetErrorMode(msvcrt.SEM_FAILCRITICALERRORS | msvcrt.SEM_NOGPFAULTERRORBOX)  # no dialog
    for handle in (
        _kernel.OpenProcess(_SYNCHRONIZE, False, parent),
        _kernel.OpenThread(_SYNCHRONIZE, False, _kernel.GetCurrentThreadId()),
    ):
        wait, leave = ctypes.byref(HANDLE()), _libc._exit
        _kernel.RegisterWaitForSingleObject(wait, HANDLE(handle), leave, 1, _FOREVER, _ONLY_ONCE)


def stand_in_for_signals(
    reply_fd: int, before_stop: Callable[[int, FrameType | None], None]
) -> list[int]:
    """The ids of the main thread, and of two that do the work of SIGUSR1 and SIGUSR2 if resumed."""
    faulthandler.disable()
    signal.signal(signal.SIGABRT, signal.SIG_IGN)  # so the process lives on after the stack
    faulthandler.enable(reply_fd, all_threads=True)
    signal.signal(signal.SIGINT, before_stop)  # the one signal that wakes a sleep
    return [_kernel.GetCurrentThreadId(), _raiser(signal.SIGABRT), _raiser(signal.SIGINT)]


def _raiser(number: int) -> int:
    thread = DWORD()
    _kernel.CreateThread(None, None, _libc["raise"], int(number), _SUSPENDED, ctypes.byref(thread))
    return thread.value
