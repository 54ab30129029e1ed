"""The packages that an autograder installs: those that are installed here, at the same versions."""

import re
import sys
from collections.abc import Iterable
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from grader.course.format.exercise_files import PACKAGES, ExerciseFiles, required_modules
from grader.errors import UsageError
from grader.model.exercise import Exercise

_KNOWN = {canonicalize_name(name) for name in PACKAGES.values()}
_GRADESCOPE = {
    "os_name": "posix",
    "sys_platform": "linux",
    "platform_system": "Linux",
    "platform_machine": "x86_64",
}


def requirements(exercises: Iterable[Exercise], python: str) -> list[str]:
    """The lines of a requirements file, with all that these packages depend on in turn."""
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
