"""The resampling methods. Each is one class: its options, and how it splits a layout."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, model_validator

from outsample.core.errors import InputError, suggest
from outsample.core.limits import MAX_FITS
from outsample.core.section import Section
from outsample.splits import given
from outsample.splits.block import SplitBlock, others
from outsample.splits.layout import Layout
from outsample.splits.pairs import as_splits, check_leaks
from outsample.splits.rolling import Extent, rolling_block
from outsample.splits.source import Source
from outsample.splits.splits import AUTO, Splits, partition_design

BootstrapRule = Literal["simple", "oob", "loo_boot", "b632", "b632plus", "optimism"]
BOOTSTRAP_RULES = get_args(BootstrapRule)
MOST_AUTO_REPEATS = 5


def _share_or_count(size: float) -> float:
    if not (0 < size < 1 or (size >= 1 and size.is_integer())):
        raise ValueError("give a share between 0 and 1, or a whole number of rows or groups.")
    return size


def _auto_as_none(repeats: Any) -> Any:
    if isinstance(repeats, str) and repeats != AUTO and not repeats.isdecimal():
        raise ValueError("give a number of repeats, or auto.")
    return None if repeats == AUTO else repeats


TestSize = Annotated[float, AfterValidator(_share_or_count)]
Repeats = Annotated[int, Field(ge=1, le=MAX_FITS)]
Interval = Literal["influence", "corrected_t", "conservative_z", "none"]


class Method(Section):
    kind: str
    keeps_time_order: ClassVar[bool] = False

    def split(self, layout: Layout, seed: int, source: Source | None = None) -> Splits:
        raise NotImplementedError


class Stratifiable(Method):
    stratify: bool | None = None

    def stratified(self, layout: Layout) -> bool:
        return layout.classify if self.stratify is None else self.stratify


class Holdout(Stratifiable):
    kind: str = "holdout"
    test_size: TestSize = 1 / 3

    def split(self, layout: Layout, seed: int, source: Source | None = None) -> Splits:
        return self._holdouts(layout, seed, 1)

    def _holdouts(self, layout: Layout, seed: int, repeats: int) -> Splits:
        count, strata = layout.test_units(self.test_size), layout.strata(self.stratified(layout))
        return Splits.drawn(
            "single" if repeats == 1 else "subsamples",
            lambda rng: SplitBlock.of(layout.n, [layout.draw_test(strata, count, rng)]),
            (seed, self.kind),
            repeats=repeats,
            resolved={"stratify": self.stratified(layout)},
        )


class Subsample(Holdout):
    kind: str = "subsample"
    repeats: Repeats = 30
    interval: Interval = "influence"

    def split(self, layout: Layout, seed: int, source: Source | None = None) -> Splits:
        return self._holdouts(layout, seed, self.repeats)


class KFold(Stratifiable):
    kind: str = "kfold"
    folds: int | None = Field(None, ge=2)
    repeats: Annotated[Repeats | None, BeforeValidator(_auto_as_none)] = None
    interval: Interval = "influence"

    def split(self, layout: Layout, seed: int, source: Source | None = None) -> Splits:
        folds = self.folds or min(10, layout.units)
        if folds > layout.units:
            raise InputError(
                f"{folds} folds need as many {layout.noun}, and there are {layout.units}. "
                "Use fewer folds."
            )
        each_alone = folds == layout.units  # further repeats would be copies
        repeats = self.repeats or (1 if each_alone or layout.n > 10_000 else MOST_AUTO_REPEATS)
        # Nadeau and Bengio's standard errors rest on the number of splits, so they get them all.
        auto = self.repeats is None and repeats > 1 and self.interval in ("influence", "none")
        strata = layout.strata(self.stratified(layout))
        return Splits.drawn(
            partition_design(folds, layout.units),
            lambda rng: SplitBlock.of_folds(layout.deal_folds(strata, folds, rng)),
            (seed, self.kind),
            repeats=repeats,
            each=folds,
            resolved={
                "folds": folds,
                "repeats": AUTO if auto else repeats,
                "stratify": self.stratified(layout),
            },
        )


class LeaveOneOut(Method):
    kind: str = "loo"

    def split(self, layout: Layout, seed: int, source: Source | None = None) -> Splits:
        return Splits.fixed("loo", [SplitBlock.of_folds(layout.unit)])


class Bootstrap(Method):
    kind: str = "bootstrap"
    repeats: Repeats = 200
    stratify: bool = False
    splits: str | None = None
    headline: BootstrapRule | None = None

    def split(self, layout: Layout, seed: int, source: Source | None = None) -> Splits:
        n = layout.n
        if self.splits and source:
            trains = [
                others(test, n) if train is None else train
                for train, test in given.from_file(source.folder / self.splits, source)
            ]
            rounds = [SplitBlock.of(n, [others(train, n)], [train]) for train in trains]
            check_leaks(rounds, source)
            return Splits.fixed("bootstrap", rounds, repeats=len(rounds))
        strata = layout.strata(True) if self.stratify else None

        def draw(rng: np.random.Generator) -> SplitBlock:
            counts = layout.resample(strata, rng)
            left_out = np.flatnonzero(counts == 0)
            return SplitBlock(
                n, left_out, np.array([0, len(left_out)]), [np.arange(n).repeat(counts)]
            )

        return Splits.drawn("bootstrap", draw, (seed, self.kind), repeats=self.repeats)


class Rolling(Method):
    kind: str = "rolling"
    folds: Repeats | None = None
    test_size: Extent | None = None
    gap: Extent = 0
    window: Extent | None = None
    keeps_time_order: ClassVar[bool] = True

    def split(self, layout: Layout, seed: int, source: Source | None = None) -> Splits:
        if layout.time is None:
            raise InputError("rolling needs to know the rows' order. Set data.time (--time).")
        block = rolling_block(layout.time, self.folds, self.test_size, self.gap, self.window)
        return Splits.fixed("rolling", [block], folds=self.folds or len(block))


def _name_of_splits(splits: Any) -> Any:
    return splits if splits is None or isinstance(splits, str) else type(splits).__name__


class Predefined(Method):
    """Splits from a column, a file or, in Python, a scikit-learn splitter or index pairs."""

    kind: str = "predefined"
    column: str | None = None
    splits: Annotated[Any, PlainSerializer(_name_of_splits)] = None
    keeps_time_order: ClassVar[bool] = True  # splits that break the order are refused when read

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.column is None) == (self.splits is None):
            raise ValueError("predefined takes either `column: NAME` or `splits: FILE`.")
        return self

    def split(self, layout: Layout, seed: int, source: Source | None = None) -> Splits:
        assert source is not None
        if self.column is not None:
            pairs = given.from_column(self.column, source)
        elif isinstance(self.splits, str | Path):
            pairs = given.from_file(source.folder / self.splits, source)
        else:
            pairs = given.from_python(self.splits, source, seed)
        return as_splits(pairs, source)


class Apparent(Method):
    kind: str = "apparent"
    keeps_time_order: ClassVar[bool] = True

    def split(self, layout: Layout, seed: int, source: Source | None = None) -> Splits:
        rows = np.arange(layout.n)
        return Splits.fixed(
            "apparent", [SplitBlock.of(layout.n, [rows], [layout.in_time_order(rows)])]
        )


METHODS: dict[str, type[Method]] = {
    method.model_fields["kind"].default: method
    for method in (Holdout, Subsample, KFold, LeaveOneOut, Bootstrap, Rolling, Predefined, Apparent)
}


def parse_method(definition: Any) -> Method:
    """A method from a kind, a definition, a scikit-learn splitter or index pairs."""
    if isinstance(definition, Method):
        return definition
    if isinstance(definition, str):
        definition = {"kind": definition}
    if isinstance(definition, Mapping):
        kind = definition.get("kind")
        if kind is None:
            raise ValueError(f"a method needs a kind. Choose from: {', '.join(METHODS)}.")
        if not isinstance(kind, str) or kind not in METHODS:
            raise ValueError(f'unknown method "{kind}". {suggest(kind, METHODS)}')
        return METHODS[kind].model_validate(definition)
    if hasattr(definition, "split"):
        return Predefined(splits=definition)
    if isinstance(definition, Iterable):
        return Predefined(splits=list(definition))
    raise ValueError(f"{definition!r} is not a method. Choose from: {', '.join(METHODS)}.")
