"""Simulated populations, in which a model's true performance can be measured.

Each gives two views of every row. They are equally informative, so a model on one view is exactly
as good as the same model on the other, and both together are better.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

WIDTH = 6
WEIGHTS = np.array([3, -2, 2, 1, 0, 0]) / np.sqrt(18)


@dataclass(frozen=True)
class Rows:
    views: np.ndarray  # 2 x rows x columns
    y: np.ndarray
    groups: np.ndarray | None = None


World = Callable[[np.random.Generator, int], Rows]


def _noise(rng, n):
    """Correlated columns, half of them uniform."""
    raw = rng.normal(size=(2, n, WIDTH))
    raw[..., ::2] = rng.uniform(-np.sqrt(3), np.sqrt(3), size=raw[..., ::2].shape)
    return 0.9 * raw + 0.4 * rng.normal(size=(2, n, 1))


def _groups(rng, n):
    """Groups of 2 to 6 rows."""
    return np.arange(n).repeat(rng.integers(2, 7, size=n))[:n]


def classes(shares, distance, grouped=False) -> World:
    centres = np.array([0 * WEIGHTS, WEIGHTS, np.roll(WEIGHTS, 2)])

    def draw(rng, n):
        groups = _groups(rng, n) if grouped else None
        while True:
            y = rng.choice(len(shares), size=n, p=shares)
            if grouped:  # most rows of a group share its label
                y = np.where(rng.random(n) < 0.7, rng.permutation(y)[groups], y)
            if np.bincount(y, minlength=len(shares)).min() >= 2:
                break
        noise = _noise(rng, n)
        if grouped:
            noise = 0.7 * noise + 0.7 * _noise(rng, n)[:, groups]
        return Rows(noise + distance * centres[y], y, groups)

    return draw


def numbers(tails=None, grouped=False) -> World:
    def draw(rng, n):
        views, groups = _noise(rng, n), _groups(rng, n) if grouped else None
        error = rng.normal(size=n) if tails is None else rng.standard_t(tails, size=n)
        if grouped:
            views = 0.7 * views + 0.7 * _noise(rng, n)[:, groups]
            error = 0.7 * error + 0.7 * rng.normal(size=n)[groups]
        signal = (views @ WEIGHTS + 0.5 * np.sin(2 * views[..., 4])).sum(axis=0)
        return Rows(views, 15 + signal + 0.8 * error, groups)

    return draw


WORLDS: dict[str, World] = {
    "accuracy near 0.7": classes([0.5, 0.5], 1.25),
    "accuracy near 0.97": classes([0.5, 0.5], 3.8),
    "5% positives": classes([0.95, 0.05], 1.8),
    "three classes": classes([0.5, 0.3, 0.2], 1.8),
    "grouped classes": classes([0.6, 0.4], 1.6, grouped=True),
    "regression": numbers(),
    "grouped regression": numbers(grouped=True),
    "heavy tails": numbers(tails=3),
}
