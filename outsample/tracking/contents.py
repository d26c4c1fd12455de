"""What each run holds, as plain values and files. docs/mlflow.md describes the layout."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
from ruamel.yaml import YAML

from outsample.estimates.measurements import own_rows
from outsample.fitting.plan import Plan
from outsample.report.scores import Scores
from outsample.results.environment import Environment
from outsample.results.metadata import RunMetadata
from outsample.results.result import Result
from outsample.results.verdict import Verdict
from outsample.tracking import layout

_MAX_REPLAY_LINES = 200_000


def parent_params(about: RunMetadata, environment: Environment) -> dict[str, str]:
    data = asdict(about.data) | {"features": len(about.data.features), "missing": None}
    return _flat(
        {
            "data": {name: value for name, value in data.items() if value not in (None, [])},
            "models": ", ".join(about.models),
            "methods": ", ".join(about.methods),
            "metrics": ", ".join(about.metrics),
            "seed": about.seed,
        }
    ) | _flat(environment.versions, layout.VERSION_PARAM)


def parent_metrics(result: Result, scores: Scores) -> dict[str, float]:
    """The first-ranked model's figures under the method that ranks, each under two keys.

    No child has the keys that come first, so a chart of those runs through the parents alone.
    """
    if result.best is None:
        return {}
    rows = own_rows(result.estimates, result.best, scores.method)
    values = aggregates(rows)
    names = [layout.key(name) for name in result.about.metrics]
    keys = [*names, *(name + end for name in names for end in (".low", ".high"))]
    headlines = {key: values[key] for key in keys if key in values}
    return (
        {layout.BEST_METRIC + key: value for key, value in headlines.items()} | headlines | values
    )


def origin_tags(result: Result, environment: Environment) -> dict[str, str]:
    tags = {layout.DATE_TAG: result.date.isoformat(), layout.DIGEST_TAG: result.digest}
    if result.analyses:
        tags[layout.ANALYSES_TAG] = " ".join(result.analyses)
    if environment.commit:
        tags[layout.COMMIT_TAG] = environment.commit
        tags[layout.UNCOMMITTED_TAG] = str(environment.uncommitted).lower()
    return tags


def child_params(result: Result, model: str, method: str) -> dict[str, str]:
    about = result.about
    splitting: dict[str, Any] = asdict(about.methods[method]) | {
        "splits": result.splits_run(model, method),
        "repeats": result.repeats_run(model, method),
    }
    return {"model": model, "method": method} | _flat(
        {
            "model": asdict(about.models[model]),
            "method": splitting.pop("params") | splitting,
            "seed": about.seed,
        }
    )


def aggregates(estimates: pd.DataFrame) -> dict[str, float]:
    """One child's figures by their key. An undefined one is left out."""
    values = {}
    for row in estimates.itertuples():
        key = layout.key(row.metric)
        values[f"{key}.{row.rule}"] = row.value
        if row.headline:
            values |= {key: row.value, f"{key}.low": row.low, f"{key}.high": row.high}
    return {key: float(value) for key, value in values.items() if pd.notna(value)}


def gate_tags(verdict: Verdict | None) -> dict[str, str]:
    if verdict is None:
        return {}
    tags = {layout.GATE_TAG: verdict.outcome, layout.GATE_REASON_TAG: verdict.reason}
    judged = {layout.GATE_MODEL_TAG: verdict.model, layout.GATE_METHOD_TAG: verdict.method}
    return tags | {tag: name for tag, name in judged.items() if name}


def replay_files(plan: Plan, about: RunMetadata) -> dict[str, str]:
    """A splits file for each method that is small enough. Recipe and seed replay the others."""
    return {
        name: method.splits.head(about.methods[name].repeats)
        .to_frame(plan.dataset.rows)
        .to_csv(index=False, lineterminator="\n")
        for name, method in plan.methods.items()
        if about.methods[name].splits * len(plan.dataset) <= _MAX_REPLAY_LINES
    }


def write_parent_files(folder: Path, result: Result) -> None:
    about = json.dumps(asdict(result.about), indent=1, default=str)
    (folder / layout.ABOUT_FILE).write_text(about, encoding="utf-8")
    YAML().dump(json.loads(about)["config"], folder / "config.yaml")
    for name in layout.PARENT_TABLES:
        getattr(result, name).to_parquet(folder / f"{name}.parquet", index=False)
    for name, table in result.analyses.items():
        table.to_parquet(folder / f"{name}.parquet", index=False)
    result.to_html(folder / layout.REPORT_FILE)


def write_child_files(folder: Path, result: Result, model: str, method: str) -> None:
    for name in layout.CHILD_TABLES:
        rows = own_rows(getattr(result, name), model, method)
        rows.to_parquet(folder / f"{name}.parquet", index=False)
    about = result.about
    recipe = {
        "methods": {method: {"kind": about.methods[method].kind} | about.methods[method].params},
        "seed": about.seed,
        "fingerprint": about.methods[method].fingerprint,
        "digest": result.digest,
    }
    (folder / "replay.json").write_text(json.dumps(recipe, indent=1, default=str), encoding="utf-8")


def _flat(values: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for name, value in values.items():
        if isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{name}.")
        else:
            flat[layout.key(f"{prefix}{name}")] = str(value)
    return flat
