"""Words for a case's files: what they hold, in short, and what is wrong with one that is left."""

import difflib
import hashlib
import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, AnyStr

from grader.escaping import one_line, visible
from grader.feedback import Cause, Explanation
from grader.feedback.answers import subtle_difference
from grader.feedback.examples import line_diff
from grader.i18n import _, ngettext
from grader.judge.files import BOM, FileFault, WrongFile, tidy_texts, wrong_frame, wrong_pixel
from grader.model.case import Case
from grader.model.environment import WorkFile
from grader.model.file_contents import (
    Content,
    Frame,
    Image,
    alike,
    changes,
    files_at_start,
    given_content,
    stored_mode,
)
from grader.model.observation import Observation
from grader.model.values.comparing import Equality
from grader.model.values.printing import shortest, show
from grader.report import Example, ShownFile

_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # how text holds such a byte
_MOST_FILES = 12
_MOST_LINES, _MOST_CHARACTERS, _MOST_BYTES, _MOST_PIXELS = 20, 2000, 64, 64
_NAME_LENGTH = 100
_LONG_LINE = 200  # the diff may cut such a line before its fault
_EXCERPT = 40


def given_files(case: Case) -> tuple[ShownFile, ...]:
    """The case's own files. Those of the exercise are listed in its statement."""
    return _with_rest(map(_given, case.files[:_MOST_FILES]), len(case.files))


def left_files(case: Case) -> tuple[ShownFile, ...]:
    """What a right solution writes or removes."""
    left = [*(changes(case.expected.files) or {}).items()]
    shown = (
        ShownFile(_short_name(name), note=_("removed"))
        if content is None
        else _shown(name, content)
        for name, content in left[:_MOST_FILES]
    )
    return _with_rest(shown, len(left))


def files_id(case: Case) -> str | None:
    """Tells apart cases that differ only in their files, which may look alike in short."""
    if not case.files:
        return None
    digests = sorted((f.name, f.digest or hashlib.sha256(f.content).digest()) for f in case.files)
    return hashlib.sha256(ascii(digests).encode()).hexdigest()[:16]


def more_files(count: int) -> str:
    """Ends a list that is cut short."""
    message = ngettext("… and {count} more file", "… and {count} more files", count)
    return message.format(count=count)


def _with_rest(shown: Iterable[ShownFile], count: int) -> tuple[ShownFile, ...]:
    rest = [ShownFile("…", note=more_files(count - _MOST_FILES))] if count > _MOST_FILES else []
    return (*shown, *rest)


def _given(file: WorkFile) -> ShownFile:
    content = given_content(file)
    if content is None:
        return ShownFile(_short_name(file.name), note=_("too large to show"))
    # Code that reads an image sees how it is stored, though a comparison does not.
    mode = stored_mode(file.read(), content.format) if isinstance(content, Image) else ""
    return _shown(file.name, content, mode)


def _shown(name: str, content: Content, mode: str = "") -> ShownFile:
    if isinstance(content, Image):
        text, notes = "\n".join(map(show, _rows(content))), _image_notes(content, mode)
    elif isinstance(content, bytes):
        text, notes = _start_of(content), [_size(content)]
    else:
        whole = content.removeprefix(BOM).removesuffix("\n")
        start = "\n".join(whole[:_MOST_CHARACTERS].split("\n")[:_MOST_LINES])
        text = visible(_readable(start)) + ("" if start == whole else "\n…")
        remarks = {
            _("empty"): not content,
            _("only blank space"): content.isspace(),
            _("begins with a byte order mark"): content.startswith(BOM),
            _("not in UTF-8"): _NOT_UTF8.search(content),
        }
        notes = [remark for remark, holds in remarks.items() if holds]
    return ShownFile(_short_name(name), text, ", ".join(notes))


def _summary(content: Content) -> str:
    """What a file holds, on one line."""
    if isinstance(content, str):
        return show(content[:_MOST_CHARACTERS]) + "…" * (len(content) > _MOST_CHARACTERS)
    if isinstance(content, bytes):
        return f"({_size(content)}) {_start_of(content)}"
    rows = _rows(content)
    return f"({', '.join(_image_notes(content))}) {show(rows) if rows else ''}".rstrip()


def _size(data: bytes) -> str:
    return ngettext("{count} byte", "{count} bytes", len(data)).format(count=len(data))


