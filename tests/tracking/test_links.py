"""The printed link, followed in a real browser to the real MLflow UI."""

import re
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from outsample.tracking import links
from tests import servers
from tests.commands import PATIENCE
from tests.projects import table
from tests.sample_results import HOSTILE, evaluate

MODEL = " ".join(HOSTILE) + " :smile: www.example.org"


@pytest.fixture
def page():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        no_network = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=program, args=[no_network])
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(PATIENCE * 1000)
        yield page
        browser.close()


def test_the_link_leads_to_the_children_a_chart_and_the_report(page, outsample, store, tmp_path):
    evaluate("knn").log("run", store.location.file)  # an earlier run, which must stay out of view
    table(signal=2, rows=150).to_csv(tmp_path / "table.csv", index=False)
    config = {
        "data": {"path": "table.csv", "target": "y"},
        "models": {"baseline": "baseline", MODEL: "tree", "lda": "lda"},
        "methods": ["apparent", {"kind": "kfold", "repeats": 2}],
    }
    done = outsample("run", outsample.write("run.yaml", config))
    assert done.returncode == 0, done.stderr
    link = re.search(r"http://127\.0\.0\.1:5000(\S+)", done.stdout)[1]
    figure = re.search(r"lda is best, with roc_auc (\d\.\d+)", done.stdout)[1]

    with servers.mlflow_ui(tmp_path) as address:
        page.goto(address + link)
        names = page.locator("[role=row] a[href*='/runs/']")
        expect(names).to_have_count(6)
        from_the_top = sorted(names.all(), key=lambda name: name.bounding_box()["y"])
        assert [name.inner_text() for name in from_the_top] == [
            f"{model} / {method}"
            for method in ("kfold", "apparent")
            for model in ("lda", MODEL, "baseline")
        ]
        expect(page.get_by_text("Model registry")).to_be_visible()  # not so in the GenAI view
        headline = page.locator("[role=row][row-index='0'] [col-id='metrics.`roc_auc`']")
        expect(headline).to_be_in_viewport(ratio=1)
        assert f"{float(headline.inner_text()):.3f}" == figure

        from_the_top[0].click()
        page.get_by_role("tab", name="Model metrics").click()
        chart = page.get_by_test_id("experiment-view-compare-runs-card").filter(
            has_text="split/roc_auc"
        )
        chart.scroll_into_view_if_needed()
        expect(chart.locator(".scatterlayer .point")).to_have_count(20)

        page.get_by_role("tab", name="Overview").click()
        page.get_by_test_id("key-value-Parent run").get_by_role("link").click()
        expect(page.get_by_text(f"lda is best, with roc_auc {figure}")).to_be_visible()
        page.get_by_text("Show more").click()
        label = page.get_by_role("cell", name=MODEL, exact=True).first
        assert label.evaluate("cell => cell.children.length") == 0

        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("report.html").click()
        report = page.frame_locator("iframe")
        expect(report.locator(".answer")).to_contain_text(f"lda is best, with roc_auc {figure}")
        expect(report.get_by_role("img", name="Confusion matrix of lda")).to_be_visible()


def test_only_our_oldest_views_are_dropped(store, monkeypatch):
    monkeypatch.setattr(links, "_VIEWS_KEPT", 2)
    experiment = store.experiment_id("run", create=True)
    store.client.set_experiment_tag(experiment, "mlflow.sharedViewState.mine", "{}")
    ids = [evaluate("lda").log("run", store.location.file).run_id for _ in range(3)]
    views = [key for key in store.client.get_experiment(experiment).tags if "ViewState" in key]
    assert {re.split("[.-]", key)[-1] for key in views} == {"mine", *ids[1:]}


def test_a_tracking_server_is_linked_at_its_own_address():
    result = replace(evaluate("lda"), tracking_uri="https://team.example/mlflow/", run_id="abc")
    assert links.run_link(result, "7").startswith("https://team.example/mlflow/#/experiments/7/")
