"""Turns a statement's LaTeX into MathML, which browsers draw without scripts or fonts of ours."""

import html
import re
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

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
