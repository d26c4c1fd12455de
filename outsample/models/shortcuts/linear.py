"""The predictions of a linear classifier, from each split's coefficients."""

import numpy as np
from scipy.special import softmax

from outsample.core.arrays import Bools, Floats
from outsample.models.outputs import Output
from outsample.models.shortcuts.sufficient import Solved, SufficientStatistics
from outsample.models.shortcuts.ties import class_scores


def linear_classifier(
    sets: SufficientStatistics, coefficients: Floats, safe: Bools, separated: Bools | None = None
) -> Solved:
    """Coefficients are outputs x splits x features, with one output for two classes."""
    scores = sets.predict(coefficients)
    if len(scores) == 1:
        return Solved(Output.of_log_odds(scores[0]), safe, separated, scores)
    # In scikit-learn's memory order, so that probabilities near 1 round as they do there.
    proba = softmax(np.ascontiguousarray(scores.T), axis=1)
    return Solved(Output.of_proba(proba), safe, separated, class_scores(scores))
