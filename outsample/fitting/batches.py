"""Cutting a method's fits into batches. Their bounds depend on the plan alone."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from outsample.fitting.workspace import Workspace
from outsample.models.model import Model
from outsample.splits.derived import halves, inner_folds
from outsample.splits.methods import Apparent, Method
from outsample.splits.splits import Splits

# About how many numbers a batch works on: enough to hide overhead, few enough to stay in cache.
BATCH_CELLS = 500_000
MAX_BATCH = 2_048


@dataclass(frozen=True)
class Batch:
    method: str
    extra: bool  # whether these are the method's extra splits
    models: tuple[str, ...]
    start: int
    stop: int
    fits: int
    every_row: bool  # whether training rows are predicted too
    alone: bool  # a fit that nothing runs beside may use every core

    @property
    def key(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:24]


@dataclass(frozen=True, eq=False)
class MethodPlan:
    name: str
    config: Method
    splits: Splits
    extra: Splits | None  # the bootstrap's fit on all rows, or conservative_z's halves
    batches: tuple[Batch, ...]

    @property
    def fits(self) -> int:
        return sum(batch.fits for batch in self.batches)


def plan_method(label: str, method: Method, splits: Splits, space: Workspace) -> MethodPlan:
    seed, extra = space.plan.settings.seed, None
    if splits.design == "bootstrap":
        extra = Apparent().split(space.layout, seed)
    elif getattr(method, "interval", None) == "conservative_z":
        extra = halves(space.layout, splits, splits.resolved["stratify"], seed)
    if any(model.candidates for model in space.plan.models.values()):
        inner_folds(
            space.layout.take(splits.first.train(0)), seed, getattr(method, "gap", 0)
        )  # fails before any fit
    every_row = splits.design == "bootstrap" or space.plan.settings.train_scores
    batches = list(_batches(label, splits, space, extra=False, every_row=every_row))
    if extra:
        batches += _batches(label, extra, space, extra=True, every_row=False)
    return MethodPlan(label, method, splits, extra, tuple(batches))


def _batches(
    label: str, splits: Splits, space: Workspace, *, extra: bool, every_row: bool
) -> Iterator[Batch]:
    n, first = len(space.dataset), splits.first
    asked = n if every_row else -(-len(first.tested) // len(first))
    # Training sets that are listed, or given as weights, take room too.
    listed = n if every_row or first.trains is not None else 0
    refitted, groups = [], []
    for model in space.plan.models.values():
        if not model.candidates and (shortcut := space.shortcut(model, asked)):
            width = space.plan.table.encoded.width if shortcut.solve else 0
            cells = listed + shortcut.cells(n, width, space.classes, asked, every_row)
            groups.append(([model], int(min(BATCH_CELLS // cells, MAX_BATCH))))
        else:
            refitted.append(model)
    if refitted:
        groups.insert(0, (refitted, _refit_size(refitted, len(splits), space)))
    for models, largest in groups:
        count = -(-len(splits) // max(largest, 1))
        for part in range(count):
            start, stop = (len(splits) * k // count for k in (part, part + 1))
            fits = (stop - start) * sum(model.fits for model in models)
            labels = tuple(model.name for model in models)
            yield Batch(label, extra, labels, start, stop, fits, every_row, len(splits) == 1)


def _refit_size(models: Sequence[Model], splits: int, space: Workspace) -> int:
    """Small enough that workers finish together, and that a crash loses little."""
    at_least = 12 if all(model.quick for model in models) else 64
    cells = len(space.dataset) * len(space.dataset.features)
    return min(splits // at_least, BATCH_CELLS // max(cells, 1), 64)
