"""Finding the splits in which rounding would decide the order of two predictions.

Ranking metrics see a difference of 1e-16 as they see any other. The solvers give equal bits to
rows that a split's model cannot tell apart. Any other two predictions that nearly meet may tie in
a real fit, or fall either way, so only a real fit can order them.
"""

import numpy as np

from outsample.core.arrays import Bools, Floats, Ints
from outsample.models.shortcuts.sufficient import SufficientStatistics

# Predictions this close nearly meet, in log odds or in typical deviations of the target.
NEAR = 1e-8
# Among very many distinct predictions some are that close by chance, and one pair moves no figure.
# There the limit narrows, so that chance alone refits about this share of the splits.
CHANCE_REFITS = 0.003
# Beyond these log odds, a probability is exactly 0 or 1.
CERTAIN = (-750, 40)


def clearly_ordered(sets: SufficientStatistics, scores: Floats) -> Bools:
    """For each split, whether a real fit would order its predictions as `scores` does.

    `scores` is outputs x asked rows, and NaN where the order is beyond doubt.
    """
    block, asked = sets.block, sets.asked
    clear = np.ones(len(block), dtype=bool)
    # Ranking metrics, which only classes have, also pool the held-out rows of different splits.
    pooled = bool(sets.basis.classes)
    if pooled and block.leaves_one_out:
        clear &= ~sets.basis.interchangeable[block.tested]
    chance = CHANCE_REFITS * len(block) / len(scores)
    for score in scores:
        if asked is not block:
            clear[_doubtful(sets, score, asked.tested, asked.owner, False, chance)] = False
            score = score[block.owner * block.n + block.tested]
        if pooled or (asked is block and len(score) > len(block)):
            clear[_doubtful(sets, score, block.tested, block.owner, pooled, chance)] = False
    return clear


def _doubtful(
    sets: SufficientStatistics, score: Floats, rows: Ints, owner: Ints, pooled: bool, chance: float
) -> Ints:
    """The splits that own two scores which nearly meet, though the model can tell them apart."""
    ascending = np.sort(score)
    gaps = ascending[1:] - ascending[:-1]
    close = (gaps <= NEAR).nonzero()[0]
    if len(close):
        near = min(NEAR, chance / (1 + np.count_nonzero(gaps > 0)) ** 2)
        close = close[gaps[close] <= near]
    if not len(close):
        return close
    order = np.argsort(score)
    if pooled:
        a, b = order[close], order[close + 1]
    else:
        suspects = order[np.union1d(close, close + 1)]
        suspects = suspects[np.argsort(owner[suspects], kind="stable")]
        a, b = suspects[:-1], suspects[1:]
        meet = (owner[a] == owner[b]) & (score[b] - score[a] <= near)
        a, b = a[meet], b[meet]
    alike = (owner[a] == owner[b]) & (score[a] == score[b])
    alike &= sets.look_alike(rows[a], rows[b], owner[a])
    # Copies of a doubtful row are in its split, so its neighbours in the order are enough.
    return np.concatenate([owner[a[~alike]], owner[b[~alike]]])


def class_scores(joint: Floats) -> Floats:
    """Each class's log odds against the rest, from classes x rows of unnormalised log chances.

    Probabilities near 0 or 1 meet without being in doubt, so closeness is judged in log odds.
    """
    if len(joint) == 2:
        odds = joint[1:] - joint[:1]
        return np.where(np.abs(odds) < -CERTAIN[0], odds, np.nan)
    shifted = joint - joint.max(axis=0)
    chances, best = np.exp(shifted), shifted == 0
    # The best class's rivals are summed on their own, since 1 + tiny - 1 is 0.
    rivals = np.where(best, 0, chances).sum(axis=0)
    odds = shifted - np.log(rivals + (best.sum(axis=0) - chances))
    return np.where((odds > CERTAIN[0]) & (odds < CERTAIN[1]), odds, np.nan)
