"""Fills the templates, in the reader's language. All that goes into them is escaped."""

import ast
import html
import platform
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, urlencode
from xml.etree.ElementTree import Element, tostring

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath import dollarmath_plugin
from starlette.exceptions import HTTPException

from grader import i18n
from grader.course import handout
from grader.course.handout import local_images, own_statement, public_files, starter
from grader.escaping import visible
from grader.feedback.examples import line_in
from grader.grading.trying import MOST_CHARACTERS
from grader.i18n import _
from grader.model.environment import MIB, NOTEBOOK_BYTES
from grader.model.exercise import Assignment, names_of, questions_of
from grader.render import text, view
from grader.render.guidance import with_changes
from grader.render.html import pictures_html, tables_html
from grader.report import figure, line_name
from grader.server.errors import GuestsOff, NoAttemptsLeft, ReadOnlyLink
from grader.server.web import site_of
from grader.submission.layout import CELL_MARKER, SourceFile, blocks_of, files_of

_PARTS = {"mfrac": 2, "mroot": 2, "msub": 2, "msup": 2, "msubsup": 3}
STATIC = Path(__file__).parent / "static"
_CALL_WIDTH = 48  # fits the results beside the statement on a laptop


def formula_html(latex: str, is_block: bool) -> str:
    """The formula as MathML, which needs no script or font, or as code if it is faulty."""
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


def _prose(message: str) -> Markup:
    """A message may quote a student's text, so backticks are its only markup."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(visible(message)))))


def _laid_out(call: str) -> str:
    """A long call gets a line for each argument. Other code stays as its author wrote it."""
    if len(call) <= _CALL_WIDTH or "\n" in call:
        return call
    try:
        parsed = ast.parse(call, mode="eval").body
    except SyntaxError:
        parsed = None
    if not (isinstance(parsed, ast.Call) and isinstance(parsed.func, ast.Name)) or parsed.keywords:
        return "\n".join(text.call_lines(call, _CALL_WIDTH))
    lines = [f"{call.partition('(')[0]}("]
    for argument in parsed.args:
        first, *rest = text.call_lines(f"{ast.get_source_segment(call, argument)},", _CALL_WIDTH)
        lines += [f"  {first}", *(f" {line}" for line in rest)]
    return "\n".join(lines).removesuffix(",") + "\n)"


def first_call(exercise: Assignment) -> str:
    """What the Run box starts with: a public example's code, or for a program its input."""
    examples = handout.examples(exercise)
    if not names_of(exercise):
        return next((each.stdin for each in examples if each.stdin), "")
    for example in examples:
        if len(example.call) <= MOST_CHARACTERS and not example.is_cut:
            return example.call
    return ""


def _editor_line(source: str, line: int, cell: int | None, path: str | None) -> int:
    """The line of the whole text, for one that is counted within a file and a notebook's cell."""
    file = next((each for each in files_of(source) if each.path == path), SourceFile("", source))
    marker = next((each for each in CELL_MARKER.finditer(file.text) if int(each[1]) == cell), None)
    above = file.text.count("\n", 0, marker.start()) + 1 if marker else 0
    return file.line - 1 + above + line


def _question_title(exercise: Assignment | None, question_id: str) -> Markup:
    """Only its id is left once the course no longer has it."""
    titles = {each.id: each.title for each in questions_of(exercise)} if exercise else {}
    return _prose(i18n.localised(titles[question_id]) if question_id in titles else question_id)


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("grader.server.web"),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"_": _, "ngettext": i18n.ngettext, "handout": handout, "view": view}
_templates.globals["python_version"] = platform.python_version()
_templates.globals |= {
    "first_call": first_call,
    "public_files": public_files,
    "starter_of": starter,
    "editor_line": _editor_line,
    "names_of": names_of,
    "question_title": _question_title,
    "blocks_of": blocks_of,
    "statement_html": statement_html,
    "with_changes": with_changes,
    "pictures_html": pictures_html,
    "tables_html": tables_html,
    "line_in": line_in,
    "line_name": line_name,
    "most_file_bytes": NOTEBOOK_BYTES,
    "MIB": MIB,
    "moment": lambda seconds: datetime.fromtimestamp(seconds, UTC),
    "seconds_until": lambda moment: (moment - datetime.now(UTC)).total_seconds(),
}
_templates.filters |= {
    "localised": i18n.localised,
    "visible": visible,
    "figure": figure,
    "laid_out": _laid_out,
    "prose": _prose,
}


def language_of(request: Request) -> str:
    """The language that the address asks for, or else the browser's, or else the server's."""
    accepted = request.headers.get("accept-language", "").lower().split(",")
    asked = getattr(request.state, "lang", None) or request.query_params.get("lang")  # or a launch
    wishes = [asked, *(each.strip()[:2] for each in accepted)]
    return next((each for each in wishes if each in i18n.LANGUAGES), site_of(request).lang)


def _notices() -> dict[int | type, str]:
    """What a page says for a kind of refusal, or else for its status."""
    return {
        GuestsOff: _("To have a solution checked, open this exercise from your course."),
        ReadOnlyLink: _("To have a solution checked, open this exercise from your course."),
        NoAttemptsLeft: _("You have no attempts left, so this solution was not saved or checked."),
        401: _(
            "This lesson link has expired or is not valid. Open the lesson again from your course."
        ),
        404: _("There is no such page."),
        413: _("The text is too long. Submit only your solution's code."),
        429: _("Too many submissions at once. Wait a minute, then try again."),
        500: _("The grader failed, through no fault of your solution. Please try again."),
        503: _("The grader cannot take your solution right now. Try again in a few seconds."),
    }


def page(
    request: Request, template: str, refusal: HTTPException | None = None, **context: object
) -> HTMLResponse:
    """Renders a template. A `refusal` sets the response's status and the notice on the page."""
    lang = language_of(request)

    def here(**changes: object) -> str:
        """This page's address, with another query. `unchanged` is news of one check only."""
        query = {**request.query_params, "lang": lang, "unchanged": None, **changes}
        return "?" + urlencode({name: value for name, value in query.items() if value})

    with i18n.language(lang):
        notices = _notices()
        notice = ""
        if refusal:
            general = notices.get(refusal.status_code, refusal.detail)
            notice = notices.get(type(refusal.__cause__), general)
        html = _templates.get_template(template).render(
            lang=lang,
            here=here,
            root="../" * (request.scope["path"].count("/") - 1) or "./",  # right under any prefix
            nonce=request.state.nonce,
            is_unchanged="unchanged" in request.query_params,
            in_course=request.state.in_any_frame or "lesson" in request.query_params,
            can_reload=request.method != "POST",
            notices=notices,
            notice=notice,
            **context,
        )
    status, headers = (refusal.status_code, refusal.headers) if refusal else (200, None)
    return HTMLResponse(html.encode(errors="replace"), status, headers)
