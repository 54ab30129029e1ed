"""A report as HTML that needs no script and no other file."""

from collections.abc import Iterable
from html import escape
from typing import Protocol

from grader.escaping import visible
from grader.i18n import _, current_language
from grader.render import view
from grader.report import Example, Picture, Problem, Report, Table, quoted_line

_PICTURE_SIDE = 256
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
# Every rule is scoped, and every colour suits a light and a dark theme, for a notebook's sake.
_CSS = """
.grader-report{font:1rem/1.5 system-ui,sans-serif;max-width:72rem;overflow-wrap:anywhere}
.grader-report h1{font-size:1.3em}
.grader-report h2,.grader-report h3{font-size:1.1em;margin:1em 0 .3em}
.grader-report p{white-space:pre-wrap;margin:.4em 0}
.grader-report pre{white-space:pre-wrap;margin:0;padding:.3em .6em;background:#8882;
max-height:16em;overflow:auto}
.grader-report section{border-left:4px solid #e5484d;padding-left:.8em;margin:1em 0}
.grader-report section.aside{border-color:#b8860b}
.grader-report dt{float:none;width:auto;font-weight:600;margin-top:.4em}
.grader-report dd{float:none;width:auto;margin:0}
.grader-report table{border-collapse:collapse;margin:1em 0}
.grader-report td{text-align:left;vertical-align:top;padding:.2em .8em .2em 0}
.grader-report td:not(:nth-child(2)){white-space:nowrap}
.grader-report .right{color:#2c974b}
.grader-report .wrong{color:#e5484d}
.grader-report .pictures{display:flex;flex-wrap:wrap;gap:.8em;margin:.8em 0}
.grader-report figure{margin:0;max-width:min(258px,47%)}
.grader-report img{image-rendering:pixelated;max-width:100%;height:auto;outline:1px solid #888}
.grader-report .tables{display:flex;flex-wrap:wrap;gap:.8em 2em;margin:.8em 0}
.grader-report .frame{position:relative;max-width:100%;overflow-x:auto}
.grader-report .frame table{margin:0}
.grader-report caption{caption-side:top;text-align:left;font-weight:600;white-space:nowrap}
.grader-report .frame :is(td,th){padding:.1em .5em;border:1px solid #8886;text-align:right;
white-space:pre}
.grader-report mark{background:#e5484d55;color:inherit;font-weight:700;outline:2px solid #e5484d;
scroll-initial-target:nearest;scroll-margin:1em}
.grader-report .unseen{position:absolute;clip-path:inset(50%)}
"""


def render(report: Report, hint: str | None = None) -> str:
    """A whole file, in the current language. `hint` is a hint's message."""
    return (
        f'<!doctype html>\n<html lang="{current_language()}"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"{_tag('title', f'{report.exercise}: {view.score_of(report)}')}</head>\n"
        f"<body><main>{fragment(report, hint)}</main></body></html>\n"
    )


def fragment(report: Report, hint: str | None = None, notes: Iterable[str] = ()) -> str:
    """The report with its styles, for a place in another document. `notes` come last."""
    blocks = [_tag("h1", f"{report.exercise}: {view.score_line(report)}")]
    if hint:
        blocks.append(_section("h2", _("Where to look"), _tag("p", hint), "aside"))
    for part in view.parts(report):
        blocks += _part(part)
    blocks += [_tag("p", note) for note in (*view.remarks(report), *notes)]
    body = "\n".join(blocks)
    return (
        f'<style>{_CSS}</style><div class="grader-report" lang="{current_language()}">{body}</div>'
    )


class _Pictured(Protocol):
    @property
    def pictures(self) -> tuple[Picture, ...]: ...


def pictures_html(example: _Pictured) -> str:
    """Its pictures, or "". The class `pictures` should ask for pixelated images."""
    figures = "".join(map(_figure, example.pictures))
    return f'<div class="pictures">{figures}</div>' if figures else ""


