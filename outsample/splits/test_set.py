"""The test set of `data.test`, which is set aside before anything else is split."""

from collections.abc import Iterable
from typing import Self

import numpy as np

from outsample.core.errors import InputError
from outsample.splits.block import SplitBlock, others
from outsample.splits.layout import Layout
from outsample.splits.methods import Holdout, Method, Rolling
from outsample.splits.pairs import as_splits, find_leak
from outsample.splits.rolling import Extent
from outsample.splits.source import Source


class TestSet(Method):
    kind: str = "test"
    gap: Extent = 0  # with time: that of the first rolling method

    @classmethod
    def beside(cls, methods: Iterable[Method]) -> Self:
        return cls(gap=next((each.gap for each in methods if isinstance(each, Rolling)), 0))


def set_aside(
    whole: Source, test_rows: int, share: float | None, gap: Extent, seed: int
) -> SplitBlock | None:
    """The rows of a second file; else a share of the rows: the latest, or a stratified draw."""
    layout = whole.layout
    if test_rows:
        rows = np.arange(layout.n - test_rows, layout.n)
        if leak := find_leak(others(rows, layout.n), rows, whole):
            raise InputError(
                f"the main table and this file make a split that {leak}. Move those rows."
            )
        return as_splits([(None, rows)], whole).first
    if share is None:
        return None
    if layout.time is not None:
        size = Layout(layout.y, layout.classify).test_units(share)
        return Rolling(folds=1, test_size=size, gap=gap).split(layout, seed).first
    return Holdout(kind="test", test_size=share).split(layout, seed).first
