"""Seeded tables on which many predictions tie."""

import numpy as np
import pandas as pd

SHAPES = ("levels", "unseen", "rare", "copies", "flags", "constant")


def tied_table(shape, seed, classes, n=60):
    """A table of the given shape and a target; `classes=0` for tenths of a number."""
    rng = np.random.default_rng([seed, SHAPES.index(shape)])
    colour = rng.choice(["red", "green", "blue"], n)
    size = rng.normal(size=n).round(3)
    lone = np.array([f"only {i}" for i in range(n)])
    columns = {
        # Small levels, of which many have equal counts.
        "levels": {"colour": colour, "shop": rng.integers(n // 5, size=n).astype(str)},
        "unseen": {"colour": colour, "street": lone},
        "rare": {"size": size, "colour": np.where(rng.random(n) < 0.15, lone, colour)},
        "copies": {"size": np.where(size > 1, np.nan, size), "colour": colour},
        # Numbers that are constant, or equal to each other, in some training sets.
        "flags": {
            "count": rng.integers(3, size=n),
            **{f"flag {k}": (rng.permutation(n) < k // 2) * 1.0 for k in range(4, 8)},
        },
        "constant": {"size": size, "one": 0.1, "land": "here", "colour": colour, "again": colour},
    }[shape]
    X = pd.DataFrame(columns)
    signal = (colour == "red") + size / 2 + rng.normal(size=n)
    if shape in ("copies", "constant"):
        X.iloc[-n // 6 :] = X.iloc[: n // 6].to_numpy()
        signal[-n // 12 :] = signal[n // 12 : n // 6]
    if not classes:
        return X, (50 + signal).round(1)
    return X, np.searchsorted(np.quantile(signal, np.arange(1, classes) / classes), signal)
