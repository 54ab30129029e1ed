"""Keeps a built exercise in the cache, and brings it back without reading YAML or running cases.

Only an exercise that came out the same when it was cut off from its surroundings is kept. The key
covers its text files and the seed, and the day, since a C library may read the clock unseen. What
only building can discover, which is its attachments and its libraries, is checked on reading.
"""

import contextlib
import functools
import hashlib
import importlib.util
import io
import marshal
import pickle
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from grader.course import cache
from grader.course.author_code import AuthorModule, Helper
from grader.course.sources import Sources
from grader.course.written_arrays import Attachment
from grader.judge.comparator import compare
from grader.model.exercise import Exercise
from grader.sandbox.launchers import Sandbox


def load(root: Path, exercise_id: str, seed: str, sandbox: Sandbox) -> Exercise:
    """The exercise from the cache, or else built and left there."""
    sources = Sources(root, exercise_id)
    key = cache.key_of("exercise", exercise_id, seed, sources.contents(), time.gmtime()[:3])
    if entry := cache.get(key):
        with contextlib.suppress(Exception):  # building will meet any real fault, and name it
            reader = _Reader(entry, sources, sandbox)
            names, libraries, state, reader.checks_code = reader.load()
            attachments = {name: Attachment(sources.folder, name) for name in names}
            if state == (_digests(attachments), _stamps(libraries)):
                exercise: Exercise = reader.load()
                if _judges_agree(exercise):
                    sources.attachments = attachments
                    return exercise
    return _build(sources, seed, sandbox, key)


def _judges_agree(exercise: Exercise) -> bool:
    """Judges are loaded afresh, and must still accept the reference as they did in the build."""
    return not any(compare(c, c.expected) for c in exercise.cases if c.comparison.judge)


def _build(sources: Sources, seed: str, sandbox: Sandbox, key: str) -> Exercise:
    from grader.course import installing
    from grader.course.builder import Builder
    from grader.course.files import ExerciseFiles

    files = ExerciseFiles(sources.root, sources.id, sources)
    installing.require_modules(files)
    builder = Builder(files, sandbox)
    exercise = builder.build(seed)
    with contextlib.suppress(Exception):  # such as values that are nested too deeply to pickle
        if cache.folder() and builder.libraries is not None:
            named = {*installing.required_modules(files), *files.spec.optional_modules}
            libraries = sorted({"msgspec", "yaml", *named, *builder.libraries})
            state = _digests(files.attachments), _stamps(libraries)
            entry = _Entry()
            writer = _Writer(entry, sources.root)
            checks = files.modules.get(files.checks_path)
            code = checks and marshal.dumps(checks.code)  # compiling it would take long
            writer.dump((list(files.attachments), libraries, state, code))
            writer.dump(exercise)
            cache.put(key, entry.getvalue())
    return exercise


def _digests(attachments: dict[str, Attachment]) -> list[bytes]:
    return [hashlib.sha256(each.content).digest() for each in attachments.values()]


def _stamps(modules: Iterable[str]) -> list[object]:
    """Installing another version of a package replaces its first file."""
    specs = (importlib.util.find_spec(name.partition(".")[0]) for name in modules)
    return [
        spec and (cache.stamp(spec.origin or "") if spec.has_location else ()) for spec in specs
    ]


class _Entry(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > cache.ENTRY_BYTES:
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
        if isinstance(value, Helper):
            return "helper", value.name
        if isinstance(value, Sources | Sandbox):
            return "sources" if isinstance(value, Sources) else "sandbox", ""
        return None


class _Reader(pickle.Unpickler):
    def __init__(self, entry: bytes, sources: Sources, sandbox: Sandbox) -> None:
        super().__init__(io.BytesIO(entry))
        self._sources, self._sandbox = sources, sandbox
        self.checks_code = b""

    @functools.cached_property
    def _checks(self) -> AuthorModule:
        path = self._sources.checks_path
        return AuthorModule(path, self._sources.read(path), code=marshal.loads(self.checks_code))

    def persistent_load(self, written: tuple[str, str]) -> object:
        match written:
            case "path", name:
                return self._sources.root / name
            case "helper", name:
                return Helper(self._checks, name)
        return self._sources if written[0] == "sources" else self._sandbox
