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
    represents_all_rows: bool = True  # whether its fits stand for the one on all rows

    @property
    def is_kfold(self) -> bool:
        return self.partition and not self.leaves_one_out


TRAITS: dict[Design, Traits] = {
    "single": Traits(one_split=True),
    "subsamples": Traits(),
    "folds": Traits(partition=True),
    "loo": Traits(partition=True, leaves_one_out=True),
    "bootstrap": Traits(with_replacement=True),
    "rolling": Traits(),
    "other": Traits(represents_all_rows=False),
    "apparent": Traits(holds_out=False),
}
