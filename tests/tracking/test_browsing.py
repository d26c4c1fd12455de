"""MLflow's real UI in a real browser: from its home page, and from the link of a run."""

import re
import shutil
from dataclasses import replace
from functools import cache

import pytest
from playwright.sync_api import expect

from outsample.results.verdict import Verdict
from outsample.system.ports import HOST, free_port
from tests import servers
from tests.browser import chromium
from tests.commands import Command, wait_for
from tests.sample_results import HOSTILE, evaluate

MODEL = " ".join(HOSTILE) + " :smile: www.example.org"


@cache
def three_runs():
    """The score falls and recovers, and the second run fails its gate."""
    options = {"metrics": ["roc_auc", "accuracy"]}
    second = evaluate(["baseline", "tree"], seed=1, **options)
    return [
        evaluate(["baseline", "logistic"], **options),
        replace(second, gate=Verdict("failed", "too low.", "tree", "kfold")),
        evaluate({"baseline": "baseline", MODEL: "tree", "lda": "lda"}, seed=2, **options),
    ]


def score(result, model):
    rows = result.estimates.query("headline and metric == 'roc_auc' and model == @model")
    return rows["value"].item()


@pytest.fixture(scope="module")
def local(tmp_path_factory, empty_store):
    """The address of `outsample ui`, the stored runs, and the link that the command printed."""
    folder, port = tmp_path_factory.mktemp("project"), free_port()
    (folder / "mlruns").mkdir()
    store = shutil.copy(empty_store, folder / "mlruns")
    stored = [result.log("churn", store) for result in three_runs()]
    address, command = f"http://{HOST}:{port}", [*Command(folder).program, "ui", "--port", port]

    def printed_link():
        return re.search(r"The runs of churn:\n  (\S+)\n", next(folder.glob("*.log")).read_text())

    with servers.running(command, folder, printed_link):
        wait_for(lambda: servers.answers(f"{address}/health"))
        yield address, stored, printed_link()[1]


@pytest.fixture(scope="module")
def served(tracking_server):
    return tracking_server, [result.log("churn", tracking_server) for result in three_runs()], None


@pytest.fixture(scope="module")
def page():
    with chromium() as page:
        yield page


def run_links(page, count):
    links = page.locator("[role=row] a[href*='/runs/']")
    expect(links).to_have_count(count)
    return sorted(links.all(), key=lambda link: link.bounding_box()["y"])


def names(page, count):
    return [link.inner_text() for link in run_links(page, count)]


def follow(page, name):
    """MLflow opens a description's links in a new tab. Staying in this one saves a page load."""
    link = page.get_by_role("link", name=name, exact=True)
    link.evaluate("link => link.removeAttribute('target')")
    link.click()


@pytest.mark.parametrize("where", ["local", "served"])
def test_scores_are_found_from_the_home_page_and_survive_reload_and_back(page, where, request):
    address, (first, second, third), _ = request.getfixturevalue(where)
    expected = [
        f"{score(third, 'lda'):.3f} lda (roc_auc)",
        f"✗ {score(second, 'tree'):.3f} tree (roc_auc): Gate failed",
        f"{score(first, 'logistic'):.3f} logistic (roc_auc)",
    ]
    page.goto(address)
    page.get_by_role("link", name="churn").click()
    expect(page.get_by_role("link", name="Latest report")).to_be_visible()
    expect(page.get_by_text(f"{expected[0]} in the latest run")).to_be_visible()

    page.get_by_role("link", name="Evaluation runs").click()
    chart = page.get_by_label("Evaluation metric timeline across 3 runs")  # so through no child
    expect(chart).to_be_visible()

    page.get_by_text("Model training").click()
    assert names(page, 3) == expected
    page.reload()
    assert names(page, 3) == expected
    run_links(page, 3)[1].click()
    expect(page.get_by_text("Gate failed: too low.")).to_be_attached()
    page.go_back()
    assert names(page, 3) == expected

    follow(page, "Latest report")
    report = page.frame_locator("iframe")
    expect(report.locator(".answer")).to_contain_text(f"roc_auc {score(third, 'lda'):.3f}")


def test_the_link_that_ui_prints_shows_the_history_and_its_trend(page, local):
    _, stored, link = local
    scores = [score(result, result.best) for result in reversed(stored)]
    page.goto("about:blank")
    page.goto(link)
    for row, value in enumerate(scores):
        cell = page.locator(f"[role=row][row-index='{row}'] [col-id='metrics.`roc_auc`']")
        expect(cell).to_be_in_viewport(ratio=1)
        assert float(cell.inner_text()) == pytest.approx(value)
    follow(page, "Trend")
    trend = page.locator(".js-plotly-plot").first
    expect(trend.locator(".scatterlayer .point").first).to_be_attached()
    points = trend.evaluate("plot => plot.data.flatMap(trace => trace.y)")
    assert sorted(set(points)) == pytest.approx(sorted(scores))


def test_a_runs_link_leads_to_its_models_their_splits_and_the_leaderboard(page, local):
    address, (*_, result), _ = local
    page.goto("about:blank")
    page.goto(result.link.replace("http://127.0.0.1:5000", address))
    expected = [f"{score(result, m):.3f} {m} / kfold" for m in ("lda", MODEL, "baseline")]
    assert names(page, 3) == expected
    headline = page.locator("[role=row][row-index='0'] [col-id='metrics.`roc_auc`']")
    expect(headline).to_be_in_viewport(ratio=1)
    assert float(headline.inner_text()) == pytest.approx(score(result, "lda"))

    run_links(page, 3)[0].click()
    report = page.get_by_role("link", name="Open the report")
    expect(report).to_have_attribute("href", re.compile(f"{result.run_id}/artifacts/report.html"))
    page.get_by_role("tab", name="Model metrics").click()
    cards = page.get_by_test_id("experiment-view-compare-runs-card")
    chart = cards.filter(has_text="split/roc_auc")
    chart.scroll_into_view_if_needed()
    expect(chart.locator(".scatterlayer .point")).to_have_count(15)

    page.get_by_role("tab", name="Overview").click()
    follow(page, "Leaderboard")
    assert re.search(r"\nlda +0\.\d{3} \(.*\)  +0\.\d{3}", page.locator("pre").first.inner_text())
    sentence = page.get_by_text(MODEL).first
    assert sentence.evaluate("p => [...p.children].map(child => child.tagName)") == ["STRONG"]
    follow(page, "Its models")
    assert names(page, 3) == expected
