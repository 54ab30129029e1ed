"""Tells which of the files around a solution belong to it: those that it may import.

The code is neither parsed nor run. A line that only looks like an import counts too.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from grader.submission.gathering import MOST_FILES

T = TypeVar("T")
Parts = tuple[str, ...]  # the names in a file's path

_MOST_LEVELS = 8  # of packages, and of the folders above a file in which they are looked for
_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*+(?:from\b[ \t]*+(\.*+)([\w.]*+)[ \t]++)?import\b[ \t]*+"
    r"(\([^()]*+|(?:\\\r?\n|[^\n#;])*+)",
    re.MULTILINE,
)
_COMMENT = re.compile("#.*")
_NAME = re.compile(r"(?:^|[(,])[\s\\]*+([\w.*]+)")


def imported_by(path: Parts, code: str, exists: Callable[[Parts], bool]) -> Iterator[Parts]:
    """The files that this one names. A module is taken from the nearest folder that has it."""
    folder = path[:-1]
    around = [folder[:depth] for depth in range(len(folder), -1, -1)][:_MOST_LEVELS]
    for dots, package, names in dict.fromkeys(_IMPORT.findall(code.removeprefix("\ufeff"))):
        roots = around[len(dots) - 1 : len(dots)] if dots else around
        if dots:
            yield from filter(exists, [(*root, "__init__.py") for root in roots])
        start = package.split(".")[:_MOST_LEVELS] if package else []
        for name in set(_NAME.findall(_COMMENT.sub("", names))):
            module = (*start, *name.split("."))[:_MOST_LEVELS]
            found = ([*filter(exists, _files_run(root, module))] for root in roots)
            yield from next(filter(None, found), ())


def _files_run(root: Parts, module: Parts) -> Iterator[Parts]:
    """Where the module and the packages around it may be."""
    for depth, name in enumerate(module):
        yield (*root, *module[:depth], f"{name}.py")
        yield (*root, *module[:depth], name, "__init__.py")


def with_imported(files: Iterable[T], imports_of: Callable[[T], Iterable[T]]) -> list[T]:
    """The files and all that they lead to, until they are too many for a hand-in."""
    found = list(files)
    for file in found:
        for each in imports_of(file):
            if each not in found:
                found.append(each)
            if len(found) > MOST_FILES:
                return found
    return found
