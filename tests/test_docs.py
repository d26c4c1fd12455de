"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from outsample.config.files import read_config
from outsample.metrics.catalog import METRICS
from outsample.models.kinds import KINDS
from outsample.splits.methods import METHODS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(language, pages=PAGES):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [code for page in pages for code in pattern.findall(page.read_text())]


def test_python_examples_that_bring_their_data_run(tmp_path, store):
    programs = [code for code in examples("python") if "sklearn.datasets" in code]
    assert len(programs) >= 3
    for program in programs:
        done = subprocess.run(
            [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        assert "95% interval" in done.stdout


def follow(page, folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = {}
    exec(examples("python", [ROOT / "docs" / f"howto-{page}.md"])[0], names)
    result = names["result"]
    first = result.comparisons[result.comparisons["metric"] == next(iter(result.about.metrics))]
    return result, {frozenset([p.model, p.other]): (p.model, p.verdict) for p in first.itertuples()}


def test_the_churn_campaign_shows_what_its_page_says(tmp_path, monkeypatch):
    result, pairs = follow("churn", tmp_path, monkeypatch)
    assert pairs[frozenset(["campaign", "plain"])] == ("campaign", "better")
    assert pairs[frozenset(["campaign", "lean"])][1] == "undecided"
    assert '"contract" is yearly' in str(result) and result.model.threshold < 0.3


def test_the_demand_backtest_shows_what_its_page_says(tmp_path, monkeypatch):
    result, pairs = follow("demand", tmp_path, monkeypatch)
    assert pairs[frozenset(["ridge", "ridge_on_logs"])] == ("ridge_on_logs", "better")
    words = " ".join(str(result).split())
    assert "12 of 12 periods" in words and '"shop" is city' in words and "ore rows" in words


def test_the_clinical_validation_shows_what_its_page_says(tmp_path, monkeypatch):
    result, pairs = follow("clinical", tmp_path, monkeypatch)
    assert pairs[frozenset(["new", "published"])] == ("new", "better")
    marker = result.coefficients.set_index("term").loc["marker"]
    assert marker["low"] < 0.8 < marker["high"]
    page = (tmp_path / "validation.html").read_text(encoding="utf-8")
    assert "Decision curve" in page and "Calibration for" in page


@pytest.mark.parametrize("text", examples("yaml"), ids=lambda text: text.partition(":")[0])
def test_config_examples_are_valid(tmp_path, text):
    whole = text if "\ndata:" in f"\n{text}" else f"{text}data: {{path: a.csv, target: y}}\n"
    (tmp_path / "example.yaml").write_text(whole)
    config = read_config(tmp_path / "example.yaml")
    assert set(re.findall(r"^(\w+):", text, re.MULTILINE)) <= config.model_fields_set


def test_the_full_config_example_runs(outsample):
    outsample.write("cancer.yaml", examples("yaml", [ROOT / "docs" / "config.md"])[0])
    printed = outsample.json("run", "cancer.yaml", "--no-track")
    assert {row["method"] for row in printed["estimates"]} == {"cv", "train", "test"}


def test_the_readmes_command_prints_what_the_readme_shows(outsample):
    lines = "".join(examples("sh", PAGES[:1])).splitlines()
    command = next(line for line in lines if line.startswith("outsample run sklearn:"))
    done = outsample(*shlex.split(command, comments=True)[1:], "--no-track")
    assert done.stdout.startswith(examples("text", PAGES[:1])[0])


def test_the_reference_names_every_kind_metric_and_method():
    for page, names in (("config.md", [*KINDS, *METRICS]), ("methods.md", METHODS)):
        text = (ROOT / "docs" / page).read_text()
        assert [name for name in names if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
