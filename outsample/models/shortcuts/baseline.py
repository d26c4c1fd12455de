"""The baseline, from each training set's class counts or mean."""

import numpy as np

from outsample.core.arrays import Floats
from outsample.data.dataset import Dataset
from outsample.metrics.segments import ratio
from outsample.models.outputs import Output
from outsample.models.panel import last_values, look_up, panel_groups
from outsample.models.shortcuts.means import training_means
from outsample.models.shortcuts.sufficient import Solved
from outsample.splits.block import SplitBlock


def baseline_values(dataset: Dataset, block: SplitBlock, asked: SplitBlock) -> Floats | None:
    """What the baseline predicts for each asked row of a numeric target."""
    y = dataset.y
    if dataset.classes:
        return None
    if dataset.time is None:
        return _means(block, dataset)[asked.owner]
    if (groups := panel_groups(dataset)) is not None:
        by_split = []
        for i in range(len(block)):
            train = block.train(i)
            by_split.append(
                look_up(last_values(groups[train], y[train], dataset.phases), groups[asked.test(i)])
            )
        return np.concatenate(by_split)
    return np.asarray(y[[block.train(i)[-1] for i in range(len(block))]][asked.owner])


def baseline(block: SplitBlock, asked: SplitBlock, dataset: Dataset) -> Solved:
    if not dataset.classes:
        output = Output(_means(block, dataset)[asked.owner])
    else:
        counts = block.train_counts(dataset.y, len(dataset.classes), dataset.weights)
        output = Output.of_proba((counts / counts.sum(axis=1, keepdims=True))[asked.owner])
    return Solved(output, np.ones(len(block), dtype=bool))


def _means(block: SplitBlock, dataset: Dataset) -> Floats:
    if dataset.weights is None:
        return training_means(block, dataset.y)
    weighted = training_means(block, dataset.y * dataset.weights)
    return ratio(weighted, training_means(block, dataset.weights))
