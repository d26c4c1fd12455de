"""What each split holds, in the table's own terms: its dates, or its groups."""

from itertools import pairwise

import numpy as np
import pandas as pd

from outsample.core.arrays import Array
from outsample.data.dataset import Dataset
from outsample.splits.splits import Splits

MOST_NAMED = 20


def split_names(dataset: Dataset, splits: Splits) -> dict[str, Array]:
    """Columns for the table `splits`."""
    if dataset.time is not None:
        return _dates(dataset.time, splits)
    if dataset.group_labels is not None:
        return {"test_groups": _groups(dataset.group_labels, splits)}
    return {}


def _dates(time: Array, splits: Splits) -> dict[str, Array]:
    ends = [
        (time[train].min(), time[train].max(), time[test].min(), time[test].max())
        for train, test in splits
    ]
    names = ("train_start", "train_end", "test_start", "test_end")
    return dict(zip(names, np.array(ends).T, strict=True))


def _groups(labels: Array, splits: Splits) -> Array:
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    names, texts = [_text(label) for label in distinct], []
    for repeat in range(splits.repeats):
        block = splits.block(splits.starts[repeat], splits.starts[repeat + 1])
        split, code = np.divmod(
            np.unique(block.owner * len(names) + codes[block.tested]), len(names)
        )
        for start, stop in pairwise(np.searchsorted(split, np.arange(len(block) + 1)).tolist()):
            text = ", ".join(names[each] for each in code[start:stop][:MOST_NAMED].tolist())
            more = stop - start - MOST_NAMED
            texts.append(f"{text} and {more:,} more" if more > 0 else text)
    return np.array(texts, dtype=object)


def _text(label: object) -> str:
    """Ids that were read as numbers are written without a decimal point."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)
