"""How a method's splits relate to each other. Code asks for these traits, not for a name."""

from dataclasses import dataclass
from typing import Literal

Design = Literal[
    "single", "subsamples", "folds", "loo", "bootstrap", "rolling", "other", "apparent"
]


@dataclass(frozen=True)
class Traits:
    holds_out: bool = True  # whether test rows are kept out of training
    one_split: bool = False
    partition: bool = False  # whether each repeat tests every row once
    leaves_one_out: bool = False  # whether each split tests one row, or one group
    with_replacement: bool = False  # whether training sets hold copies of rows
    # What shows how much an estimate varies between samples, if anything does.
    variance_from: Literal["rows", "splits"] | None = None

    @property
    def is_kfold(self) -> bool:
        return self.partition and not self.leaves_one_out


TRAITS: dict[Design, Traits] = {
    "single": Traits(one_split=True, variance_from="rows"),
    "subsamples": Traits(variance_from="splits"),
    "folds": Traits(partition=True, variance_from="splits"),
    "loo": Traits(partition=True, leaves_one_out=True, variance_from="rows"),
    "bootstrap": Traits(with_replacement=True),
    "rolling": Traits(),
    "other": Traits(),
    "apparent": Traits(holds_out=False),
}
