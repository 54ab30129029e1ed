"""A private folder of results that cost time to make. Whatever is wrong with it is only a miss."""

import contextlib
import functools
import hashlib
import os
import socket
import sys
from collections.abc import Iterator
from pathlib import Path

ENTRY_BYTES = 64 * 2**20
TOTAL_BYTES = 512 * 2**20
_SUFFIX = ".entry"
_SEAL_BYTES = 32


def folder() -> Path | None:
    """None if the cache is turned off, or this user has no home."""
    if given := os.environ.get("GRADER_CACHE"):
        return None if given == "off" else Path(given).absolute()
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    return home / "grader" if home.is_absolute() else None


def key_of(*parts: object) -> str:
    """A name for what this grader, on this Python and this machine, makes of the parts."""
    return hashlib.sha256(ascii((_installation(), parts)).encode()).hexdigest()


def get(key: str) -> bytes | None:
    """What was put under the key. Entries are unpickled, so nobody else's file is believed."""
    if place := folder():
        with (
            contextlib.suppress(OSError),
            open(place / (key + _SUFFIX), "rb", opener=_open) as file,
        ):
            if _is_private(os.fstat(file.fileno())):
                seal, content = file.read(_SEAL_BYTES), file.read(ENTRY_BYTES)
                if seal == _seal(key, content):
                    with contextlib.suppress(OSError):
                        os.utime(file.name)  # it is in use, so it is the last to be dropped
                    return content
    return None


def put(key: str, content: bytes) -> None:
    """Keeps the content if it can, and drops the entries that were used longest ago."""
    import tempfile

    if not (place := folder()) or len(content) > ENTRY_BYTES:
        return
    with contextlib.suppress(OSError):
        place.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(_SUFFIX, dir=place)  # only its owner can read it
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.writelines((_seal(key, content), content))
            Path(draft).replace(place / (key + _SUFFIX))
        finally:
            Path(draft).unlink(missing_ok=True)
        _trim(place)


def stamp(path: str) -> tuple[int, ...]:
    """What changes whenever a file is replaced or edited."""
    found = os.stat(path)  # noqa: PTH116
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _open(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))  # or a pipe would hold us up


def _is_private(found: os.stat_result) -> bool:
    return sys.platform == "win32" or (found.st_uid == os.geteuid() and not found.st_mode & 0o077)


def _seal(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()


def _trim(place: Path) -> None:
    entries = [(path.stat(), path) for path in place.glob(f"*{_SUFFIX}")]
    room = TOTAL_BYTES
    for found, path in sorted(entries, key=lambda each: -each[0].st_mtime):
        if (room := room - max(found.st_size, 2**16)) < 0:  # the floor bounds their number too
            path.unlink(missing_ok=True)


@functools.cache
def _installation() -> str:
    """The machine counts, because floats' last digits and a check of speed depend on it."""
    code = sorted(_code_stamps(str(Path(__file__).parent.parent)))
    facts = sys.version, sys.executable, sys.flags.optimize, socket.gethostname(), code
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def _code_stamps(path: str) -> Iterator[tuple[int, ...]]:
    with contextlib.suppress(OSError):
        for each in list(os.scandir(path)):
            if each.name.endswith(".py"):
                yield stamp(each.path)
            elif each.name not in ("__pycache__", "bundled", "service") and each.is_dir():
                yield from _code_stamps(each.path)
