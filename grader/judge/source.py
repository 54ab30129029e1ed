"""A submitted file as text, or the reason why it is not."""

import io
import re
from importlib.util import decode_source

from grader.i18n import _
from grader.limits import SOURCE_BYTES
from grader.report import Problem

# A coding line can name these, which are not for files and take quadratic time.
_SLOW_CODING = re.compile(rb"(?i)(?:.*\n)?[ \t\f]*#.*coding[:=][ \t._-]*(?:idna|punycode)")


def read_source(source: str | bytes) -> str | Problem:
    """Decodes as CPython does: UTF-8 unless a coding line says otherwise, and any line ends."""
    if len(source) > SOURCE_BYTES:
        return too_large()
    try:
        if isinstance(source, str):
            text = io.StringIO(source.removeprefix("\ufeff"), newline=None).read()
            if len(text.encode()) > SOURCE_BYTES:
                return too_large()
        elif _SLOW_CODING.match(source):
            return _not_utf8(1)
        else:
            text = decode_source(source)
    except UnicodeDecodeError as error:
        return _not_utf8(error.object.count(b"\n", 0, error.start) + 1)
    except (SyntaxError, LookupError, UnicodeError):
        return _not_utf8(_first_undecodable_line(source))
    if "\0" in text:  # UTF-16 without a byte order mark, or not a text file at all
        return _not_utf8(_first_undecodable_line(text))
    return text


def _first_undecodable_line(source: str | bytes) -> int | None:
    text = source if isinstance(source, str) else source.decode(errors="surrogateescape")
    found = re.search("[\0\ud800-\udfff]", text)
    return text.count("\n", 0, found.start()) + 1 if found else None


def too_large() -> Problem:
    message = _("The file is larger than {size} KiB. Submit only your solution's code.")
    return Problem("too_large", message.format(size=SOURCE_BYTES // 1024))


def _not_utf8(line: int | None) -> Problem:
    return Problem("encoding", _("The file is not UTF-8 text. Save it as UTF-8."), line)


def source_line(source: str, number: int | None) -> str:
    lines = source.split("\n")
    return lines[number - 1].strip()[:200] if number and number <= len(lines) else ""
