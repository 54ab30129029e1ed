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
_MOST_NAMES = 2000  # that one file imports
_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*+(?:from\b[ \t]*+(\.*+)([\w.]*+)[ \t]++)?import\b[ \t]*+"
    r"(\([^()]*+|(?:\\\r?\n|[^\n#;])*+)",
    re.MULTILINE,
)
_RUN = re.compile(r"""%run(?: ++-\w++)*+ [ '"./]*+([\w/-]++)""")  # in a notebook
_ADDS_TO_PATH = re.compile(r"sys\.path\b.*")
_FOLDER = re.compile(r"""['"][./]*+([\w-]++(?:/[\w-]++)*+)/?['"]""")
_COMMENT = re.compile("#.*")
_NAME = re.compile(r"(?:^|[(,])[\s\\]*+([\w.*]+)")


def imported_by(path: Parts, code: str, exists: Callable[[Parts], bool]) -> Iterator[Parts]:
    """The files that this one names. A module is taken from the nearest folder that has it."""
    around = [path[:depth] for depth in reversed(range(len(path)))][:_MOST_LEVELS]
    added = _FOLDER.findall(" ".join(_ADDS_TO_PATH.findall(code)))[:_MOST_LEVELS]
    searched = around + [(*root, *folder.split("/")) for folder in added for root in around]
    named = dict.fromkeys(_modules(code.removeprefix("\ufeff")))
    for level, module in list(named)[:_MOST_NAMES]:
        roots = around[level - 1 : level] if level else searched
        if level:
            yield from filter(exists, [(*root, "__init__.py") for root in roots])
        found = ([*filter(exists, _files_run(root, module[:_MOST_LEVELS]))] for root in roots)
        yield from next(filter(None, found), ())


def _modules(code: str) -> Iterator[tuple[int, Parts]]:
    """Each name that may be a module's, after the number of dots that it begins with."""
    for dots, package, names in _IMPORT.findall(code):
        start = package.split(".")[:_MOST_LEVELS] if package else []
        for name in _NAME.findall(_COMMENT.sub("", names)):
            yield len(dots), (*start, *name.split("."))
    for name in _RUN.findall(code):
        yield 0, tuple(name.split("/"))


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
