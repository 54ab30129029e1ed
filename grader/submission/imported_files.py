"""Which files go along with a solution, when not all of those around it can.

It goes by the words on the lines that import, and so may take a file too many.
"""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from grader.submission.several_files import MOST_FILES

T = TypeVar("T")

_IMPORTING = re.compile(
    r"(?:^|[;:])[ \t]*+(?:import|from|%run|sys\.path)\b(?:\([^()]*+|\\\r?\n|[^\n#])*+", re.MULTILINE
)


def names_imported(code: str) -> set[str]:
    """The names of the modules and folders that the code may import."""
    lines = " ".join(_IMPORTING.findall(code.removeprefix("\ufeff")))
    return {*re.findall(r"\w+", lines), *["__init__"] * ("from ." in lines)}


def with_imported(
    first: T, names_in: Callable[[T], set[str]], named: Callable[[set[str]], Iterable[T]]
) -> list[T]:
    """The file and all that it leads to, until they are too many for a hand-in."""
    found, names = [first], set[str]()
    for file in found:
        if not (more := names_in(file)) <= names:
            names |= more
            for each in named(names):
                found += [each] * (each not in found)
                if len(found) > MOST_FILES:
                    return found
    return found
