"""One method's part of the plan."""

from dataclasses import dataclass
from typing import Literal

from outsample.data.dataset import Dataset
from outsample.models.encoding import FeatureTable
from outsample.models.model import Model
from outsample.splits.heats import most_heats
from outsample.splits.methods import Method
from outsample.splits.rolling import Extent
from outsample.splits.splits import Splits

# final: the fitted model itself is wanted. The last three serve `inspect`.
Purpose = Literal["estimate", "final", "importance", "learning_curve", "chance"]


@dataclass(frozen=True, eq=False)
class MethodPlan:
    """Some splits, and the rows that they split."""

    name: str
    config: Method
    dataset: Dataset
    table: FeatureTable
    splits: Splits
    extra: Splits | None = None  # the bootstrap's fit on all rows, or conservative_z's halves
    every_row: bool = False  # whether training rows are predicted too
    purpose: Purpose = "estimate"

    @property
    def gap(self) -> Extent:
        """In time, what lies between training and test rows. Inner folds keep it too."""
        return getattr(self.config, "gap", 0)

    @property
    def alone(self) -> bool:
        """Whether it takes one fit for each model, which may then use every core."""
        return len(self.splits) == 1 and self.extra is None

    def splits_of(self, extra: bool) -> Splits:
        return self.extra if extra and self.extra else self.splits

    def fits(self, model: Model, ran: Splits | None = None) -> int:
        """At most. Fits of all kinds, those that a shortcut or a path stands in for included."""
        splits = ran or self.splits
        fits = (len(splits) + len(self.extra or ())) * model.fits
        if model.races:
            for each in filter(None, (splits, self.extra)):
                fits += most_heats(each, self.dataset.layout) * len(model.candidates)
        return fits
