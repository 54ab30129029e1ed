"""What a file holds, in the form in which it is compared: text, an image, or else bytes."""

import re
from collections.abc import Iterator
from typing import Any

from grader.model.case import Case
from grader.model.images import Image, TooManyPixels, image_format, read_image
from grader.model.limits import MIB
from grader.model.values.arrays import Array
from grader.model.workspace import WorkFile

Content = str | Image | bytes

MOST_PIXELS = 2**26
_LARGEST_GIVEN = 32 * MIB
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_TEXT_SUFFIXES = (".txt", ".csv", ".tsv")  # these are text in an older encoding too


def content_of(name: str, data: bytes, most_pixels: int = MOST_PIXELS) -> Content:
    """Raises `TooManyPixels`. Text keeps each byte that is not UTF-8 as a lone surrogate."""
    if format := image_format(name, data):
        return read_image(data, format, most_pixels) or data
    if _CONTROL_BYTE.search(data) or name.lower().endswith(".bin"):
        return data
    try:
        errors = "surrogateescape" if name.lower().endswith(_TEXT_SUFFIXES) else "strict"
        return data.decode("utf-8", errors)
    except UnicodeDecodeError:
        return data


def given_content(file: WorkFile) -> Content | None:
    """What one of the course's own files holds, or None if it is too large to look into."""
    if file.original and file.original.stat().st_size > _LARGEST_GIVEN:
        return None
    try:
        return content_of(file.name, file.read())
    except TooManyPixels:
        return None


def files_at_start(case: Case) -> dict[str, WorkFile]:
    """What the folder holds when a case starts."""
    return {file.name: file for file in (*case.common_files, *case.files)}


def changes(described: Any) -> dict[str, Content | None] | None:
    """Each file that a child says it wrote, or None for one that it removed.

    The whole is None if that was too much to send, or is not in the form of `child/folder.py`.
    """
    if described is None:
        return {}
    if type(described) is not dict or not all(type(name) is str for name in described):
        return None
    found: dict[str, Content | None] = {}
    for name, content in described.items():
        match content:
            case None | str() | bytes():
                found[name] = content
            case str(format), [_, *_] as frames if all(map(_is_frame, frames)):
                found[name] = Image(format[:20], list(frames))
            case _:
                return None
    return found


def _is_frame(planes: Any) -> bool:
    if type(planes) is not list or not 1 <= len(planes) <= 4:
        return False
    if not all(type(each) is Array and len(each.shape) == 2 and each.size for each in planes):
        return False
    forms = {(each.library, each.dtype, each.shape) for each in planes}
    return len(forms) == 1 and planes[0].library == "numpy" and planes[0].kind in (int, float)


def unread_images(case: Case, described: Any) -> Iterator[str]:
    """The images that the reference made, and that only a comparison of bytes is left for."""
    for name, content in (changes(described) or {}).items():
        is_unread = isinstance(content, bytes) and image_format(name, content)
        if is_unread and all(content != file.read() for file in files_at_start(case).values()):
            yield name
