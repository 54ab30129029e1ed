"""Words for a file that a case has left wrong, and for an image among them."""

import difflib
from bisect import bisect_left
from dataclasses import replace
from typing import Any, AnyStr

from grader.feedback import Cause, Explanation
from grader.feedback.answers import subtle_difference
from grader.feedback.examples import line_diff
from grader.feedback.shown_files import (
    NOT_UTF8,
    channels_of,
    pixel_at,
    readable,
    short_name,
    summary,
)
from grader.i18n import _
from grader.judge.files import BOM, FileFault, WrongFile, tidy_texts, wrong_frame, wrong_pixel
from grader.model.case import Case
from grader.model.file_contents import changes, files_at_start
from grader.model.images import Frame, Image, alike
from grader.model.observation import Observation
from grader.model.values.comparing import Equality
from grader.model.values.printing import show
from grader.report import Example

_LONG_LINE = 200  # the diff may cut such a line before its fault
_EXCERPT = 40


def wrong_files(
    case: Case, observation: Observation, found: WrongFile, example: Example
) -> Explanation:
    """The example shows the wrong file, in place of the answer."""
    fault, name, expected, actual = found
    example = replace(example, tables=tuple(t for t in example.tables if t.role == "input"))
    if fault is FileFault.TOO_LARGE:
        message = _("The files that the code leaves are far larger than the expected ones.")
        example = replace(example, expected="", actual="")
        return Explanation(Cause.UNSENDABLE, message, example, fault.name)
    sentences = [_headline(fault).format(name=short_name(name))]
    if fault is FileFault.MISSING:
        sentences.append(_similar_name(case, observation, name))
    elif expected is not None and actual is not None and fault is not FileFault.NOT_CHANGED:
        sentences.append(_wrong_content(expected, actual, case.comparison.equality))
    absent, untouched = _("(no such file)"), _("(as it was at the start)")
    wanted = absent if fault in (FileFault.EXTRA, FileFault.NOT_REMOVED) else untouched
    got = absent if fault in (FileFault.MISSING, FileFault.REMOVED) else untouched
    example = replace(
        example,
        left_file=short_name(name),
        expected=f"{short_name(name)}: {wanted if expected is None else summary(expected)}",
        actual=f"{short_name(name)}: {got if actual is None else summary(actual)}",
    )
    if isinstance(expected, str) and isinstance(actual, str):
        example = replace(example, diff=line_diff(*map(readable, tidy_texts(expected, actual))))
    return Explanation(Cause.WRONG_VALUE, " ".join(filter(None, sentences)), example)


def _headline(fault: FileFault) -> str:
    return {
        FileFault.MISSING: _("The code must write the file `{name}`, but it does not."),
        FileFault.EXTRA: _("The code leaves the file `{name}`, which must not be there."),
        FileFault.CONTENT: _("The file `{name}` is wrong."),
        FileFault.REMOVED: _("The code removes the file `{name}`, which must stay."),
        FileFault.NOT_REMOVED: _("The file `{name}` must be removed, but it is still there."),
        FileFault.CHANGED: _("The code changes the file `{name}`, which must stay as it was."),
        FileFault.NOT_CHANGED: _("The file `{name}` must be changed, but it is as it was."),
    }[fault]


def _similar_name(case: Case, observation: Observation, missing: str) -> str:
    """Among the files that nobody asked for, the one that was probably meant."""
    known = {*files_at_start(case), *(changes(case.expected.files) or ())}
    extra = {
        short_name(name.rpartition("/")[2]).lower(): name
        for name, content in (changes(observation.files) or {}).items()
        if name not in known and content is not None
    }
    close = difflib.get_close_matches(missing.rpartition("/")[2].lower(), extra, 1)
    if not (meant := close or (list(extra) if len(extra) == 1 else [])):
        return ""
    return _("It writes `{name}`: check the name.").format(name=short_name(extra[meant[0]]))


def _wrong_content(expected: Any, actual: Any, equality: Equality) -> str:
    if isinstance(expected, Image):
        if not isinstance(actual, Image):
            message = _("It must be a {format} image, but it cannot be read as one.")
            return message.format(format=expected.format)
        return _wrong_image(expected, actual, equality)
    if isinstance(expected, str):
        if not isinstance(actual, str):
            return _("It must be plain text, but it is in another encoding, or is not text.")
        return _wrong_text(*tidy_texts(expected, actual))
    if isinstance(actual, Image):
        return _("It holds an image, but it must not.")
    if isinstance(actual, str):
        try:
            actual = actual.encode("utf-8", "surrogateescape")
        except UnicodeEncodeError:  # no file gives such a text, so the child has lied
            return ""
    return _wrong_bytes(expected, actual)


