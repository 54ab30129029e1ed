"""Compares the files that a case has left: text as it looks, images by pixels, others by bytes."""

from enum import Enum, auto
from importlib.util import find_spec
from typing import NamedTuple

from grader.judge.comparator import tidy_output
from grader.model.case import Case
from grader.model.file_contents import (
    Content,
    Frame,
    Image,
    alike,
    changes,
    files_at_start,
    given_content,
)
from grader.model.observation import Observation
from grader.model.values.arrays import Array
from grader.model.values.comparing import Equality, difference

BOM = "\ufeff"


class FileFault(Enum):
    """The ways in which a file can be wrong."""

    TOO_LARGE = auto()  # all the files together, so that none could be looked at
    MISSING = auto()
    EXTRA = auto()
    CONTENT = auto()
    # These are about a file that was there at the start.
    REMOVED = auto()
    NOT_REMOVED = auto()
    CHANGED = auto()
    NOT_CHANGED = auto()


class WrongFile(NamedTuple):
    """The first file that is wrong, and what it holds on each side, if that was read."""

    fault: FileFault
    name: str = ""
    expected: Content | None = None
    actual: Content | None = None


def wrong_file(case: Case, expected: Observation, actual: Observation) -> WrongFile | None:
    """The files that must be written come first, since they explain one with a mistaken name."""
    wanted, got = changes(expected.files), changes(actual.files)
    if wanted is None or got is None:
        return WrongFile(FileFault.TOO_LARGE)
    start = files_at_start(case)
    for name in sorted(wanted | got, key=lambda name: (wanted.get(name) is None, name)):
        must_be, is_there = (
            side[name] is not None if name in side else name in start for side in (wanted, got)
        )
        if must_be and not is_there:
            fault = FileFault.REMOVED if name in start else FileFault.MISSING
            return WrongFile(fault, name, wanted.get(name))
        if is_there and not must_be:
            fault = FileFault.NOT_REMOVED if name in start else FileFault.EXTRA
            return WrongFile(fault, name, None, got.get(name))
        if not must_be:
            continue
        ours, theirs = (
            side[name] if name in side else given_content(start[name]) for side in (wanted, got)
        )
        if not _are_equal(ours, theirs, case.comparison.equality):
            fault = FileFault.CONTENT if name in got else FileFault.NOT_CHANGED
            return WrongFile(fault if name in wanted else FileFault.CHANGED, name, ours, theirs)
    return None


def _are_equal(expected: Content | None, actual: Content | None, equality: Equality) -> bool:
    if expected == actual:
        return True
    if isinstance(expected, str) and isinstance(actual, str):
        return len(set(tidy_texts(expected, actual))) == 1
    if isinstance(expected, Image) and isinstance(actual, Image):
        is_alike = expected.format == actual.format and len(expected.frames) == len(actual.frames)
        return is_alike and wrong_frame(expected, actual, equality) is None
    return False


def tidy_texts(expected: str, actual: str) -> tuple[str, str]:
    """The two as they are compared. A BOM does no harm, but is required if it is expected."""
    unmarked = actual if expected.startswith(BOM) else actual.removeprefix(BOM)
    return tidy_output(expected), tidy_output(unmarked)


def wrong_frame(expected: Image, actual: Image, equality: Equality) -> int | None:
    """The index of the first frame that differs in its size, its depth or a pixel."""
    for index, (ours, theirs) in enumerate(zip(expected.frames, actual.frames, strict=False)):
        is_alike = (ours[0].shape, ours[0].dtype) == (theirs[0].shape, theirs[0].dtype)
        if not is_alike or wrong_pixel(ours, theirs, equality):
            return index
    return None


def wrong_pixel(expected: Frame, actual: Frame, equality: Equality) -> tuple[int, ...] | None:
    """The row and column of the first pixel that differs, in frames of one size and depth."""
    close = Equality(equality.tolerance, equality.relative_tolerance, in_array=True)
    planes = zip(*alike(expected, actual), strict=True)
    return min(filter(None, (_wrong_sample(a, b, close) for a, b in planes)), default=None)


def _wrong_sample(expected: Array, actual: Array, equality: Equality) -> tuple[int, ...] | None:
    if find_spec("numpy"):
        found = difference(expected, actual, equality)
        return found.elements.place if found and found.elements else None
    for row, (ours, theirs) in enumerate(zip(expected.rows(), actual.rows(), strict=True)):
        if ours != theirs and (found := difference(ours.flat(), theirs.flat(), equality)):
            return row, *found.path
    return None
