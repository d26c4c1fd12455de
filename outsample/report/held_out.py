"""The held-out predictions that the report shows, from the method that ranks the models."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from outsample.core.arrays import Floats, Ints
from outsample.core.text import NO_VALUE, count, number_format
from outsample.estimates.measurements import own_rows
from outsample.report.blocks import Block, Cell, Number, Paragraph, Table
from outsample.report.scores import Scores
from outsample.results.result import Result

_WORST_ROWS = 10


def predictions(result: Result, scores: Scores, model: str) -> pd.DataFrame:
    """One model's predictions. K-fold gives only its first repeat, so that each row counts once."""
    table = own_rows(result.predictions, model, scores.method)
    return table.drop_duplicates("row") if _is_kfold(scores) else table


def weights(result: Result, table: pd.DataFrame) -> Floats | None:
    """Of some predictions' rows."""
    if "weight" not in result.rows:
        return None
    by_row = result.rows.drop_duplicates("row").set_index("row")["weight"]
    return np.asarray(by_row.loc[table["row"]], dtype=float)


def codes(result: Result, labels: pd.Series) -> Ints:
    """Each label's position among the classes."""
    return np.asarray(pd.Index(result.about.data.classes).get_indexer(labels))


def probabilities(result: Result, table: pd.DataFrame) -> Floats:
    """A column per class; NaN if the model gives none."""
    names = [f"proba_{label}" for label in result.about.data.classes]
    return np.asarray(table[names], dtype=float)


def introduction(result: Result, scores: Scores) -> Paragraph:
    table = predictions(result, scores, scores.ranking[0])
    rows = table["row"].nunique()
    which = f" of {count(rows, 'row')}" if rows < len(table) else ""
    if _is_kfold(scores) and scores.about.methods[scores.method].repeats > 1:
        which = " of the first repeat"
    return Paragraph(
        f"{count(len(table), 'prediction')}{which} under {scores.method}, each from a fit that "
        "did not see that row."
    )


def worst_rows(result: Result, scores: Scores) -> Iterator[Block]:
    """Among rows that are wrong equally often, the most confident mistakes come first."""
    best, classes = scores.ranking[0], result.about.data.classes
    rows = own_rows(result.rows, best, scores.method).set_index("row")
    rows = rows[rows["loss"] > 1e-12]
    if rows.empty:
        return
    table = own_rows(result.predictions, best, scores.method)
    if classes:
        p_actual = probabilities(result, table)[
            np.arange(len(table)), codes(result, table["actual"])
        ]
        rows["p_actual"] = pd.Series(p_actual).groupby(table["row"].to_numpy()).mean()
        worst = rows.sort_values(["loss", "p_actual"], ascending=[False, True]).head(_WORST_ROWS)
    else:
        worst = rows.nlargest(_WORST_ROWS, "loss")
    table = table[table["row"].isin(worst.index)]
    yield Paragraph(f"By {best} under {scores.method}. The first row of data is row 0.")
    yield _mistakes(worst, table) if classes else _errors(worst, table)


def _mistakes(worst: pd.DataFrame, table: pd.DataFrame) -> Table:
    wrong = table[table["predicted"] != table["actual"]]
    commonest_mistake = {
        row: labels.mode().iloc[0] for row, labels in wrong.groupby("row")["predicted"]
    }
    header = ["row", "actual", "taken for", "wrong", "probability of the actual class"]
    show = number_format([], has_unit=False)
    rows: list[tuple[Cell, ...]] = [
        (
            str(each.Index),
            str(each.actual),
            str(commonest_mistake.get(each.Index, NO_VALUE)),
            Number(f"{round(each.loss * each.tested):,} of {count(each.tested, 'time')}"),
            Number(show(each.p_actual)),
        )
        for each in worst.itertuples()
    ]
    if worst["p_actual"].isna().all():  # the model gives no probabilities
        return Table(header[:-1], [row[:-1] for row in rows])
    return Table(header, rows)


def _errors(worst: pd.DataFrame, table: pd.DataFrame) -> Table:
    worst = worst.assign(predicted=table.groupby("row")["predicted"].mean())
    show = number_format(worst["loss"], has_unit=True)
    rows: list[tuple[Cell, ...]] = [
        (str(row), *(Number(show(value)) for value in values), Number(f"{tested:,}"))
        for row, *values, tested in worst[["actual", "predicted", "loss", "tested"]].itertuples()
    ]
    return Table(["row", "actual", "mean prediction", "mean absolute error", "times tested"], rows)


def _is_kfold(scores: Scores) -> bool:
    return scores.about.methods[scores.method].traits.is_kfold
