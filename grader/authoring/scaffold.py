"""Writes a small working exercise, for its author to change."""

import builtins
import keyword
import re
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
    if not re.fullmatch(r"[A-Za-z][\w-]*", exercise_id, re.ASCII):
        raise UsageError("an id starts with a Latin letter, and has letters, digits, _ and - only")
    class_name = "".join(word[:1].upper() + word[1:] for word in function.split("_"))
    defined = {"class": class_name, "program": ""}.get(kind, function)
    if keyword.iskeyword(defined) or hasattr(builtins, defined):
        raise UsageError(f"`{defined}` already has a meaning in Python: choose another id")
    fields = {"id": exercise_id, "function": function, "Class": class_name}
    files = {}
    for name, place in _PLACES.items():
        if (source := _TEMPLATES / kind / f"{name}.txt").exists():
            template = Template(source.read_text(encoding="utf-8"))
            files[course / Template(place).substitute(fields)] = template.substitute(fields)
    if taken := [path for path in files if path.exists()]:
        raise UsageError(f"{taken[0]} already exists, so nothing was written")
    if not (schema := course / "cases" / "exercise.schema.json").exists():
        files[schema] = json_schema()
    try:
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"cannot write {error.filename}: {error.strerror}") from None
    return list(files)
