"""What fitting yields: one model's predictions for a block of splits, and how each fit went."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from outsample.core.arrays import Bools, Floats, Ints
from outsample.models.fitted import FittedModel
from outsample.models.model import Model
from outsample.models.outputs import Output, from_log
from outsample.splits.block import SplitBlock


@dataclass(eq=False)
class Fits:
    """Filled in as the splits are fitted. Dictionaries go by a split's place in the block."""

    output: Output  # for each row that was asked for, before any threshold
    exact: Bools  # whether a shortcut stood in for the fit
    separated: Bools  # whether a linear boundary separates its training classes
    errors: dict[int, str] = field(default_factory=dict)
    # The parameters that tuning chose, as JSON, and their value on the inner folds.
    tuned: dict[int, tuple[str, float]] = field(default_factory=dict)
    warnings: Counter[str] = field(default_factory=Counter)
    rounded: bool = False  # whether a shortcut's probabilities differ from a fit's by rounding
    threshold: float | None = None  # if one lay so near a probability that a split was refitted
    # These need the fitted model, so they are taken while it exists.
    scored: dict[str, Floats] = field(default_factory=dict)  # by "PART SCORER", then split
    model: FittedModel | None = None
    importance: dict[int, Floats] = field(default_factory=dict)
    # These two serve while it is being filled in.
    log_target: bool = False  # whether fits predict the target's logarithm
    thresholds: dict[int, float] = field(default_factory=dict)  # that tuning chose

    @classmethod
    def empty(cls, model: Model, classes: int, asked: SplitBlock) -> Self:
        size = len(asked.tested)
        output = Output(
            np.zeros(size, dtype=np.intp if classes else float),
            np.zeros((size, classes)) if model.has_proba else None,
            np.zeros(size) if model.has_score else None,
        )
        exact, separated = np.zeros((2, len(asked)), dtype=bool)
        return cls(output, exact, separated, log_target=model.view.log_target)

    def put(
        self, where: Bools | slice, output: Output, source: Bools | Ints | slice = slice(None)
    ) -> None:
        if self.log_target:
            output = Output(from_log(output.value))
        for mine, given in zip(self.output, output, strict=True):
            if mine is not None and given is not None:
                mine[where] = given[source]
