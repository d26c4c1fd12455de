"""Models from several results as one result, where they met the same rows and splits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

import pandas as pd

from outsample.core.finding import LEAKS
from outsample.estimates.comparisons import compare_models
from outsample.estimates.nadeau_bengio import BY_SPLIT
from outsample.estimates.selection import SELECTED, with_selected
from outsample.results.metadata import RunMetadata
from outsample.results.result import Result, measurements_of
from outsample.splits.summary import MethodSummary


@dataclass(frozen=True)
class Side:
    """One method of a result."""

    result: Result
    method: str
    names: Mapping[str, str]  # the models to take, and their names among the other results'

    @property
    def key(self) -> tuple[object, ...]:
        """Sides can be paired if this is equal."""
        methods = self.result.about.methods
        set_aside = [each.fingerprint for each in methods.values() if each.kind == "test"]
        own = methods[self.method]
        return self.targets, own.fingerprint, own.params.get("headline"), *set_aside

    @property
    def targets(self) -> tuple[object, ...]:
        """Equal for the same rows, target, groups and weights, whatever the columns."""
        rows, data = self.result.rows, self.result.about.data
        rows = rows[rows["method"] == self.method].drop_duplicates("row")
        held = rows.filter(["row", "actual", "group", "weight"]).astype({"actual": object})
        digest = sha256(pd.util.hash_pandas_object(held, index=False).to_numpy()).hexdigest()
        return data.target, data.positive, data.ordered, digest


def matching(sides: Sequence[Side]) -> list[list[Side]]:
    groups: dict[tuple[object, ...], list[Side]] = {}
    for side in sides:
        group = groups.setdefault(side.key, [])
        # Two methods of one result may have equal splits, and then equal figures.
        if all(side.names != other.names for other in group):
            group.append(side)
    return list(groups.values())


def merged(sides: Sequence[Side]) -> Result | None:
    """On the metrics that all sides have, if there are any. The first side names the method."""
    first = sides[0]
    metrics = {
        name: higher
        for name, higher in first.result.about.metrics.items()
        if all(name in side.result.about.metrics for side in sides)
    }
    if len({_season(side.result.about) for side in sides}) > 1:
        metrics.pop("skill", None)  # it is measured against other baselines
    if not metrics:
        return None
    about = replace(
        first.result.about,
        models={
            new: side.result.about.models[old] for side in sides for old, new in side.names.items()
        },
        methods={first.method: _shared_method(sides)},
        metrics=metrics,
        config=first.result.about.config | dict.fromkeys(["gate", "reference", "tracking"]),
    )

    def part(side: Side, name: str) -> pd.DataFrame:
        table = getattr(side.result, name)
        table = table[(table["method"] == side.method) & table["model"].isin(list(side.names))]
        if "metric" in table:
            table = table[table["metric"].isin(list(metrics))]
        return table.assign(model=table["model"].map(side.names), method=first.method)

    tables = {
        name: pd.concat([part(side, name) for side in sides], ignore_index=True)
        for name in ("estimates", "splits", "predictions", "rows")
    }
    estimates = tables["estimates"]
    tables["estimates"] = _by_one_rule(estimates[estimates["rule"] != SELECTED])
    run = measurements_of(about, *tables.values())
    findings = pd.concat([side.result.findings for side in sides]).drop_duplicates()
    return Result(
        about,
        **tables | {"estimates": with_selected(run)},
        comparisons=compare_models(run),
        findings=findings[findings["code"].isin(LEAKS)],  # the others know models by old names
        digest=first.result.digest,
    )


def _season(about: RunMetadata) -> object:
    return next((model.period for model in about.models.values() if model.period), None)


def _shared_method(sides: Sequence[Side]) -> MethodSummary:
    """Tests go by split only if all sides name that, as 0.1.0 did by default."""
    methods = [side.result.about.methods[side.method] for side in sides]
    return next((m for m in methods if m.params.get("interval") not in BY_SPLIT), methods[0])


def _by_one_rule(estimates: pd.DataFrame) -> pd.DataFrame:
    """Runs of 0.1.0 have no `weighted` figure. Beside one, all models go by their plain mean."""
    headlines = estimates[estimates["headline"]]
    mixed = estimates["metric"].isin(headlines.loc[headlines["rule"] == "mean", "metric"])
    kept = estimates[~(mixed & (estimates["rule"] == "weighted"))]
    plain = mixed[kept.index] & (kept["rule"] == "mean")
    return kept.assign(headline=kept["headline"] | plain).reset_index(drop=True)
