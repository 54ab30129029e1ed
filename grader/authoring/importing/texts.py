"""Reads a teacher's files as people really save them."""

import ast
import io
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from contextlib import suppress
from importlib.util import decode_source
from pathlib import Path

from grader.errors import UsageError
from grader.model.limits import MIB

MOST_BYTES = 10 * MIB  # with its line ends escaped, this much still fits in an exercise.yaml
_CODING_LINE = re.compile(r"\A((?:#.*\n)?#.*?coding[:=] *)(?!utf-?8)[-\w.]+")


def read_text(path: Path) -> str:
    """Without a byte order mark, and with Unix line ends, one of which ends the last line."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MOST_BYTES:
        raise UsageError(f"{path} is larger than {MOST_BYTES // MIB} MiB")
    text = io.StringIO(_decoded(path, content), newline=None).read()
    if path.suffix.lower() == ".py":  # a copy is UTF-8, whatever the original says of itself
        text = _CODING_LINE.sub(r"\1utf-8", text)
    return text.removesuffix("\n") + "\n" if text else ""


def _decoded(path: Path, content: bytes) -> str:
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or b"\0" in content[:2]:
        raise UsageError(f"{path} is in UTF-16, as PowerShell's > writes it: save it as UTF-8")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
    if path.suffix.lower() == ".py":  # it may name its encoding
        with suppress(SyntaxError, ValueError):
            return decode_source(content)
    cause = "the file is not UTF-8, but perhaps cp1251 or cp1252: save it as UTF-8"
    raise UsageError(f"{path}:{line}: {cause}")


def parsed(path: Path) -> ast.Module:
    """A Python file's syntax tree."""
    try:
        return ast.parse(read_text(path), path.name)
    except SyntaxError as error:
        raise UsageError(f"{path}:{error.lineno or 1}: {error.msg}") from None
