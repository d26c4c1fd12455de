"""The one function that fits: a batch in, predictions out, whatever process runs it."""

import json
import pickle
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Event
from typing import Self

import numpy as np

from outsample.core.errors import InputError
from outsample.core.secrets import masked, secrets_in
from outsample.fitting.batches import Batch, Choice, Heat
from outsample.fitting.conditions import fitting_conditions
from outsample.fitting.fits import Fits
from outsample.fitting.method_plan import MethodPlan
from outsample.fitting.plan import Plan
from outsample.fitting.predicting import Order, predict
from outsample.fitting.scorers import replay_scorers
from outsample.fitting.scoring import ScoredBatch, predictions_of, score_batch
from outsample.fitting.search import choose
from outsample.fitting.threshold import tuned_threshold
from outsample.fitting.workspace import Workspace
from outsample.models.model import Model
from outsample.models.outputs import at_threshold
from outsample.splits.block import SplitBlock
from outsample.system.pickling import pack


def fit(space: Workspace, batch: Batch, block: SplitBlock, asked: SplitBlock) -> Fits:
    model = space.plan.models[batch.model]
    if batch.heat:
        fits = _fit_heat(space, model, batch.heat, block)
    elif model.given:
        fits = _look_up(space, model, block, asked)
    else:
        fits = Fits.empty(model, space.classes, asked)
        orders = [Order(model, np.ones(len(block), dtype=bool), fits)]
        if model.candidates:
            nested = (choose(space, model, block.train(i)) for i in range(len(block)))
            orders = _of_choices(model, batch.choices or list(nested), fits)
        if model.tunes_threshold:
            _tune_thresholds(space, orders, block, fits)
        predict(space, orders, block, asked, batch.alone)
        if fits.thresholds and fits.output.proba is not None and space.truth.positive is not None:
            cuts = np.array([fits.thresholds.get(i, 0.5) for i in range(len(block))])[asked.owner]
            fits.output.value[:] = at_threshold(fits.output.proba, space.truth.positive, cuts)
    if fits.errors or fits.warnings:
        _mask_secrets(fits, secrets_in([model.estimator, model.config, space.scorers]))
    return fits


def _mask_secrets(fits: Fits, secrets: frozenset[str]) -> None:
    """An estimator's error or warning may quote a key that it was given."""
    fits.errors = {split: masked(error, secrets) for split, error in fits.errors.items()}
    warnings, fits.warnings = fits.warnings, Counter()
    for message, count in warnings.items():
        fits.warnings[masked(message, secrets)] += count


def _look_up(space: Workspace, model: Model, block: SplitBlock, asked: SplitBlock) -> Fits:
    """A frozen model has predicted every row already."""
    assert model.given
    fits, place = Fits.empty(model, space.classes, asked), model.given.positions(space.dataset)
    fits.put(slice(None), model.given.output, place[asked.tested])
    fits.exact[:] = True
    if space.scorers:
        made = predictions_of(space, model, fits, asked, 0, None)
        for i in range(len(block)):
            tested = (made.split == i) & np.isin(made.row, block.test(i))
            replay_scorers(space, made.take(tested & model.given.scored[place[made.row]]), fits, i)
    return fits


def _tune_thresholds(
    space: Workspace, orders: Sequence[Order], block: SplitBlock, fits: Fits
) -> None:
    for order in orders:
        for i in np.flatnonzero(order.splits).tolist():
            try:
                fits.thresholds[i] = tuned_threshold(space, order.model, block.train(i))
            except (InputError, ValueError) as error:
                fits.errors[i], order.splits[i] = f"cannot tune the threshold: {error}", False
                continue
            params, value = fits.tuned.get(i, ("{}", np.nan))
            fits.tuned[i] = (
                json.dumps(json.loads(params) | {"threshold": fits.thresholds[i]}),
                value,
            )


def _fit_heat(space: Workspace, model: Model, heat: Heat, block: SplitBlock) -> Fits:
    """`block` holds the heat's split once for each candidate."""
    split, only = block.cut(0, 1), np.ones(1, dtype=bool)
    candidates = [model.candidates[number] for number in heat.candidates]
    orders = [Order(each, only, Fits.empty(each, space.classes, split)) for each in candidates]
    predict(space, orders, split, split, alone=False, searching=True)
    fits = Fits.empty(model, space.classes, block)
    fits.log_target = False  # the candidates' predictions are in the target's units already
    for place, order in enumerate(orders):
        fits.put(slice(*block.bounds[place : place + 2]), order.fits.output)
        if order.fits.errors:
            fits.errors[place] = order.fits.errors[0]
    return fits


def _of_choices(model: Model, choices: Sequence[Choice], fits: Fits) -> list[Order]:
    """An order for each candidate that some split chooses."""
    orders: dict[Model, Order] = {}
    for i, choice in enumerate(choices):
        if choice.candidate is None:
            fits.errors[i] = choice.error
            continue
        if (candidate := model.candidates[choice.candidate]) not in orders:
            orders[candidate] = Order(candidate, np.zeros(len(choices), dtype=bool), fits)
        orders[candidate].splits[i] = True
        fits.tuned[i] = candidate.chosen_text, choice.value
    return list(orders.values())


@dataclass(frozen=True, eq=False)
class Record:
    scored: ScoredBatch
    fits: Fits | None  # if they are to be stored


class Fitter:
    """A plan, as one process holds it.

    It scores a batch where it fits it, because the bootstrap predicts every row in every round,
    and those predictions need not travel unless they are stored.
    """

    def __init__(self, plan: Plan, keeps_fits: bool, in_worker: bool = False) -> None:
        self.plan, self.keeps_fits, self._in_worker = plan, keeps_fits, in_worker
        self.stopped = Event()
        self._space: Workspace | None = None

    def pack(self) -> bytes:
        return pack((self.plan, self.keeps_fits))

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        plan, keeps_fits = pickle.loads(packed)
        return cls(plan, keeps_fits, in_worker=True)

    def workspace(self, method: str | MethodPlan) -> Workspace:
        """Only the latest is kept, since it may hold a matrix as large as the table."""
        space = self._space
        name = method if isinstance(method, str) else method.name
        if space is None or space.method.name != name:
            planned = self.plan.method(method) if isinstance(method, str) else method
            space = self._space = Workspace(self.plan, planned, self.stopped)
        return space

    def __call__(self, batch: Batch, stored: Fits | None = None) -> Record:
        """With `stored` predictions, it only scores them."""
        space = self.workspace(batch.method)
        block, asked = batch.blocks(space)
        with fitting_conditions(self.plan.sklearn_config, batch.alone, self._in_worker):
            fits = stored or fit(space, batch, block, asked)
            scored = score_batch(space, batch, block, asked, fits)
        return Record(scored, fits if self.keeps_fits and batch.fits else None)
