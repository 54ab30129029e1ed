"""Makes anyone's text safe to show."""

import re

# Controls, surrogates, non-characters, and the marks that reorder or break a line.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
    "\ud800-\udfff\ufffe\uffff]"
)
# No double quote, which would end a string in JSON.
_PLAIN_SIGNS = {"✓": "+", "✗": "x", "·": "-", "—": "-", "…": "...", **dict.fromkeys("“”«»", "'")}


def plain_signs(error: UnicodeError) -> tuple[str, int]:
    """An error handler for codecs: writes in ASCII the marks that a terminal cannot show."""
    assert isinstance(error, UnicodeEncodeError)
    return _PLAIN_SIGNS.get(error.object[error.start], "?"), error.start + 1


def visible(text: str) -> str:
    """Writes each character that a terminal or XML would act on as its escape."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """The same, with line ends and tabs as escapes too."""
    return visible(text).replace("\n", "\\n").replace("\t", "\\t")
