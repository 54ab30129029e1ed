"""A statement's Markdown as HTML."""

from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.course.statement import own_statement
from grader.course.statement_images import local_images
from grader.model.homework import Assignment
from grader.service.formulas import formula_html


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
