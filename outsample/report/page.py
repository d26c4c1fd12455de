"""The HTML report."""

from html import escape
from typing import TYPE_CHECKING

from outsample.report.leaderboard import leaderboard_blocks
from outsample.report.terminal import plain_text

if TYPE_CHECKING:
    from outsample.result import Result


def report_page(result: "Result") -> str:
    text = escape(plain_text(leaderboard_blocks(result)))
    return f'<!doctype html><meta charset="utf-8"><pre>{text}</pre>'