def _start_of(data: bytes) -> str:
    return repr(data[:_MOST_BYTES]) + "…" * (len(data) > _MOST_BYTES)


def _image_notes(image: Image, mode: str = "") -> list[str]:
    frame, count = image.frames[0], len(image.frames)
    height, width = frame[0].shape
    notes = [one_line(image.format), f"{width}×{height}"]
    notes.append(_("mode {mode}").format(mode=mode) if mode else _channels_of(frame))
    if frame[0].dtype != "uint8":
        notes.append(frame[0].dtype)
    if count > 1:
        notes.append(ngettext("{count} frame", "{count} frames", count).format(count=count))
    return notes


def _rows(image: Image) -> list[list[Any]]:
    """The pixels of a tiny image. A larger one is only drawn."""
    frame = image.frames[0]
    height, width = frame[0].shape
    if len(image.frames) > 1 or height * width > _MOST_PIXELS:
        return []
    return [[_pixel_at(frame, y, x) for x in range(width)] for y in range(height)]


def _pixel_at(frame: Frame, y: int, x: int) -> Any:
    """A number for grey, and otherwise a tuple."""
    at = y * frame[0].shape[1] + x
    samples = tuple(shortest(plane.flat(at, at + 1)[0], plane.dtype) for plane in frame)
    return samples if len(samples) > 1 else samples[0]


def _channels_of(frame: Frame) -> str:
    """What its pixels need, whatever the file stores."""
    names = _("grey"), _("grey with transparency"), _("in colour"), _("in colour with transparency")
    return names[len(frame) - 1]


def _readable(text: str) -> str:
    """Text in which a byte that is not UTF-8 is written as in a literal."""
    return _NOT_UTF8.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", text)


def _short_name(name: str) -> str:
    """A file's name, which a solution may have chosen."""
    return one_line(name if len(name) <= _NAME_LENGTH else f"…{name[-_NAME_LENGTH:]}")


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
    sentences = [_headline(fault).format(name=_short_name(name))]
    if fault is FileFault.MISSING:
        sentences.append(_similar_name(case, observation, name))
    elif expected is not None and actual is not None and fault is not FileFault.NOT_CHANGED:
        sentences.append(_wrong_content(expected, actual, case.comparison.equality))
    absent, untouched = _("(no such file)"), _("(as it was at the start)")
    wanted = absent if fault in (FileFault.EXTRA, FileFault.NOT_REMOVED) else untouched
    got = absent if fault in (FileFault.MISSING, FileFault.REMOVED) else untouched
    example = replace(
        example,
        left_file=_short_name(name),
        expected=f"{_short_name(name)}: {wanted if expected is None else _summary(expected)}",
        actual=f"{_short_name(name)}: {got if actual is None else _summary(actual)}",
    )
    if isinstance(expected, str) and isinstance(actual, str):
        example = replace(example, diff=line_diff(*map(_readable, tidy_texts(expected, actual))))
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
        _short_name(name.rpartition("/")[2]).lower(): name
        for name, content in (changes(observation.files) or {}).items()
        if name not in known and content is not None
    }
    close = difflib.get_close_matches(missing.rpartition("/")[2].lower(), extra, 1)
    if not (meant := close or (list(extra) if len(extra) == 1 else [])):
        return ""
    return _("It writes `{name}`: check the name.").format(name=_short_name(extra[meant[0]]))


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
    if _NOT_UTF8.search(actual) and not _NOT_UTF8.search(expected):
        return _('It is not in UTF-8: write it with `encoding="utf-8"`.')
    if _NOT_UTF8.search(expected) and not (_NOT_UTF8.search(actual) or actual.isascii()):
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
        sentences.append(
            message.format(actual=_channels_of(actual), expected=_channels_of(expected))
        )
    expected, actual = alike(expected, actual)
    y, x = wrong_pixel(expected, actual, equality) or (0, 0)
    message = _(
        "The first wrong pixel is at x={x}, y={y}: it is {actual}, but it must be {expected}."
    )
    wanted, got = (show(_pixel_at(frame, y, x)) for frame in (expected, actual))
    sentences.append(message.format(x=x, y=y, actual=got, expected=wanted))
    if len(actual) >= 3 and not wrong_pixel(expected, [*actual[2::-1], *actual[3:]], equality):
        sentences.append(
            _("Red and blue are swapped: OpenCV's order is BGR, and that of most others is RGB.")
        )
    return " ".join(sentences)
