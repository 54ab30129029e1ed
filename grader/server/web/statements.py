"""A statement's Markdown as HTML, with its LaTeX as MathML, which needs no script or font."""

import html
import re
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import quote
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.course.statement import local_images, own_statement
from grader.model.homework import Assignment

_PARTS = {"mfrac": 2, "mroot": 2, "msub": 2, "msup": 2, "msubsup": 3}


def formula_html(latex: str, is_block: bool) -> str:
    """The formula as MathML, or as code if it is faulty."""
    try:
        # The library's own text output leaves the < of \text{<b>} unescaped.
        math = convert_to_element(latex, display="block" if is_block else "inline")
    except Exception:  # its errors have no common base
        math = None
    if math is None or _has_open_brace(latex) or any(map(_is_faulty, math.iter())):
        return f"<code>{html.escape(latex)}</code>"
    for element in list(math.iter()):
        _group_base(element)
        element.text = element.text and html.unescape(element.text)
        for name in ("href", "style"):  # no outside links, and the policy refuses inline styles
            element.attrib.pop(name, None)
    return tostring(math, encoding="unicode")


def _is_faulty(element: Element) -> bool:
    """The library lets an unknown command or a missing argument through."""
    text = element.text or ""
    is_unknown = element.tag == "mi" and text.startswith("\\") and text[1:].isalpha()
    return is_unknown or len(element) < _PARTS.get(element.tag, 0)


def _has_open_brace(latex: str) -> bool:
    unescaped = re.sub(r"\\.", "", latex)
    return unescaped.count("{") != unescaped.count("}")


def _group_base(element: Element) -> None:
    """The library gives a matrix and its brackets as three bases of one power. MathML takes one."""
    extra = len(element) - _PARTS.get(element.tag, len(element))
    if extra > 0:
        base = Element("mrow")
        base.extend(element[: extra + 1])
        element[: extra + 1] = [base]


def _formula(_renderer: object, tokens: Sequence[Token], index: int, *_rest: object) -> str:
    token = tokens[index]
    return formula_html(token.content.strip(), is_block=token.type != "math_inline")


def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default")  # this preset escapes raw HTML
    # Spaces and digits next to a dollar sign tell a price from a formula.
    dollarmath_plugin(
        parser, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True
    )
    for kind in ("math_inline", "math_inline_double", "math_block"):
        parser.add_render_rule(kind, _formula)
    return parser


@lru_cache(maxsize=1024)
def _html(source: str, exercise_id: str) -> Markup:
    parser = _parser()
    tokens = parser.parse(source)
    for token in tokens:
        if style := token.attrs.pop("style", None):  # the page's policy refuses inline styles
            token.attrs["class"] = str(style).removeprefix("text-align:")
    for token, name in local_images(tokens):
        token.attrs["src"] = f"{quote(exercise_id)}/images/{quote(name)}"
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def statement_html(assignment: Assignment) -> Markup:
    """Its own statement in the current language, for a page under /exercises/."""
    return _html(own_statement(assignment), assignment.id)
