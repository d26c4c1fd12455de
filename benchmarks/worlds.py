"""Simulated populations, in which a model's true performance can be measured.

Each gives two views of every row. They are equally informative, so a model on one view is exactly
as good as the same model on the other, and both together are better. A real table has one view.

The forms of the intervals and tests were chosen on TUNING, and some were widened after CHECK.
Nothing was changed after UNSEEN, so a population that prompts a change moves to CHECK. The docs
report the last two.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

DATA = Path(__file__).parents[2] / "shared" / "data"
WIDTH = 6
WEIGHTS = np.array([3, -2, 2, 1, 0, 0]) / np.sqrt(18)


@dataclass(frozen=True)
class Rows:
    views: np.ndarray  # 2 x rows x columns
    y: np.ndarray
    groups: np.ndarray | None = None
    time: np.ndarray | None = None


World = Callable[[np.random.Generator, int], Rows]


def _noise(rng, n):
    """Correlated columns, half of them uniform."""
    raw = rng.normal(size=(2, n, WIDTH))
    raw[..., ::2] = rng.uniform(-np.sqrt(3), np.sqrt(3), size=raw[..., ::2].shape)
    return 0.9 * raw + 0.4 * rng.normal(size=(2, n, 1))


def small_groups(rng, n):
    """Groups of 2 to 6 rows."""
    return np.arange(n).repeat(rng.integers(2, 7, size=n))[:n]


def sites(*shares):
    """Groups that hold these shares of a sample. New rows come from many new sites."""

    def draw(rng, n):
        if n > 5_000:
            return np.arange(n) // 25
        return np.searchsorted(np.cumsum(shares) / sum(shares), (np.arange(n) + 0.5) / n)

    return draw


def classes(shares, distance, grouping=None) -> World:
    """Each class has its own centre."""
    centres = np.array([0 * WEIGHTS, WEIGHTS, np.roll(WEIGHTS, 2)])

    def draw(rng, n):
        groups = grouping(rng, n) if grouping else None
        while True:
            y = rng.choice(len(shares), size=n, p=shares)
            if grouping is small_groups:  # most rows of a group share its label
                y = np.where(rng.random(n) < 0.7, rng.permutation(y)[groups], y)
            if np.bincount(y, minlength=len(shares)).min() >= 2:
                break
        noise = _noise(rng, n)
        if grouping:
            noise = 0.7 * noise + 0.7 * _noise(rng, n)[:, groups]
        return Rows(noise + distance * centres[y], y, groups)

    return draw


def numbers(tails=None, grouping=None) -> World:
    def draw(rng, n):
        views, groups = _noise(rng, n), grouping(rng, n) if grouping else None
        error = rng.normal(size=n) if tails is None else rng.standard_t(tails, size=n)
        if grouping:
            views = 0.7 * views + 0.7 * _noise(rng, n)[:, groups]
            error = 0.7 * error + 0.7 * rng.normal(size=n)[groups]
        signal = (views @ WEIGHTS + 0.5 * np.sin(2 * views[..., 4])).sum(axis=0)
        return Rows(views, 15 + signal + 0.8 * error, groups)

    return draw


def _mixed(rng, n, grouping):
    """Two views of five columns, one skewed and one binary; their signals; and groups' effects."""
    groups = grouping(rng, n) if grouping else None
    views, effect = rng.normal(size=(2, n, 5)), np.zeros(n)
    if grouping:
        views = 0.85 * views + 0.5 * rng.normal(size=(2, n, 5))[:, groups]
        effect = 0.5 * rng.normal(size=n)[groups]
    views[..., 1] = (np.exp(0.4 * views[..., 1]) - 1.08) / 0.45
    views[..., 2] = np.sign(views[..., 2])
    a, b, c, d, _ = views.T
    return views, (0.7 * a + 0.5 * b - 0.4 * c + 0.3 * a * d).T, effect, groups


