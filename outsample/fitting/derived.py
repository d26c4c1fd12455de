"""Method plans that follow from a run's own: the final fit, and those that `inspect` needs.

Each can be made again from its name, so only the name travels to a worker.
"""

from dataclasses import replace

import numpy as np

from outsample.data.dataset import Dataset
from outsample.fitting.method_plan import MethodPlan, Purpose
from outsample.models.encoding import FeatureTable
from outsample.splits.block import SplitBlock
from outsample.splits.derived import permuted_rows, smaller_training_sets
from outsample.splits.methods import KFold, Method
from outsample.splits.splits import Splits

CURVE_SHARES = (0.1, 0.325, 0.55, 0.775, 1.0)  # of each training set, as in scikit-learn
PERMUTATIONS = 99
MOST_SUBSAMPLES = 5
PASSES: dict[Purpose, int] = {
    "importance": 1,
    "learning_curve": len(CURVE_SHARES),
    "chance": 1 + PERMUTATIONS,
}


def derived_name(purpose: Purpose, number: int = 0) -> str:
    return f"({purpose} {number})"


def parse_name(name: str) -> tuple[str, int]:
    purpose, number = name.strip("()").split()
    return purpose, int(number)


def on_every_row(name: str, config: Method, dataset: Dataset, table: FeatureTable) -> MethodPlan:
    rows = dataset.layout.in_time_order(np.arange(len(dataset)))
    splits = Splits.fixed("apparent", [SplitBlock.of(len(rows), [rows[:1]], [rows])])
    return MethodPlan(name, config, dataset, table, splits, purpose="final")


def one_pass(ranking: MethodPlan, seed: int) -> MethodPlan:
    """The ranking method's first repeat, or ten folds where its test sets would not serve."""
    config, splits = ranking.config, ranking.splits
    if splits.traits.leaves_one_out or splits.traits.with_replacement:
        config = KFold(repeats=1)
        splits = config.split(ranking.dataset.layout, seed)
    splits = splits.head(min(splits.repeats, MOST_SUBSAMPLES if len(splits.first) == 1 else 1))
    if hasattr(config, "interval"):
        config = config.model_copy(update={"interval": "influence"})
    splits = replace(splits, resolved={})
    return MethodPlan(ranking.name, config, ranking.dataset, ranking.table, splits)


def for_importance(once: MethodPlan) -> MethodPlan:
    return replace(once, name=derived_name("importance"), purpose="importance")


def for_curve(once: MethodPlan, number: int, seed: int) -> MethodPlan:
    """The same test sets, with that share of each training set."""
    layout, splits = once.dataset.layout, once.splits
    smaller = [
        smaller_training_sets(splits.draw(repeat), layout, CURVE_SHARES[number], seed)
        for repeat in range(splits.repeats)
    ]
    name = derived_name("learning_curve", number)
    return replace(
        once, name=name, splits=Splits.fixed(splits.design, smaller), purpose="learning_curve"
    )


def for_chance(once: MethodPlan, number: int, seed: int) -> MethodPlan:
    """With the targets permuted, but for number 0. Folds are dealt anew, to stay stratified."""
    dataset = once.dataset
    if number:
        rng = np.random.default_rng([seed, number])
        donors = permuted_rows(dataset.layout, rng)
        # Weights may follow the class. Parted from it, they alone would change the score.
        weights = None if dataset.weights is None else dataset.weights[donors]
        dataset = replace(dataset, y=dataset.y[donors], weights=weights)
    config = once.config if isinstance(once.config, KFold) else KFold()
    config = config.model_copy(update={"repeats": 1})
    name, splits = derived_name("chance", number), config.split(dataset.layout, seed)
    return MethodPlan(name, config, dataset, once.table, splits, purpose="chance")
