"""The Result: tidy tables, of which terminal, JSON, MLflow and report are views."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from outsample.estimates.chance import Chance
from outsample.estimates.coefficients import Coefficient
from outsample.estimates.curves import CurvePoint
from outsample.estimates.importance import Importance
from outsample.estimates.learning_curve import Point
from outsample.estimates.measurements import Measurements, own_rows
from outsample.estimates.ranking import ranked_models
from outsample.estimates.subgroups import Subgroup
from outsample.fitting.accumulator import too_many_failed
from outsample.fitting.driver import FitCounts
from outsample.models.fitted import FittedModel
from outsample.results.environment import Environment
from outsample.results.metadata import RunMetadata
from outsample.results.verdict import Verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _Analysis:
    """One of a Result's `analyses` as an attribute. If it was not asked for, it has no rows."""

    def __init__(self, row: Any) -> None:
        self._columns = list(row._fields)

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: "Result | None", owner: type) -> pd.DataFrame:
        found = result.analyses.get(self._name) if result else None
        return pd.DataFrame(columns=self._columns) if found is None else found


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """docs/python.md lists each table's columns."""

    about: RunMetadata
    estimates: pd.DataFrame
    splits: pd.DataFrame
    predictions: pd.DataFrame
    rows: pd.DataFrame
    comparisons: pd.DataFrame
    findings: pd.DataFrame
    digest: str  # of every row and column used, 32 hex digits
    tracking_uri: str | None = None  # without its password
    run_id: str | None = None
    link: str | None = None  # to the run in MLflow's UI
    fits: FitCounts | None = None  # None once it is read back from a store
    gate: Verdict | None = None
    registered: str | None = None  # the new version, as models:/NAME/VERSION
    promoted: bool | None = None  # with `tracking.promote`: whether the alias moved
    promotion: str | None = None  # and why, in a sentence
    analyses: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # those asked for, by name
    model: FittedModel | None = None  # with `refit=True`
    date: datetime = field(default_factory=lambda: datetime.now(UTC))  # when it was worked out
    environment: Environment | None = None  # recorded when it is stored

    subgroups = _Analysis(Subgroup)
    importance = _Analysis(Importance)
    coefficients = _Analysis(Coefficient)
    learning_curve = _Analysis(Point)
    chance = _Analysis(Chance)
    decision_curve = _Analysis(CurvePoint)
    calibration_curve = _Analysis(CurvePoint)

    @cached_property
    def measurements(self) -> Measurements:
        tables = self.estimates, self.splits, self.predictions, self.rows
        return measurements_of(self.about, *tables)

    @property
    def ranking(self) -> list[str]:
        """The models that have an estimate, best first."""
        return ranked_models(self.measurements)

    @property
    def best(self) -> str | None:
        return next(iter(self.ranking), None)

    @property
    def chosen(self) -> str | None:
        """The model that is gated and registered."""
        return chosen_model(self.about, self.ranking)

    def failed_splits(self, model: str | None) -> int:
        """Under all methods."""
        own = self.estimates[self.estimates["model"] == model]
        return int(own.drop_duplicates("method")["failed"].sum())

    @property
    def failed(self) -> bool:
        """Whether so many of some model's fits raised that it has no estimate."""
        failed = self.estimates[self.estimates["failed"] > 0]
        return any(
            too_many_failed(row.failed, self.splits_run(row.model, row.method))
            for row in failed.drop_duplicates(["model", "method"]).itertuples()
        )

    def splits_run(self, model: str, method: str) -> int:
        """Under `repeats: auto`, a model may have run fewer than the method's `splits`."""
        return int(own_rows(self.splits, model, method)["split"].nunique())

    def repeats_run(self, model: str, method: str) -> int:
        return int(own_rows(self.splits, model, method)["repeat"].nunique())

    @property
    def spread(self) -> pd.DataFrame:
        """How the per-split values vary. This is no confidence interval."""
        values = self.splits.groupby(["model", "method", "metric"], observed=True)["value"]
        table = pd.DataFrame(
            {
                "min": values.min(),
                "q1": values.quantile(0.25),
                "median": values.median(),
                "mean": values.mean(),
                "q3": values.quantile(0.75),
                "max": values.max(),
            }
        )
        return table.dropna(how="all").reset_index()

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "estimates": records(self.estimates),
            "comparisons": records(self.comparisons),
            "findings": records(self.findings),
            "spread": records(self.spread),
            "data": asdict(self.about.data),
            "best": self.best,
            "chosen": self.chosen,
            "fits": self.fits and asdict(self.fits),
            "gate": self.gate and self.gate.to_dict(),
            "registered": self.registered,
            "tracking_uri": self.tracking_uri,
            "run_id": self.run_id,
            **{name: records(table) for name, table in self.analyses.items()},
            **({} if self.promoted is None else {"promoted": self.promoted}),
        }

    def to_html(self, path: str | Path | None = None) -> str:
        """The self-contained report. With a path, it is also written there."""
        from outsample.report.page import report_page

        page = report_page(self)
        if path is not None:
            Path(path).write_text(page, encoding="utf-8")
        return page

    def plot(self, kind: str = "estimates") -> "Figure":
        """One of the report's plots, as a Matplotlib figure. docs/results.md lists the kinds."""
        from matplotlib import pyplot

        from outsample.report.figure import draw
        from outsample.report.plots import charts_named

        return draw(charts_named(self, kind), pyplot.figure())

    def log(self, experiment: str | None = None, store: str | Path | None = None) -> "Result":
        """Store this in MLflow as a new evaluation, and return it with its run ids."""
        from outsample.tracking.recording import log_result

        return log_result(self, experiment, store)

    def __repr__(self) -> str:
        from outsample.report.leaderboard import leaderboard_blocks
        from outsample.report.terminal import plain_text

        return plain_text(leaderboard_blocks(self))

    def _repr_html_(self) -> str:
        from outsample.report.html import fragment
        from outsample.report.leaderboard import leaderboard_blocks

        return fragment(leaderboard_blocks(self))


def measurements_of(
    about: RunMetadata,
    estimates: pd.DataFrame,
    splits: pd.DataFrame,
    predictions: pd.DataFrame,
    rows: pd.DataFrame,
) -> Measurements:
    data, models = about.data, about.models
    return Measurements(
        list(models),
        about.methods,
        list(about.metrics),
        data.classes,
        data.positive,
        about.seed,
        estimates,
        splits,
        predictions,
        rows,
        in_time=data.ordered,
        baselines=frozenset(name for name in models if models[name].kind == "baseline"),
        stable=frozenset(name for name in models if models[name].stable),
        frozen=frozenset(name for name in models if not models[name].is_refitted),
        partial=frozenset(name for name in models if models[name].partial),
        reference=about.config.get("reference"),
        gated=named_model(about),
    )


def chosen_model(about: RunMetadata, ranking: Sequence[str]) -> str | None:
    """`gate.model`, else the first-ranked that is not the one to beat, and can be registered."""
    rival = (about.config.get("gate") or {}).get("beats")
    registers = (about.config.get("tracking") or {}).get("register")
    eligible = (m for m in ranking if m != rival and (about.models[m].is_refitted or not registers))
    return named_model(about) or next(eligible, None)


def named_model(about: RunMetadata) -> str | None:
    name: str | None = (about.config.get("gate") or {}).get("model")
    return name


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows for JSON, with None where a value is undefined."""
    defined = table.notna() & ~table.isin([np.inf, -np.inf])
    return list(table.astype(object).where(defined, None).to_dict("records"))
