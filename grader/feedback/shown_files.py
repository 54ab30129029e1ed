"""Writes a case's files in short, so that a student can make them again."""

import hashlib
import re
from collections.abc import Iterable
from typing import Any

from grader.escaping import one_line, visible
from grader.i18n import _, ngettext
from grader.judge.files import BOM
from grader.model.case import Case
from grader.model.file_contents import Content, changes, given_content
from grader.model.images import Frame, Image, stored_mode
from grader.model.values.printing import shortest, show
from grader.model.workspace import WorkFile
from grader.report import ShownFile

NOT_UTF8 = re.compile("[\udc80-\udcff]")  # how text holds such a byte
_MOST_FILES = 12
_MOST_LINES, _MOST_CHARACTERS, _MOST_BYTES, _MOST_PIXELS = 20, 2000, 64, 64
_NAME_LENGTH = 100


def given_files(case: Case) -> tuple[ShownFile, ...]:
    """The case's own files. Those of the exercise are listed in its statement."""
    return _with_rest(map(_given, case.files[:_MOST_FILES]), len(case.files))


def left_files(case: Case) -> tuple[ShownFile, ...]:
    """What a right solution writes or removes."""
    left = [*(changes(case.expected.files) or {}).items()]
    shown = (
        ShownFile(short_name(name), note=_("removed")) if content is None else _shown(name, content)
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
        return ShownFile(short_name(file.name), note=_("too large to show"))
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
        text = visible(readable(start)) + ("" if start == whole else "\n…")
        remarks = {
            _("empty"): not content,
            _("only blank space"): content.isspace(),
            _("begins with a byte order mark"): content.startswith(BOM),
            _("not in UTF-8"): NOT_UTF8.search(content),
        }
        notes = [remark for remark, holds in remarks.items() if holds]
    return ShownFile(short_name(name), text, ", ".join(notes))


def summary(content: Content) -> str:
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
    notes.append(_("mode {mode}").format(mode=mode) if mode else channels_of(frame))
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
    return [[pixel_at(frame, y, x) for x in range(width)] for y in range(height)]


def pixel_at(frame: Frame, y: int, x: int) -> Any:
    """A number for grey, and otherwise a tuple."""
    at = y * frame[0].shape[1] + x
    samples = tuple(shortest(plane.flat(at, at + 1)[0], plane.dtype) for plane in frame)
    return samples if len(samples) > 1 else samples[0]


def channels_of(frame: Frame) -> str:
    """What its pixels need, whatever the file stores."""
    names = _("grey"), _("grey with transparency"), _("in colour"), _("in colour with transparency")
    return names[len(frame) - 1]


def readable(text: str) -> str:
    """Text in which a byte that is not UTF-8 is written as in a literal."""
    return NOT_UTF8.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", text)


def short_name(name: str) -> str:
    """A file's name, which a solution may have chosen."""
    return one_line(name if len(name) <= _NAME_LENGTH else f"…{name[-_NAME_LENGTH:]}")
