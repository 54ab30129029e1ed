"""Which packages provide an exercise's modules, and what to say when they are not installed."""

import shlex
from collections.abc import Iterable

from grader.course.files import ExerciseFiles, is_installed
from grader.errors import CourseError
from grader.i18n import _

# Only these are named in advice. On PyPI, any other module's name may be a stranger's package.
_SAME_NAME = ("matplotlib", "networkx", "numpy", "pandas", "scipy", "sympy", "torch", "torchvision")
PACKAGES = {
    **{name: name for name in _SAME_NAME},
    "PIL": "Pillow",
    "cv2": "opencv-python-headless",  # the other builds need graphics libraries
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "PyYAML",
}


class NotInstalled(CourseError):
    """The exercise may well be sound, but this Python lacks modules that it needs."""


def required_modules(files: ExerciseFiles) -> list[str]:
    """The top-level modules that solutions may count on, and those that read the cases' files."""
    modules = [name.partition(".")[0] for name in files.spec.modules]
    for attachment in files.document.attachments.values():
        modules += ["numpy", "PIL"] if attachment.is_image else ["numpy"]
    return list(dict.fromkeys(modules))


def missing_modules(files: ExerciseFiles) -> list[str]:
    """The required modules that cannot be imported here."""
    return [name for name in required_modules(files) if not is_installed(name)]


def install_command(modules: Iterable[str]) -> str:
    """The shell command that installs these top-level modules, with a blank for an unknown one."""
    blank = _("<the package that provides {module}>")
    packages = (PACKAGES.get(name) or blank.format(module=name) for name in modules)
    return shlex.join(["pip", "install", *packages])


def advice(modules: Iterable[str]) -> str:
    """What a list of exercises says of one that lacks these modules."""
    return _("Needs modules that are not installed: {command}").format(
        command=install_command(modules)
    )


def require_modules(files: ExerciseFiles) -> None:
    """Raises `NotInstalled`, with the install command, unless the exercise can run here."""
    if missing := missing_modules(files):
        cause = _("`{name}` is not installed, and the exercise needs it. Run: {command}")
        cause = cause.format(name=missing[0], command=install_command(missing))
        raise NotInstalled.at(files.document.path, files.document.line(("modules",)), cause)
