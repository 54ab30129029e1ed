"""A Gradescope autograder: the zip that is uploaded, and the program that runs in it."""

import json
import secrets
import sys
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from grader.course.files import ExerciseFiles
from grader.course.installing import PACKAGES, required_modules
from grader.model.exercise import Exercise
from grader.model.homework import Assignment

_HERE = Path(__file__).resolve().parent
_PACKAGE = _HERE.parent.parent
_NOT_NEEDED = {"bundled", "service"}


def write_autograder(
    target: Path, assignment: Assignment, seed: str | None, lang: str, python: str
) -> None:
    """The zip carries this very grader, so a class is graded by the code that its teacher tried."""
    settings = {"exercise": assignment.id, "seed": seed or secrets.token_hex(16), "lang": lang}
    requirements = dict.fromkeys(
        name for each in assignment.exercises for name in _requirements(each)
    )
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in ("setup.sh", "run_autograder"):
            script = zipfile.ZipInfo(name)
            script.external_attr = 0o100755 << 16
            archive.writestr(script, (_HERE / name).read_text(encoding="utf-8"))
        archive.writestr("python-version", f"{python}\n")
        archive.writestr("settings.json", json.dumps(settings))
        archive.writestr("requirements.txt", "\n".join(requirements) + "\n")
        for exercise in assignment.exercises:
            archive.write(exercise.reference_path, f"course/reference/{exercise.id}.py")
        for name, folder in {e.id: e.folder for e in (assignment, *assignment.exercises)}.items():
            for path in _files(folder):
                archive.write(folder / path, f"course/cases/{name}/{path.as_posix()}")
        for path in _files(_PACKAGE):
            if path.parts[0] not in _NOT_NEEDED:
                archive.write(_PACKAGE / path, f"grader/{path.as_posix()}")


def _files(root: Path) -> list[Path]:
    inside = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
    return sorted(path for path in inside if "__pycache__" not in path.parts)


def _requirements(exercise: Exercise) -> Iterator[str]:
    yield from (
        each for each in metadata.requires("exercise-grader") or () if "extra ==" not in each
    )
    files = ExerciseFiles(exercise.folder.parent.parent, exercise.id)
    optional = (name.partition(".")[0] for name in files.spec.optional_modules)
    providers = metadata.packages_distributions()
    for module in (*required_modules(files), *optional):
        if module in PACKAGES:
            yield PACKAGES[module]
        elif module not in sys.stdlib_module_names:
            yield from providers.get(module, [module])
