"""Points to the Python that grades, for errors that a newer one might not raise."""

import re
import sys

from grader.i18n import _

_NEWER_SYNTAX = re.compile(
    r"""^\s*type\s+\w+\s*[=\[]  # 3.12: aliases
    | \b(def|class)\s+\w+\s*\[  # 3.12: type parameters
    | (?i:\br?fr?)(?P<quote>["']).*\{[^}]*((?P=quote)|\\|$)  # 3.12: any code in an f-string
    | (?<![\w\\"'])(?i:r?tr?)["']  # 3.14: template strings
    | ^\s*except\b[^(:]*,  # 3.14: several exceptions without brackets
    """,
    re.VERBOSE,
)
_F_STRING_LIMIT = re.compile(r"f-string(: (expecting '}'|unmatched|unterminated)| expression part)")
_NEWER_LIBRARY = re.compile(
    r"ImportError: cannot import name"
    r"|AttributeError: (module|type object) "
    r"|AttributeError: '(int|Fraction)' object has no attribute 'is_integer'"
    r"|TypeError: unsupported format string passed to Fraction"
    r"|TypeError: .*(no|unexpected|invalid) keyword argument"
)


def version_note(error: str, line: str = "") -> str:
    """Names the Python if the error, raised on this line of code, may be due to its age."""
    in_syntax = error.startswith("SyntaxError") and (
        _F_STRING_LIMIT.search(error) or _NEWER_SYNTAX.search(line[:200])
    )
    if not (in_syntax or _NEWER_LIBRARY.match(error)):
        return ""
    return _(
        "Your code is graded with Python {version}. If it runs on your computer, it may"
        " use something from a newer version."
    ).format(version=sys.version.split()[0])