def risks(strength, offset=0.0, grouping=None, grades=2) -> World:
    """The outcome is a noisy sum of both views' signals, cut into classes."""

    def draw(rng, n):
        while True:
            views, signals, effect, groups = _mixed(rng, n, grouping)
            latent = strength * signals.sum(axis=0) + offset + effect + rng.logistic(size=n)
            y = np.searchsorted([0, 2][: grades - 1], latent)
            if np.bincount(y, minlength=grades).min() >= 2:
                return Rows(views, y, groups)

    return draw


def clear_cut(rng, n):
    """Both views see one cause, so that either predicts it well."""
    views, cause = _mixed(rng, n, None)[0], rng.choice([-1, 1], size=n, p=[0.6, 0.4])
    views[..., [0, 3]] += 1.25 * cause[:, None]
    return Rows(views, (cause > 0).astype(int))


def amounts(noise, tails=None, grouping=None) -> World:
    """Errors grow a little with a column of each view."""

    def draw(rng, n):
        views, signals, effect, groups = _mixed(rng, n, grouping)
        error = rng.normal(size=n) if tails is None else rng.standard_t(tails, size=n)
        scale = noise * (0.5 + expit(views[..., 3].sum(axis=0)))
        return Rows(views, 20 + signals.sum(axis=0) + effect + scale * error, groups)

    return draw


@cache
def _table(name, target, drop):
    frame = pd.read_csv(DATA / f"{name}.csv", sep=None, engine="python", na_values=["?", " "])
    frame = frame.drop(columns=list(drop)).dropna()
    y = frame.pop(target)
    y = y.to_numpy(float) if y.dtype.kind in "if" else pd.factorize(y, sort=True)[0]
    return pd.get_dummies(frame, drop_first=True).to_numpy(float), y


def real(name, target, *drop) -> World:
    """The table is the population, so rows are drawn with replacement."""

    def draw(rng, n):
        X, y = _table(name, target, drop)
        rows = rng.integers(len(y), size=n)
        return Rows(X[None, rows], y[rows])

    return draw


def series(memory=0.0, drift=0.0, growth=0.0, season=0.0, classify=False) -> World:
    """Rows in time. Columns and errors remember the past; the level may wander or cycle."""

    def remembering(rng, memory, *shape):
        return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=shape))

    def draw(rng, n):
        time = np.arange(n)
        views = remembering(rng, memory / 2, 2, WIDTH, n).transpose(0, 2, 1)
        error = remembering(rng, memory, n) * (1 + growth * time / n)
        error += drift * rng.normal(size=n).cumsum() + season * np.sin(time / 11 + 7 * rng.random())
        y = (views @ WEIGHTS).sum(axis=0) / 2 + error
        return Rows(views, (y > 0).astype(int) if classify else 15 + y, time=time)

    return draw


def curved(outcome, grouping=None) -> World:
    """Uniform columns that act through a wave, a step and a slope. `outcome` adds the noise."""

    def draw(rng, n):
        while True:
            views, effect = rng.uniform(-1, 1, size=(2, n, 4)), 0
            groups = grouping(rng, n) if grouping else None
            if grouping:
                views = 0.8 * views + 0.4 * rng.uniform(-1, 1, size=(2, n, 4))[:, groups]
                effect = 0.4 * rng.normal(size=n)[groups]
            a, b, c, _ = views.T
            y = outcome(rng, (0.6 * np.sin(3 * a) + 0.6 * (b > 0.3) + 0.8 * c).sum(axis=1) + effect)
            if y.dtype.kind == "f" or np.bincount(y, minlength=2).min() >= 2:
                return Rows(views, y, groups)

    return draw


def _flipped(rng, signal):
    """A quarter are positive, and one label in twenty is wrong."""
    true = signal + 0.5 * rng.normal(size=len(signal)) > 1.2
    return (true ^ (rng.random(len(signal)) < 0.05)).astype(int)


def _defects(rng, signal):
    """A third have at least one."""
    return (rng.poisson(0.16 * np.exp(1.2 * signal)) > 0).astype(int)


