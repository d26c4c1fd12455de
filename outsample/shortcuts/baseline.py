"""The baseline, from each training set's class counts or mean."""

import numpy as np

from outsample.arrays import Array, Floats
from outsample.models.outputs import Output
from outsample.shortcuts.sets import Solved
from outsample.splits.block import Block


def training_means(block: Block, y: Floats) -> Floats:
    if block.trains is not None:
        return np.array([y[rows].mean() for rows in block.trains])
    centre = y.mean()
    held_out = np.bincount(block.owner, y[block.tested] - centre, len(block))
    return np.asarray(centre - held_out / block.train_sizes)


def baseline(block: Block, asked: Block, y: Array, classes: int) -> Solved:
    if classes:
        priors = block.train_counts(y, classes) / block.train_sizes[:, None]
        output = Output.of_proba(priors[asked.owner])
    else:
        output = Output(training_means(block, y)[asked.owner])
    return Solved(output, np.ones(len(block), dtype=bool))
