from html import unescape

import pytest
from markdown_it import MarkdownIt

from outsample.report.blocks import Heading, Paragraph, Table, Terms
from outsample.report.markdown import markdown
from tests.sample_results import HOSTILE

MARKUP = ["**a**", "_a_", "`a`", "![a](b)", "# a", "1. a", "- a", "a\\", "&amp;", "~~a~~", "---"]


@pytest.mark.parametrize("label", [*HOSTILE, *MARKUP])
def test_a_label_stays_text(label):
    def tokens(text):
        blocks = [Heading(text), Paragraph(text), Table([text], [[text]]), Terms([(text, text)])]
        parsed = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown(blocks))
        return [(t.type, t.content) for each in parsed for t in each.children or [each]]

    assert tokens(label) == [(kind, text.replace("plain", label)) for kind, text in tokens("plain")]


def test_ordinary_text_is_left_readable():
    text = 'roc_auc 0.846 (0.801 to 0.883), "yes": it is best. Or not.'
    assert markdown([Paragraph(text)]) == text + "\n"
    assert unescape(markdown([Paragraph("a\nb")])) == "a\\nb\n"
