"""The report in a real browser, on a phone and on paper."""

import pytest

from tests import sample_results as results
from tests.browser import chromium

PHONE, A4 = 360, 700  # pixels; for A4, between margins of 12 mm
CUT_OFF = "cells => cells.filter(c => c.getBoundingClientRect().right > innerWidth).length"
TEXT_SIZE = "svg => 12 * svg.getBoundingClientRect().width / svg.viewBox.baseVal.width"


@pytest.fixture(scope="module")
def page():
    with chromium() as page:
        yield page


def show(page, result, media, width):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    page.set_content(result.to_html())


@pytest.mark.parametrize(("media", "width"), [("screen", PHONE), ("print", A4)])
def test_no_cell_of_a_wide_table_is_cut_off(page, media, width):
    metrics = ["roc_auc", "accuracy", "balanced_accuracy", "f1", "mcc", "brier", "log_loss", "npv"]
    models = {f"{kind}_with_a_very_long_name_indeed" * 2: kind for kind in ("lda", "tree", "knn")}
    show(page, results.evaluate(models, metrics=metrics), media, width)
    assert page.locator("td:visible").count() > 3 * len(metrics)
    assert page.locator("td, dd, p").evaluate_all(CUT_OFF) == 0


def test_a_long_table_is_folded_on_a_screen_but_printed_whole(page):
    show(page, results.many_classes(), "screen", 1200)
    rows, switch = page.locator(".fold + .table tbody tr:visible"), page.get_by_text("Show 19 rows")
    assert rows.count() == 0
    page.emulate_media(media="print")
    assert (rows.count(), switch.is_visible()) == (19, False)
    page.emulate_media(media="screen")
    switch.click()
    assert rows.count() == 19


def test_a_large_confusion_matrix_stays_legible_on_a_phone_and_says_that_it_scrolls(page):
    show(page, results.many_classes(), "screen", PHONE)
    assert page.get_by_role("img", name="Confusion matrix").evaluate(TEXT_SIZE) >= 10
    assert page.get_by_text("Scroll sideways").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE
