"""Files that appear whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from grader.errors import UsageError


def is_stream(path: Path) -> bool:
    """Whether this is a pipe or a device, which must be written in place and not replaced."""
    return path.exists() and not (path.is_file() or path.is_dir())


def require_writable(path: Path, as_folder: bool = False) -> None:
    """Raises `UsageError` now, so that no long run ends in a failure to write."""
    if path.exists() and path.is_dir() != as_folder:
        raise UsageError(f"cannot write {path}: it is {'not ' * as_folder}a folder")
    if not is_stream(path):
        with _blaming(path):
            TemporaryFile(dir=path if path.is_dir() else path.resolve().parent).close()


def write_whole(path: Path, content: bytes) -> None:
    """Writes a draft, and then moves it into place."""
    if is_stream(path):
        path.write_bytes(content)
        return
    target = path.resolve()
    # On the target's file system, a move cannot stop halfway.
    with _blaming(path), TemporaryDirectory(prefix=".grader-", dir=target.parent) as stage:
        draft = Path(stage, "draft")
        draft.write_bytes(content)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
