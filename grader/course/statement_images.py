"""The image files that a statement names, which are the only ones that students get."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from grader import i18n
from grader.course.statement import own_statement
from grader.model.homework import Assignment

IMAGE_TYPES = {
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}


def local_images(tokens: Sequence[Token]) -> Iterator[tuple[Token, str]]:
    """Each image that has a relative address, and the file name in that address."""
    for token in (child for each in tokens for child in each.children or ()):
        address = str(token.attrs.get("src", ""))
        if token.type == "image" and ":" not in address and not address.startswith("/"):
            yield token, Path(unquote(address)).as_posix()


def image_files(assignment: Assignment) -> dict[str, Path]:
    """The images in its folder that its statement names in any language, by those names."""
    names: set[str] = set()
    for code in i18n.LANGUAGES:
        with i18n.language(code):
            names |= _names(own_statement(assignment))
    folder = assignment.folder.resolve()
    paths = {name: (folder / name).resolve() for name in sorted(names)}
    return {
        name: path
        for name, path in paths.items()
        if path.suffix.lower() in IMAGE_TYPES and path.is_file() and path.is_relative_to(folder)
    }


@lru_cache(maxsize=1024)
def _names(source: str) -> frozenset[str]:
    paths = (Path(name) for _token, name in local_images(MarkdownIt("js-default").parse(source)))
    return frozenset(p.as_posix() for p in paths if not p.is_absolute() and ".." not in p.parts)
