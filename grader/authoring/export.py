"""Writes a practice course: a folder that is safe to publish."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from grader.authoring.recorder import Recorder
from grader.course import recording
from grader.course.author_code import read
from grader.course.builder import Builder
from grader.course.files import refuse_practice
from grader.course.sources import PRACTICE_MARKER
from grader.course.statement_images import image_files
from grader.engine import Engine
from grader.errors import UsageError
from grader.i18n import LANGUAGES

_FOR_STUDENTS = ("starter.py", "statement.md", *(f"statement.{code}.md" for code in LANGUAGES))


def export(engine: Engine, target: Path, ids: Sequence[str]) -> None:
    """Exports these exercises and homeworks. The target is touched only once all are recorded."""
    refuse_practice(engine.course.root)
    try:
        earlier = _earlier_export(target)
        _write(target, dict(_contents(engine, ids)), earlier)
    except OSError as error:
        raise UsageError(f"Cannot write {target}: {error.strerror}.") from None


def _contents(engine: Engine, ids: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    course = engine.course
    exercises = dict.fromkeys(member for each in ids for member in course.members(each))
    for each in exercises:
        recorder = Recorder(Builder(course.files(each), engine.sandbox), engine.seed)
        recorded = json.dumps(msgspec.to_builtins(recorder.recording()), separators=(",", ":"))
        yield f"cases/{each}/{recording.FILE_NAME}", recorded.encode()
        yield f"cases/{each}/exercise.yaml", _yaml(recorder.spec())
    for each in dict.fromkeys([*ids, *exercises]):
        if homework := course.homework(each):
            yield f"cases/{each}/homework.yaml", _yaml(msgspec.to_builtins(homework.spec))
        for name in _FOR_STUDENTS:
            if (path := course.root / "cases" / each / name).is_file():
                yield f"cases/{each}/{name}", read(path)
        for name, path in image_files(engine.exercise(each)).items():
            yield f"cases/{each}/{name}", read(path)
    if (default := course.default()) in ids:
        yield "cases/course.yaml", _yaml({"default": default})


def _yaml(content: Any) -> bytes:
    """Written anew from the data, so that no comment survives. JSON is YAML too."""
    return (json.dumps(content, ensure_ascii=False, indent=2) + "\n").encode()


def _earlier_export(target: Path) -> set[str]:
    """The files that an earlier export wrote here. Any other folder must be empty."""
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return set()
    with suppress(OSError, ValueError, LookupError, TypeError):
        return set(json.loads((target / PRACTICE_MARKER).read_bytes())["files"])
    raise UsageError(f"{target} exists and is not an earlier export, so it was left as it is.")


def _write(target: Path, contents: dict[str, bytes], earlier: set[str]) -> None:
    """Files that someone has added to an export, such as a README or a .git, stay."""
    present = {path.relative_to(target).as_posix() for path in target.glob("cases/**/*")}
    if foreign := sorted((present - earlier) & contents.keys()):
        raise UsageError(f"{target / foreign[0]} is not from an export, so nothing was written.")
    target.mkdir(parents=True, exist_ok=True)
    _mark(target, earlier | contents.keys())  # so that an interrupted export can be run again
    for name, content in contents.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_bytes(content)
    for name in (present & earlier) - contents.keys():
        (target / name).unlink()
        with suppress(OSError):  # it is not empty yet
            (target / name).parent.rmdir()
    _mark(target, set(contents))


def _mark(target: Path, files: set[str]) -> None:
    (target / PRACTICE_MARKER).write_text(json.dumps({"files": sorted(files)}, indent=2) + "\n")
