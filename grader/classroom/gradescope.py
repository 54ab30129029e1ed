"""A Gradescope autograder: the zip that is uploaded, and the program that runs in it."""

import io
import json
import re
import secrets
import sys
import zipfile
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from grader import i18n
from grader.classroom.download import open_download
from grader.classroom.picking import VersionChooser, shortlist
from grader.classroom.reruns import write_whole
from grader.classroom.roster import SolutionMarks, Student
from grader.classroom.rows import make_row
from grader.course.format.exercise_files import PACKAGES, ExerciseFiles, required_modules
from grader.engine import Engine
from grader.errors import UsageError
from grader.i18n import _
from grader.model.exercise import Assignment, Exercise
from grader.render import gradescope

_PACKAGE = Path(__file__).resolve().parents[1]
_SCRIPTS = _PACKAGE / "classroom/autograder"
_NOT_NEEDED = {"bundled", "server"}
_KNOWN = {canonicalize_name(name) for name in PACKAGES.values()}
_GRADESCOPE = {
    "os_name": "posix",
    "sys_platform": "linux",
    "platform_system": "Linux",
    "platform_machine": "x86_64",
}


def write_autograder(
    target: Path, assignment: Assignment, seed: str | None, lang: str, python: str
) -> None:
    """The zip carries this very grader, so a class is graded by the code that its teacher tried."""
    settings = {"exercise": assignment.id, "seed": seed or secrets.token_hex(16), "lang": lang}
    pins = "".join(f"{line}\n" for line in _requirements(assignment.exercises, python))
    is_newer = int(python.partition(".")[2]) > sys.version_info.minor
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in ("setup.sh", "run_autograder"):
            script = zipfile.ZipInfo(name)
            script.external_attr = 0o100755 << 16
            archive.writestr(script, (_SCRIPTS / name).read_text(encoding="utf-8"))
        archive.writestr("python-version", f"{python}\n")
        archive.writestr("settings.json", json.dumps(settings))
        archive.writestr("requirements.txt", pins)
        archive.writestr("other-versions.txt", pins.replace("==", ">=" if is_newer else "<="))
        for path in sorted({exercise.reference_path for exercise in assignment.exercises}):
            archive.write(path, f"course/reference/{path.name}")
        for name, folder in {e.id: e.folder for e in (assignment, *assignment.exercises)}.items():
            for path in _files(folder):
                archive.write(folder / path, f"course/cases/{name}/{path.as_posix()}")
        for path in _files(_PACKAGE):
            if path.parts[0] not in _NOT_NEEDED:
                archive.write(_PACKAGE / path, f"grader/{path.as_posix()}")
    write_whole(target, content.getvalue())


def _files(root: Path) -> list[Path]:
    inside = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
    return sorted(path for path in inside if "__pycache__" not in path.parts)


def _requirements(exercises: Iterable[Exercise], python: str) -> list[str]:
    """The packages to install, and all that they depend on, at the versions that are here."""
    target = _GRADESCOPE | {"python_version": python, "python_full_version": f"{python}.0"}
    pending = _dependencies(metadata.distribution("exercise-grader"), target)
    pending += map(Requirement, _providers(exercises))
    lines: dict[str, str] = {}
    while pending:
        wanted = pending.pop()
        if (name := canonicalize_name(wanted.name)) in lines:
            continue
        try:
            installed = metadata.distribution(name)
        except metadata.PackageNotFoundError:  # only Linux, or only that Python, needs it
            lines[name] = f"{name}{wanted.specifier}"
        else:
            lines[name] = _pin(installed)
            pending += _dependencies(installed, target)
    return sorted(set(lines.values()))


def _dependencies(package: metadata.Distribution, target: dict[str, str]) -> list[Requirement]:
    every = map(Requirement, package.requires or ())
    return [each for each in every if not each.marker or each.marker.evaluate(target)]


def _providers(exercises: Iterable[Exercise]) -> list[str]:
    """A module's name says nothing of its package's: on PyPI, it may be anybody's."""
    modules: set[str] = set()
    for exercise in exercises:
        files = ExerciseFiles(exercise.folder.parent.parent, exercise.id)
        optional = set(files.spec.optional_modules).difference(exercise.absent_modules)
        modules.update(required_modules(files), (name.partition(".")[0] for name in optional))
    modules -= {"grader", *sys.stdlib_module_names}
    providers = metadata.packages_distributions()
    if unknown := sorted(modules - providers.keys()):
        raise UsageError(
            f"The autograder cannot install the module `{unknown[0]}`, because no installed "
            "package provides it. Install it from PyPI, or take it out of the exercise's modules."
        )
    return [name for module in modules for name in providers[module]]


def _pin(package: metadata.Distribution) -> str:
    # OpenCV's other builds need graphics libraries that a server lacks.
    name = re.sub(r"^opencv(-contrib)?-python$", r"\g<0>-headless", canonicalize_name(package.name))
    is_from_conda = (package.read_text("INSTALLER") or "").strip() == "conda"
    if package.read_text("direct_url.json") and not is_from_conda and name not in _KNOWN:
        raise UsageError(
            f"The autograder cannot install `{name}`, because it was installed here from a folder, "
            "a file or a URL, and on PyPI that name may be another project's. Install it from "
            "PyPI, or take it out of the exercise's modules."
        )
    return f"{name}=={Version(package.version).public}"  # PyPI has no local builds, such as +cpu


def run_autograder(root: Path) -> None:
    """Grades the submission in an autograder's folder. On a fault of ours it writes no results."""
    settings = json.loads((root / "source/settings.json").read_text(encoding="utf-8"))
    with (
        i18n.language(settings["lang"]),
        Engine(root / "source/course", settings["seed"]) as engine,
        open_download(root / "submission") as entries,
    ):
        exercise = engine.exercise(settings["exercise"])
        report_of = cache(lambda entry: engine.grade(exercise, entry.source(), settings["lang"]))
        listed = shortlist(
            [entry for entry in entries if not entry.is_folder], SolutionMarks.of(exercise)
        )
        pick = VersionChooser(exercise).choose(listed, report_of)
        row = make_row(Student(""), pick, exercise, engine.isolation, report_of)
        notes = [row.note]
        if not row.graded:  # Gradescope needs a score to show the student anything
            notes.append(_("This score is not a grade. Submit again, or ask your teacher."))
        results = gradescope.render(row.report, "\n".join(filter(None, notes)))
        write_whole(root / "results/results.json", results.encode())


if __name__ == "__main__":
    run_autograder(Path(sys.argv[1]))
