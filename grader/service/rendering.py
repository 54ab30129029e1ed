"""Fills the templates, in the reader's language. All that goes into them is escaped."""

import ast
import re
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from starlette.exceptions import HTTPException

from grader import i18n
from grader.course import statement
from grader.formats import text
from grader.i18n import _
from grader.text import visible

STATIC = Path(__file__).parent / "static"
_CALL_WIDTH = 48  # fits the results beside the statement on a laptop


@cache
def _markdown(source: str) -> Markup:
    parser = MarkdownIt("js-default")  # this preset escapes raw HTML
    tokens = parser.parse(source)
    for token in tokens:
        if style := token.attrs.pop("style", None):  # the page's policy refuses inline styles
            token.attrs["class"] = str(style).removeprefix("text-align:")
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def _prose(message: str) -> Markup:
    """A message may quote a student's text, so backticks are its only markup."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(visible(message)))))


def _laid_out(call: str) -> str:
    if len(call) <= _CALL_WIDTH:
        return call
    parsed = ast.parse(call, mode="eval").body
    assert isinstance(parsed, ast.Call)
    lines = [f"{call.partition('(')[0]}("]
    for argument in parsed.args:
        first, *rest = text.call_lines(f"{ast.get_source_segment(call, argument)},", _CALL_WIDTH)
        lines += [f"  {first}", *(f" {line}" for line in rest)]
    return "\n".join(lines).removesuffix(",") + "\n)"


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("grader.service"),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"_": _, "ngettext": i18n.ngettext, "statement": statement, "text": text}
_templates.filters |= {
    "localised": i18n.localised,
    "markdown": _markdown,
    "visible": visible,
    "laid_out": _laid_out,
    "prose": _prose,
}


def language_of(request: Request) -> str:
    """The address's, or else the first of the browser's that we have, or else the server's."""
    accepted = request.headers.get("accept-language", "").lower().split(",")
    wishes = [request.query_params.get("lang"), *(each.strip()[:2] for each in accepted)]
    return next((each for each in wishes if each in i18n.LANGUAGES), request.app.state.lang)


def _notices() -> dict[int, str]:
    return {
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
    lang = language_of(request)

    def here(**changes: object) -> str:
        """This page's address, with another query."""
        query = {**request.query_params, "lang": lang, **changes}
        return "?" + urlencode({name: value for name, value in query.items() if value})

    with i18n.language(lang):
        notices = _notices()
        html = _templates.get_template(template).render(
            lang=lang,
            here=here,
            root="../" * (request.scope["path"].count("/") - 1) or "./",  # right under any prefix
            nonce=request.state.nonce,
            has_editor=(STATIC / "editor.js").is_file(),
            notices=notices,
            notice=notices.get(refusal.status_code, refusal.detail) if refusal else "",
            **context,
        )
    status, headers = (refusal.status_code, refusal.headers) if refusal else (200, None)
    return HTMLResponse(html.encode(errors="replace"), status, headers)
