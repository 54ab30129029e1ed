"""What students get of some cells: a statement with its images, and a starter."""

import base64
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from grader.authoring.importing.notebooks.questions import Cell, Question, read_code
from grader.course.statement import IMAGE_TYPES

_HEADING = re.compile(r"\A(?:---+\n\s*)?#+ +(.+)\n*")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_HTML_IMAGE = re.compile(r"""<img\b[^>]*?\bsrc=["']([^"']+)[^>]*>""")
_IMAGE = re.compile(r"(!\[[^\]\n]*\]\()(attachment:[^)\n]+|[^)\s]+)")
_MAGIC_LINE = re.compile(r"\Apass\b\n?")


def statement(cells: list[Cell], folder: Path) -> tuple[str, dict[str, str | bytes]]:
    """The heading with which their text begins, if it does, and the files for the rest of it."""
    files: dict[str, str | bytes] = {}
    text = "\n\n".join(filter(None, (_with_images(cell, folder, files) for cell in texts(cells))))
    heading = _HEADING.match(text)
    if text := _HEADING.sub("", text):
        files["statement.md"] = text + "\n"
    return heading[1].strip("#* ") if heading else "", files


def labelled(question: Question) -> list[Cell]:
    """Its texts, for a place among others. Unless they have a heading, its name comes first."""
    own = texts(question.cells)
    if own and not _HEADING.match(own[0].shown):
        own[0] = replace(own[0], shown=f"**{question.name}**\n\n{own[0].shown}")
    return own


def texts(cells: list[Cell]) -> list[Cell]:
    """Those that show some Markdown."""
    return [cell for cell in cells if cell.kind == "markdown" and cell.shown.strip()]


def _with_images(cell: Cell, folder: Path, files: dict[str, str | bytes]) -> str:
    """A cell's Markdown, whose images are added to the files. A statement shows no HTML."""

    def moved(image: re.Match[str]) -> str:
        address = unquote(image[2])
        suffix = Path(address).suffix.lower()
        attached = (cell.stored.attachments or {}).get(address.removeprefix("attachment:"), {})
        if kinds := [(end, kind) for end, kind in IMAGE_TYPES.items() if kind in attached]:
            suffix, kind = kinds[0]
            text = "".join(attached[kind]).strip()
            content = text.encode() if text.startswith("<") else base64.b64decode(text)
        elif suffix in IMAGE_TYPES and (folder / address).is_file():
            content = (folder / address).read_bytes()
        else:
            return image[0]
        name = f"image_{len(files) + 1}{suffix}"
        files[name] = content
        return image[1] + name

    return _IMAGE.sub(moved, _HTML_IMAGE.sub(r"![](\1)", _COMMENT.sub("", cell.shown))).strip()


def starter(cells: list[Cell]) -> str:
    """Their code without magics. Of a test only the imports stay, since examples replace it."""
    parts = []
    for cell in (each for each in cells if each.kind == "code"):
        code = read_code(cell.shown, cell.number)
        pieces = dict.fromkeys(each.piece for each in code if each.module or not cell.is_test)
        comments = re.match(r"(?:\s*#.*\n?)*", "" if cell.is_test else cell.shown)
        texts = [_MAGIC_LINE.sub("", piece.text) for piece in pieces if not piece.written]
        parts.append("\n".join([comments[0].rstrip() if comments else "", *texts]).strip())
    return "\n\n\n".join(filter(None, parts)) + "\n"
