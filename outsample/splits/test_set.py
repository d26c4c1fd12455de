"""The test set of `data.test`, which is set aside before anything else is split."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

import numpy as np

from outsample.errors import InputError
from outsample.splits.block import Block, others
from outsample.splits.layout import Layout
from outsample.splits.methods import Holdout, Method, Rolling
from outsample.splits.pairs import as_splits, find_leak
from outsample.splits.rolling import Extent

if TYPE_CHECKING:
    from outsample.data.dataset import Dataset


class TestSet(Method):
    kind: str = "test"
    gap: Extent = 0  # with time: that of the first rolling method

    @classmethod
    def beside(cls, methods: Iterable[Method]) -> Self:
        return cls(gap=next((each.gap for each in methods if isinstance(each, Rolling)), 0))


def set_aside(whole: "Dataset", share: float | None, gap: Extent, seed: int) -> Block | None:
    """The rows of a second file; else a share of the rows: the latest, or a stratified draw."""
    layout = Layout.of(whole)
    if whole.test_rows:
        rows = np.arange(len(whole) - whole.test_rows, len(whole))
        if leak := find_leak(others(rows, len(whole)), rows, whole):
            raise InputError(
                f"the main table and this file make a split that {leak}. Move those rows."
            )
        return as_splits([(None, rows)], whole, layout).first
    if share is None:
        return None
    if layout.time is not None:
        size = Layout(layout.y, layout.classify).test_units(share)
        return Rolling(folds=1, test_size=size, gap=gap).split(layout, seed).first
    return Holdout(kind="test", test_size=share).split(layout, seed).first
