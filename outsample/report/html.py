"""Blocks and charts as HTML that needs no script and no network."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files

from outsample.core.text import printable
from outsample.report.blocks import (
    Alert,
    Answer,
    Block,
    Heading,
    Paragraph,
    Remark,
    Table,
    Terms,
)
from outsample.report.chart import Chart
from outsample.report.html_table import html_table
from outsample.report.svg import svg

_LONG_TABLE = 12  # rows; a longer table starts folded in the report
# The browser may load nothing, so that no text from a table can make it send a request.
_CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


@dataclass(frozen=True)
class Charts:
    charts: Sequence[Chart]


@dataclass(frozen=True)
class Code:
    text: str


Part = Block | Charts | Code


def document(title: str, lead: Sequence[Part], sections: Mapping[str, Sequence[Part]]) -> str:
    body = [_tag("h1", title), *map(_part, lead)]
    for heading, parts in sections.items():
        body += [_tag("h2", heading), *map(_folded, parts)]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_POLICY}">'
        f'{_tag("title", title)}{_style()}</head>\n<body class="outsample page">\n'
        + "\n".join(body)
        + "\n</body></html>\n"
    )


def fragment(parts: Iterable[Part]) -> str:
    """HTML for a notebook. Its CSS classes stop MathJax from typesetting a name like "$x$"."""
    classes = "outsample tex2jax_ignore mathjax_ignore"
    return f'{_style()}<div class="{classes}">{"".join(map(_part, parts))}</div>'


def _style() -> str:
    return f"<style>{files(__package__).joinpath('style.css').read_text('utf-8')}</style>"


def _folded(part: Part) -> str:
    if isinstance(part, Table) and len(part.rows) > _LONG_TABLE:
        # Not <details>, which a style sheet cannot open for printing in every browser.
        switch = f'<label class="fold"><input type="checkbox"> Show {len(part.rows):,} rows</label>'
        return switch + _part(part)
    return _part(part)


def _part(part: Part) -> str:
    match part:
        case Heading(text):
            return _tag("h3", text)
        case Paragraph(text):
            return _tag("p", text)
        case Remark(text):
            return _tag("p", text, "remark")
        case Alert(level, title, text):
            return f'<div class="alert-{level}">{_tag("strong", title)} {_tag("span", text)}</div>'
        case Answer(sentences):
            return f'<div class="answer">{"".join(_tag("p", each) for each in sentences)}</div>'
        case Code(text):
            return f"<pre>{escape(text)}</pre>"
        case Terms(items):
            return (
                f"<dl>{''.join(_tag('dt', term) + _tag('dd', text) for term, text in items)}</dl>"
            )
        case Charts(charts):
            return f'<div class="charts">{"".join(map(_chart, charts))}</div>'
        case Table():
            return html_table(part)


def _chart(chart: Chart) -> str:
    """Shrunk to a phone's width, a wide chart could not be read. There it scrolls instead."""
    if not chart.wide:
        return svg(chart)
    cue = _tag("p", "Scroll sideways to see the whole chart →", "remark cue")
    return f'<div class="wide-chart">{cue}<div>{svg(chart)}</div></div>'


def _tag(name: str, text: str, css_class: str = "") -> str:
    attribute = f' class="{css_class}"' if css_class else ""
    return f"<{name}{attribute}>{escape(printable(text))}</{name}>"