def _shared_length(one: AnyStr, other: AnyStr) -> int:
    """Of their common start. Halving spares a loop in Python over a large file."""
    ends = range(1, min(len(one), len(other)) + 1)
    return bisect_left(ends, True, key=lambda end: not one.startswith(other[:end]))


def _wrong_bytes(expected: bytes, actual: bytes) -> str:
    sentences = []
    if len(expected) != len(actual):
        message = _("Its size in bytes is {actual}, but it must be {expected}.")
        sentences.append(message.format(actual=len(actual), expected=len(expected)))
    if (at := _shared_length(expected, actual)) < min(len(expected), len(actual)):
        message = _("The byte at offset {offset} is {actual:#04x}, but it must be {expected:#04x}.")
        sentences.append(message.format(offset=at, actual=actual[at], expected=expected[at]))
    return " ".join(sentences)


def _wrong_text(expected: str, actual: str) -> str:
    if not actual:
        return _("It is empty.")
    if expected.startswith(BOM) and not actual.startswith(BOM):
        return _('It must begin with a byte order mark: write it with `encoding="utf-8-sig"`.')
    if NOT_UTF8.search(actual) and not NOT_UTF8.search(expected):
        return _('It is not in UTF-8: write it with `encoding="utf-8"`.')
    if NOT_UTF8.search(expected) and not (NOT_UTF8.search(actual) or actual.isascii()):
        return _("It is in UTF-8, but the task asks for another encoding.")
    same = f"{expected}\n"[: _shared_length(f"{expected}\n", f"{actual}\n")]
    start = same.rfind("\n") + 1
    message = _("The first difference is on line {line}.").format(line=same.count("\n") + 1)
    wanted, got = (text[start:].partition("\n")[0] for text in (expected, actual))
    if max(len(wanted), len(got)) < _LONG_LINE:
        return f"{message} {subtle_difference(wanted, got) if wanted != got else ''}".strip()
    column = len(same) - start
    wanted, got = (show(line[column : column + _EXCERPT]) for line in (wanted, got))
    detail = _("From character {column} on, it has {actual}, where {expected} is expected.")
    return f"{message} {detail.format(column=column + 1, actual=got, expected=wanted)}"


def _wrong_image(expected: Image, actual: Image, equality: Equality) -> str:
    if expected.format != actual.format:
        message = _("It must be saved as {expected}, but it is in the format {actual}.")
        return message.format(expected=expected.format, actual=actual.format)
    if len(expected.frames) != len(actual.frames):
        message = _("Its number of frames is {actual}, but it must be {expected}.")
        return message.format(actual=len(actual.frames), expected=len(expected.frames))
    index = wrong_frame(expected, actual, equality) or 0
    message = _wrong_frame(expected.frames[index], actual.frames[index], equality)
    if len(expected.frames) == 1:
        return message
    return _("Frame {number} is the first wrong one.").format(number=index + 1) + f" {message}"


def _wrong_frame(expected: Frame, actual: Frame, equality: Equality) -> str:
    if expected[0].shape != actual[0].shape:
        sizes = ["{1}×{0}".format(*frame[0].shape) for frame in (actual, expected)]
        message = _("Its width and height are {actual}, but they must be {expected}.")
        return message.format(actual=sizes[0], expected=sizes[1])
    if expected[0].dtype != actual[0].dtype:
        message = _("Its pixels have the dtype {actual}, but they must have {expected}.")
        return message.format(actual=actual[0].dtype, expected=expected[0].dtype)
    sentences = []
    if len(expected) != len(actual):
        message = _("The image is {actual}, but it must be {expected}.")
        sentences.append(message.format(actual=channels_of(actual), expected=channels_of(expected)))
    expected, actual = alike(expected, actual)
    y, x = wrong_pixel(expected, actual, equality) or (0, 0)
    message = _(
        "The first wrong pixel is at x={x}, y={y}: it is {actual}, but it must be {expected}."
    )
    wanted, got = (show(pixel_at(frame, y, x)) for frame in (expected, actual))
    sentences.append(message.format(x=x, y=y, actual=got, expected=wanted))
    if len(actual) >= 3 and not wrong_pixel(expected, [*actual[2::-1], *actual[3:]], equality):
        sentences.append(
            _("Red and blue are swapped: OpenCV's order is BGR, and that of most others is RGB.")
        )
    return " ".join(sentences)
