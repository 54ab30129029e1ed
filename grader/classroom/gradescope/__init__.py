"""A Gradescope autograder: the zip that is uploaded, and the program that runs in it."""

import json
import secrets
import sys
import zipfile
from pathlib import Path

from grader.model.homework import Assignment

_HERE = Path(__file__).resolve().parent
_PACKAGE = _HERE.parent.parent
_NOT_NEEDED = {"bundled", "service"}


def write_autograder(
    target: Path, assignment: Assignment, seed: str | None, lang: str, python: str
) -> None:
    """The zip carries this very grader, so a class is graded by the code that its teacher tried."""
    from grader.classroom.gradescope.requirements import requirements  # grading has no use for it

    settings = {"exercise": assignment.id, "seed": seed or secrets.token_hex(16), "lang": lang}
    pins = "".join(f"{line}\n" for line in requirements(assignment.exercises, python))
    is_newer = int(python.partition(".")[2]) > sys.version_info.minor
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in ("setup.sh", "run_autograder"):
            script = zipfile.ZipInfo(name)
            script.external_attr = 0o100755 << 16
            archive.writestr(script, (_HERE / name).read_text(encoding="utf-8"))
        archive.writestr("python-version", f"{python}\n")
        archive.writestr("settings.json", json.dumps(settings))
        archive.writestr("requirements.txt", pins)
        archive.writestr("other-versions.txt", pins.replace("==", ">=" if is_newer else "<="))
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
