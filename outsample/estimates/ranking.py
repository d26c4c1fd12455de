"""Which model is best."""

from outsample.estimates.measurements import Measurements
from outsample.metrics.catalog import metric_named
from outsample.splits.summary import ranking_method


def ranking_metric(run: Measurements, method: str | None) -> str:
    """The first metric that any model has a value for under the method."""
    defined = {metric for _, under, metric in run.headlines if under == method}
    return next((name for name in run.metrics if name in defined), run.metrics[0])


def ranked_models(run: Measurements) -> list[str]:
    """Best first. Ties keep their order.

    A model that lacks some splits has a figure that the others' cannot be set against. It goes in
    front of the first model that it beats on the rows that both predicted. A handful of rows put it
    in front of a baseline at most.
    """
    if (method := ranking_method(run.methods)) is None:
        return []
    name = ranking_metric(run, method)

    def merit(value: float) -> float:
        # Rounded, so that equal figures that were summed in another order still tie.
        return float(f"{metric_named(name).merit(value):.12g}")

    def beats(model: str, other: str) -> bool:
        if other not in run.baselines and run.share_few_rows(model, other, method):
            return False
        own, others = run.on_shared_rows(model, other, method, name)
        return merit(own) > merit(others)

    keys = [key for model in run.models if (key := (model, method, name)) in run.headlines]
    complete = [key for key in keys if run.is_complete(key)]
    ranking = [key[0] for key in sorted(complete, key=lambda key: -merit(run.headlines[key].value))]
    for model, *_ in (key for key in keys if key not in complete):
        beaten = (i for i, other in enumerate(ranking) if beats(model, other))
        ranking.insert(next(beaten, len(ranking)), model)
    return ranking
