"""Removes a folder that a solution has had, and is the process that does so if the grader dies."""

import contextlib
import os
import signal
import stat
import time
from collections.abc import Callable

_PAUSES = (0.05, 0.2, 1.0, 3.0)  # a child that is being ended may still hold the folder, or fill it


def remove_tree(root: str) -> bool:
    """Whether it is gone. A solution may have had any folder inside it, but not the root itself.

    Each inner folder is moved up to the root before it is looked at. So no depth is too great, and
    a child that still runs cannot put a link in its place.
    """
    pending = [root]
    with contextlib.suppress(OSError):
        for path in pending:
            if not stat.S_ISDIR(os.lstat(path).st_mode):
                os.unlink(path)
                continue
            for entry in list(os.scandir(path)):
                if entry.is_dir(follow_symlinks=False):
                    pending.append(os.path.join(root, os.urandom(8).hex()))
                    _forced(os.rename, entry.path, pending[-1])
                else:
                    _forced(os.unlink, entry.path)
            if path != root:
                os.rmdir(path)
        os.rmdir(root)
    return not os.path.lexists(root)


def _forced(action: Callable[..., None], path: str, *more: str) -> None:
    """Only a child without a sandbox can have made anything read-only."""
    try:
        action(path, *more)
    except PermissionError:
        os.chmod(path, 0o700)
        action(path, *more)


def remove_all(root: str) -> None:
    """For the folder that holds one for each child."""
    for pause in _PAUSES:
        with contextlib.suppress(OSError):
            for entry in list(os.scandir(root)):
                remove_tree(entry.path)
            os.rmdir(root)
        if not os.path.lexists(root):
            return
        time.sleep(pause)


def remove_after_grader(root: str) -> None:
    """Waits for the end of standard input, which only the grader holds open."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service's stop reaches all its processes
    os.read(0, 1)
    remove_all(root)
