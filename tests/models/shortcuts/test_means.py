"""Training means, against exact fractions."""

from fractions import Fraction

import numpy as np
import pytest

from outsample.models.shortcuts.means import training_means
from outsample.splits.block import SplitBlock


@pytest.mark.parametrize("folds", [4, 40])
@pytest.mark.parametrize("held_out", [0.3, -1e18, 1e300, 5e-324])
def test_a_mean_depends_on_the_training_targets_alone(folds, held_out):
    y = np.random.default_rng(0).normal(size=40).round(1)
    y[0] = held_out
    block = SplitBlock.of_folds(np.arange(40) % folds)
    trains = [y[block.train(i)] for i in range(folds)]
    expected = [float(sum(map(Fraction, train))) / len(train) for train in trains]
    assert training_means(block, y).tolist() == expected
