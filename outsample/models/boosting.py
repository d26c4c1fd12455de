"""The settings of the kind `boosting`: few, small trees with long steps.

They were chosen on 20 public tables of 200 to 8,600 rows. docs/speed.md checks them on others.
"""

from typing import Any

import numpy as np

# With fewer training rows, a validation set is too small to tell when to stop.
ROWS_TO_STOP_EARLY = 100
ROUNDS_WITHOUT_STOPPING = 15
ROWS_FOR_FINE_BINS = 3_000

_SHARED = {"early_stopping": True, "n_iter_no_change": 5, "l2_regularization": 1.0}
CLASSIFIER = _SHARED | {"learning_rate": 0.3, "tol": 1e-4}
# tol is in the units of the loss, so for a number no other value suits every target.
REGRESSOR = _SHARED | {"learning_rate": 0.25, "tol": 0.0}


def sized(rows: int, classes: int, validated: bool) -> dict[str, Any]:
    """The parameters that follow a training set's size. A number tells more than a class does."""
    leaves = round(np.sqrt(rows) / (5 if classes else 3))
    params = {
        "max_leaf_nodes": int(np.clip(leaves, 4, 31)),
        "min_samples_leaf": int(np.clip(rows // 40, np.clip(rows // 10, 1, 5), 20)),
        "max_bins": 255 if rows >= ROWS_FOR_FINE_BINS else 63,
    }
    return params if validated else params | {"max_iter": ROUNDS_WITHOUT_STOPPING}


def left_to_size(given: Any, in_place: bool) -> tuple[str, ...]:
    """Which of those the user's parameters leave open. Columns `in_place` keep all their levels."""
    taken = set(given)
    if "max_depth" in given:
        taken.add("max_leaf_nodes")
    if "learning_rate" in given or "early_stopping" in given:
        taken.add("max_iter")
    if in_place:
        taken.add("max_bins")
    return tuple(name for name in sized(1, 0, validated=False) if name not in taken)
