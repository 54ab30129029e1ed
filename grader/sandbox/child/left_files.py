"""Describes the files that a case has left. Images become pixels here, and never in the grader."""

from grader.model.file_contents import MOST_PIXELS, content_of
from grader.model.images import Image, TooManyPixels
from grader.model.values.encoding import TOO_LARGE, Foreign


def described(files: dict[str, bytes | None], room: int = MOST_PIXELS) -> object:
    """A value for `encode`, which `file_contents.changes` reads. None stands for a removed file.

    A pixel takes at least a byte, so no more are unpacked than a reply of `room` bytes could hold.
    """
    found: dict[str, object] = {}
    for name, data in sorted(files.items()):
        try:
            content = None if data is None else content_of(name, data, room)
        except TooManyPixels:
            return Foreign(TOO_LARGE)
        if isinstance(content, Image):
            room -= content.cost
        found[name] = tuple(content) if isinstance(content, Image) else content
    return found