def _votes(rng, signal):
    """Two in five get the vote of most of three raters, who now and then are far off."""
    opinions = signal + 0.5 * rng.standard_cauchy(size=(3, len(signal)))
    return ((opinions > 0.7).sum(axis=0) >= 2).astype(int)


def _counts(rng, signal):
    return rng.poisson(12 * np.exp(0.2 * signal)) + 1.0


def uneven_groups(rng, n):
    """Groups of 1 to about 25 rows."""
    return np.arange(n).repeat(np.ceil(rng.lognormal(1.3, 0.8, size=n)).astype(int))[:n]


def regimes(rng, n):
    """A series whose level jumps now and then."""
    rows = series(memory=0.4)(rng, n)
    jumps = (rng.random(n) < 0.01) * rng.normal(scale=0.6, size=n)
    return Rows(rows.views, rows.y + jumps.cumsum(), time=rows.time)


TUNING: dict[str, World] = {
    "accuracy near 0.7": classes([0.5, 0.5], 1.25),
    "accuracy near 0.97": classes([0.5, 0.5], 3.8),
    "5% positives": classes([0.95, 0.05], 1.8),
    "three centres": classes([0.5, 0.3, 0.2], 1.8),
    "grouped centres": classes([0.6, 0.4], 1.6, small_groups),
    "centres at 9 sites": classes([0.6, 0.4], 1.6, sites(8, 4, 3, 2, 2, 1, 1, 1, 1)),
    "centres, one large site": classes([0.6, 0.4], 1.6, sites(30, *[1] * 8)),
    "sums": numbers(),
    "grouped sums": numbers(grouping=small_groups),
    "sums at 9 sites": numbers(grouping=sites(8, 4, 3, 2, 2, 1, 1, 1, 1)),
    "sums, one large site": numbers(grouping=sites(30, *[1] * 8)),
    "chess": real("chess", "class"),
    "wine": real("winequality-red", "quality"),
}

_UNEQUAL, _DOMINATED = sites(*0.85 ** np.arange(15)), sites(20, *[1] * 11)
CHECK: dict[str, World] = {
    "even classes": risks(1.2),
    "10% positives": risks(1.0, -2.85),
    "accuracy near 0.95": clear_cut,
    "three classes": risks(1.5, grades=3),
    "classes in small groups": risks(1.2, grouping=small_groups),
    "classes at 15 unequal sites": risks(1.2, -0.7, _UNEQUAL),
    "classes, one site holds 65%": risks(1.2, grouping=_DOMINATED),
    "regression": amounts(0.8),
    "regression in small groups": amounts(0.8, grouping=small_groups),
    "regression at 15 unequal sites": amounts(0.8, grouping=_UNEQUAL),
    "regression, one site holds 65%": amounts(0.8, grouping=_DOMINATED),
    "heavy tails": amounts(1.2, tails=3),
    "telco-churn": real("telco-churn", "Churn", "customerID"),
    "california": real("california-housing", "median_house_value"),
    "noise": risks(0.0),
    "weak signal": risks(0.4),
    "independent series": series(),
    "series with memory": series(memory=0.9),
    "drifting series": series(memory=0.5, drift=0.08),
    "growing errors": series(growth=1.5),
    "seasonal series": series(memory=0.3, season=1.0),
    "drifting classes": series(memory=0.5, drift=0.03, classify=True),
    "flipped labels": curved(_flipped),
    "flipped labels in uneven groups": curved(_flipped, uneven_groups),
    "defects": curved(_defects),
    "defects in uneven groups": curved(_defects, uneven_groups),
}
UNSEEN: dict[str, World] = {
    "votes": curved(_votes),
    "votes in uneven groups": curved(_votes, uneven_groups),
    "counts": curved(_counts),
    "counts in uneven groups": curved(_counts, uneven_groups),
    "vehicle": real("vehicle", "Class"),
    "Auto": real("Auto", "mpg", "name"),
    "series with jumps": regimes,
}
WORLDS = TUNING | CHECK | UNSEEN
