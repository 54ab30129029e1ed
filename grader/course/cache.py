"""A private folder of results that cost time to make. Whatever is wrong with it is only a miss.

Above all it keeps built exercises, which `load` brings back without reading YAML or running cases.
Only an exercise that came out the same when it was cut off from its surroundings is kept. The key
covers its text files and the seed, and the day, since a C library may read the clock unseen. What
only building can discover, which is its other files and its libraries, is checked on reading.
"""

import contextlib
import functools
import hashlib
import importlib.util
import io
import marshal
import os
import pickle
import socket
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from grader.course.format.author_code import AuthorModule, modules_beside
from grader.course.format.sources import Attachment, Sources
from grader.judge.comparator import compare
from grader.model.environment import Environment
from grader.model.exercise import Exercise
from grader.sandbox.launchers import Sandbox

_ENTRY_BYTES = 64 * 2**20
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
                seal, content = file.read(_SEAL_BYTES), file.read(_ENTRY_BYTES)
                if seal == _seal(key, content):
                    with contextlib.suppress(OSError):
                        os.utime(file.name)  # it is in use, so it is the last to be dropped
                    return content
    return None


def put(key: str, content: bytes) -> None:
    """Keeps the content if it can, and drops the entries that were used longest ago."""
    import tempfile

    if not (place := folder()) or len(content) > _ENTRY_BYTES:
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
            elif each.name not in ("__pycache__", "bundled", "server") and each.is_dir():
                yield from _code_stamps(each.path)


def load(root: Path, exercise_id: str, seed: str, sandbox: Sandbox) -> Exercise:
    """The exercise from the cache, or else built and left there."""
    sources = Sources(root, exercise_id)
    key = key_of("exercise", exercise_id, seed, sources.contents(), time.gmtime()[:3])
    if entry := get(key):
        with contextlib.suppress(Exception):  # building will meet any real fault, and name it
            reader = _Reader(entry, sources, sandbox)
            reference, names, patterns, libraries, state, reader.checks = reader.load()
            attachments = {name: Attachment(sources.folder, name) for name in names}
            if state == _state(sources, reference, attachments, patterns, libraries):
                exercise: Exercise = reader.load()
                if _judges_agree(exercise):
                    sources.attachments = attachments
                    return exercise
    return _build(sources, seed, sandbox, key)


def _judges_agree(exercise: Exercise) -> bool:
    """Judges are loaded afresh, and must still accept the reference as they did in the build."""
    return not any(compare(c, c.expected) for c in exercise.cases if c.comparison.judge)


def _build(sources: Sources, seed: str, sandbox: Sandbox, key: str) -> Exercise:
    from grader.course.build.builder import Builder
    from grader.course.format.exercise_files import ExerciseFiles, required_modules

    files = ExerciseFiles(sources.root, sources.id, sources)
    files.require_modules()
    builder = Builder(files, sandbox)
    exercise = builder.build(seed)
    with contextlib.suppress(Exception):  # such as values that are nested too deeply to pickle
        if folder() and builder.libraries is not None:
            named = {*required_modules(files), *files.spec.optional_modules}
            named |= {*files.environment.modules}
            named |= {"PIL"} if files.spec.compares_files else set()
            libraries = sorted({"msgspec", "yaml", *named, *builder.libraries})
            reference, patterns = files.reference_path, [*files.listings]
            state = _state(files, reference, files.attachments, patterns, libraries)
            entry = _Entry()
            writer = _Writer(entry, sources.root)
            checks = files.modules.get(files.checks_path)
            code = checks and marshal.dumps(checks.code)  # compiling it would take long
            for_checks = code, files.environment
            writer.dump((reference, [*files.attachments], patterns, libraries, state, for_checks))
            writer.dump(exercise)
            put(key, entry.getvalue())
    return exercise


def _state(
    sources: Sources,
    reference: Path,
    attachments: dict[str, Attachment],
    patterns: list[tuple[str, ...]],
    libraries: list[str],
) -> tuple[object, ...]:
    """Of all that a build was found to depend on, beyond what the key covers."""
    digests = [hashlib.sha256(each.content).digest() for each in attachments.values()]
    listed = [sources.listing(each).state for each in patterns]
    return sources.read(reference), digests, listed, _stamps(libraries)


def _stamps(modules: Iterable[str]) -> list[object]:
    """Installing another version of a package replaces its first file."""
    specs = (importlib.util.find_spec(name.partition(".")[0]) for name in modules)
    return [spec and (stamp(spec.origin or "") if spec.has_location else ()) for spec in specs]


class _Entry(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > _ENTRY_BYTES:
            raise OverflowError  # early, so that a huge exercise is not held twice
        return super().write(data)


class _Writer(pickle.Pickler):
    """Leaves out what belongs to this process, or to this copy of the course."""

    def __init__(self, file: io.BytesIO, root: Path) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._root = root

    def persistent_id(self, value: object) -> tuple[str, str] | None:
        if isinstance(value, Path):
            return "path", str(value.relative_to(self._root))
        if isinstance(value, AuthorModule):
            return "checks", ""
        if isinstance(value, Sources | Sandbox):
            return "sources" if isinstance(value, Sources) else "sandbox", ""
        return None


class _Reader(pickle.Unpickler):
    def __init__(self, entry: bytes, sources: Sources, sandbox: Sandbox) -> None:
        super().__init__(io.BytesIO(entry))
        self._sources, self._sandbox = sources, sandbox
        self.checks = b"", Environment()  # the code of checks.py, and what it may import

    @functools.cached_property
    def _checks(self) -> AuthorModule:
        path, (code, environment) = self._sources.checks_path, self.checks
        beside = modules_beside(self._sources.folder, environment, is_called=True)
        return AuthorModule(path, b"", code=marshal.loads(code), beside=beside)

    def persistent_load(self, written: tuple[str, str]) -> object:
        match written:
            case "path", name:
                return self._sources.root / name
            case "checks", _:
                return self._checks
        return self._sources if written[0] == "sources" else self._sandbox
