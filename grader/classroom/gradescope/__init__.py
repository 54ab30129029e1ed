"""A Gradescope autograder: the zip that is uploaded, and the program that runs in it."""

import json
import secrets
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from grader.course.exercise import Exercise

_HERE = Path(__file__).resolve().parent
_PACKAGE = _HERE.parent.parent
_NOT_NEEDED = {"__pycache__", "bundled", "service"}


def write_autograder(target: Path, exercise: Exercise, seed: str | None, lang: str) -> None:
    """The zip carries this very grader, so a class is graded by the code that its teacher tried."""
    settings = {"exercise": exercise.id, "seed": seed or secrets.token_hex(16), "lang": lang}
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in ("setup.sh", "run_autograder"):
            script = zipfile.ZipInfo(name)
            script.external_attr = 0o100755 << 16
            archive.writestr(script, (_HERE / name).read_text(encoding="utf-8"))
        archive.writestr("settings.json", json.dumps(settings))
        archive.writestr("requirements.txt", "\n".join(_requirements(exercise)) + "\n")
        archive.write(exercise.reference_path, f"course/reference/{exercise.id}.py")
        for root, place in ((exercise.folder, f"course/cases/{exercise.id}"), (_PACKAGE, "grader")):
            for path in sorted(root.rglob("*")):
                inside = path.relative_to(root)
                if path.is_file() and not _NOT_NEEDED.intersection(inside.parts):
                    archive.write(path, f"{place}/{inside.as_posix()}")


def _requirements(exercise: Exercise) -> Iterator[str]:
    yield from (each for each in metadata.requires("grader") or () if "extra ==" not in each)
    providers = metadata.packages_distributions()
    for module in exercise.modules:
        yield from providers.get(module.partition(".")[0], ())
    yield from exercise.absent_modules