def _figure(picture: Picture) -> str:
    caption = view.caption(picture.role, picture.name)
    zoom = max(_PICTURE_SIDE // max(picture.width, picture.height), 1)
    return (
        f'<figure><img src="data:image/png;base64,{escape(picture.png)}" '
        f'width="{picture.width * zoom}" height="{picture.height * zoom}" '
        f'alt="{escape(visible(caption))}">{_tag("figcaption", caption)}</figure>'
    )


def tables_html(example: Example) -> str:
    """Its tables, or "". A wide one should scroll within its element of the class `frame`."""
    frames = "".join(map(_value_table, example.tables))
    return f'<div class="tables">{frames}</div>' if frames else ""


def _value_table(table: Table) -> str:
    def cell(text: str, y: int, x: int) -> str:
        content = escape(visible(text))
        if (y, x) == table.marked:
            content = f"<mark>{content}</mark>" + _tag("span", f" ({_('differs')})", "unseen")
        return f"<td>{content}</td>" if x else f'<th scope="row">{content}</th>'

    caption = view.caption(table.role, table.name)
    header = "".join(
        f'<th scope="col">{escape(visible(text))}</th>' if text else "<td></td>"
        for text in table.header
    )
    rows = "".join(
        f"<tr>{''.join(cell(text, y, x) for x, text in enumerate(row))}</tr>"
        for y, row in enumerate(table.rows)
    )
    return (
        f'<div class="frame" role="group" tabindex="0" aria-label="{escape(visible(caption))}">'
        f"<table>{_tag('caption', caption)}<thead><tr>{header}</tr></thead>"
        f"<tbody>{rows}</tbody></table></div>"
    )


def _part(part: view.Part) -> list[str]:
    report, level = part.report, "h3" if part.task else "h2"
    blocks = [_tag("h2", f"{part.name} ({part.score})")] if part.task else []
    if report.problem:
        blocks.append(_section(level, part.problem_heading, _problem(report.problem)))
    for heading, lead, checks in part.failures:
        body = _tag("p", ", ".join(check.id for check in checks)) if len(checks) > 1 else ""
        body += _tag("p", lead.message or "") + (_example(lead.example) if lead.example else "")
        blocks.append(_section(level, heading, body))
    for heading, example in view.hidden_cases(*report.checks):
        blocks.append(_section(level, heading, _example(example), "aside"))
    return [*blocks, _table(report)]


def _problem(problem: Problem) -> str:
    if not problem.line:
        return _tag("p", problem.message)
    place = quoted_line(problem.line, problem.cell, problem.file, problem.code)
    return _tag("pre", place) + _tag("p", problem.message)


def _example(example: Example) -> str:
    items = (
        f"{_tag('dt', f'{row.label} {row.legend}'.strip())}<dd>{_tag('pre', row.text)}</dd>"
        for row in view.example_rows(example)
    )
    return f"{pictures_html(example)}{tables_html(example)}<dl>{''.join(items)}</dl>"


def _table(report: Report) -> str:
    rows = []
    for check in report.checks:
        colour = {"passed": "right", "not_run": ""}.get(check.verdict, "wrong")
        verdict = _tag(
            "td", f"{view.mark(check.verdict)} {view.verdict_name(check.verdict)}", colour
        )
        points = _tag("td", view.score_of(check))
        credit = view.partial_credit(check)
        title = _tag("td", f"{check.title} ({credit})" if credit else check.title)
        rows.append(f"<tr>{verdict}{title}{points}</tr>")
    return f"<table>{''.join(rows)}</table>"


def _section(level: str, heading: str, body: str, kind: str = "fault") -> str:
    return f'<section class="{kind}">{_tag(level, heading)}{body}</section>'


def _tag(name: str, content: str, kind: str = "") -> str:
    """The one way by which text gets into an element."""
    opening = f'{name} class="{kind}"' if kind else name
    first = "\n" if name == "pre" else ""  # a browser drops one, which must not be the text's own
    return f"<{opening}>{first}{escape(visible(content))}</{name}>"
