"""The paths that a solution with a working folder may read: those of Python and its libraries.

Packages are named one by one, never as a whole folder of them, since the grader is one too.
"""

import contextlib
import os
import re
import sys
import sysconfig
import zoneinfo
from collections.abc import Collection, Iterable, Iterator
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

_TOP_LEVEL = re.compile(r"^(\w[^/,\n]*)", re.MULTILINE)
_NAME = re.compile(r"[\w.-]+")
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
_BASE = {"base": sys.base_prefix, "platbase": sys.base_exec_prefix}
_GRADER = str(Path(__file__).parents[2])


class ReadableFinder(PathFinder):
    """Takes a package that cannot be read for one that is not installed, as libraries expect."""

    @classmethod
    def find_spec(cls, *arguments: Any, **options: Any) -> ModuleSpec | None:
        """The usual one, if its file opens."""
        spec = super().find_spec(*arguments, **options)
        try:
            if spec and spec.has_location:
                os.close(os.open(spec.origin or "", os.O_RDONLY))
        except PermissionError:
            return None
        return spec


def library_paths(loaded: Collection[str]) -> tuple[str, ...]:
    """Of the standard library, of these loaded packages, and of all that they require."""
    places = {Path(sysconfig.get_path(name, vars=_BASE)) for name in ("stdlib", "platstdlib")}
    paths = [
        each for place in places for each in place.iterdir() if each.name not in _PACKAGE_FOLDERS
    ]
    packages = {name for name in loaded if name not in sys.stdlib_module_names}
    for module in (vars(sys.modules[name]) for name in packages):
        paths += map(Path, filter(None, module.get("__path__") or [module.get("__file__")]))
    paths += [*_installed_with(packages), *map(Path, zoneinfo.TZPATH)]
    return without(tuple({os.path.realpath(path) for path in paths}), _GRADER)


def _installed_with(packages: set[str]) -> Iterator[Path]:
    """The top-level files of the packages' distributions, and of those that they require."""
    tops: dict[str, tuple[metadata.PathDistribution, set[str]]] = {}
    for record in (
        each for path in sys.path if packages for each in Path(path).glob("*.dist-info")
    ):
        found = metadata.PathDistribution(record)
        names = {*_TOP_LEVEL.findall(found.read_text("RECORD") or "")} - {"__pycache__"}
        tops.setdefault(_normal(record.name.partition("-")[0]), (found, names))
    pending = [name for name, (_, names) in tops.items() if names & packages]
    for name in pending:
        if name in tops:
            found, names = tops.pop(name)
            yield from (Path(str(found.locate_file(each))) for each in names)
            needed = (
                each for each in found.requires or () if "extra" not in each.partition(";")[2]
            )
            pending += [_normal(_NAME.findall(each)[0]) for each in needed]


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def without(paths: tuple[str, ...], *secrets: str) -> tuple[str, ...]:
    """The paths less the secret ones. A folder that holds a secret gives way to its parts."""
    return tuple(_without(paths, tuple(os.path.realpath(each) + os.sep for each in secrets)))


def _without(paths: Iterable[str], secrets: tuple[str, ...]) -> Iterator[str]:
    above = {str(parent) for secret in secrets for parent in Path(secret).parents}
    for path in paths:
        if path in above:
            with contextlib.suppress(OSError):
                yield from _without(
                    [e.path for e in os.scandir(path) if not e.is_symlink()], secrets
                )
        elif not (path + os.sep).startswith(secrets):
            yield path
