"""Writes a small working exercise, for its author to change, and puts new files in a course."""

import builtins
import keyword
import os
import re
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from string import Template

from grader.course.format.spec import json_schema
from grader.errors import UsageError

_TEMPLATES = Path(__file__).with_name("template")
_PLACES = {
    "reference.py": "reference/$id.py",
    "exercise.yaml": "cases/$id/exercise.yaml",
    "checks.py": "cases/$id/checks.py",
    "mistakes.py": "cases/$id/mistakes.py",
    "statement.en.md": "cases/$id/statement.en.md",
    "statement.ru.md": "cases/$id/statement.ru.md",
    "right.py": "submissions/$id/right.py",
    "no_lower_bound.py": "submissions/$id/no_lower_bound.py",
    "verdicts.yaml": "submissions/$id/verdicts.yaml",
}


def scaffold(course: Path, exercise_id: str, kind: str = "function") -> list[Path]:
    """Writes the files of a kind's template, and gives their paths. It overwrites none."""
    function = exercise_id.replace("-", "_")
    require_id(exercise_id)
    class_name = "".join(word[:1].upper() + word[1:] for word in function.split("_"))
    defined = {"class": class_name, "program": ""}.get(kind, function)
    if keyword.iskeyword(defined) or hasattr(builtins, defined):
        raise UsageError(f"`{defined}` already has a meaning in Python: choose another id")
    fields = {"id": exercise_id, "function": function, "Class": class_name}
    files = {}
    for name, place in _PLACES.items():
        if (source := _TEMPLATES / kind / f"{name}.txt").exists():
            template = Template(source.read_text(encoding="utf-8"))
            files[Path(Template(place).substitute(fields))] = template.substitute(fields)
    return write_new(course, files)


def require_id(exercise_id: str) -> None:
    """It names a folder and a file, and often a function."""
    if not re.fullmatch(r"[A-Za-z][\w-]{0,99}", exercise_id, re.ASCII):
        raise UsageError("an id starts with a Latin letter, and has letters, digits, _ and - only")


def require_new(course: Path, files: Mapping[Path, str | bytes]) -> None:
    """Refuses a path that is taken, unless by this very content."""
    for name, content in files.items():
        if os.path.lexists(path := course / name) and not _holds(path, content):
            raise UsageError(f"{path} already exists, so nothing was written")


def _holds(path: Path, content: str | bytes) -> bool:
    """Whether it is a reference with this code, however that was saved."""
    with suppress(OSError, UnicodeError):
        if path.parent.name == "reference" and isinstance(content, str):
            return path.read_text("utf-8-sig").rstrip("\n") == content.rstrip("\n")
    return False


def write_new(course: Path, files: Mapping[Path, str | bytes]) -> list[Path]:
    """Writes all the files or none, and gives their paths. A new course gets the schema too."""
    require_new(course, files)
    every = {**files, Path("cases", "exercise.schema.json"): json_schema()}
    new = {
        course / name: each for name, each in every.items() if not os.path.lexists(course / name)
    }
    with ExitStack() as undo:
        try:
            for path, content in new.items():
                for folder in [each for each in reversed(path.parents) if not each.exists()]:
                    folder.mkdir()
                    undo.callback(folder.rmdir)
                with path.open("xb") as file:
                    undo.callback(path.unlink)
                    file.write(content.encode() if isinstance(content, str) else content)
        except OSError as error:
            raise UsageError(f"cannot write {error.filename or path}: {error.strerror}") from None
        undo.pop_all()
    return list(new)
