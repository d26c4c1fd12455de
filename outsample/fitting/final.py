"""A model fitted on all rows, to be used."""

from dataclasses import replace

import numpy as np

from outsample.core.errors import RunError
from outsample.fitting.plan import Plan
from outsample.fitting.threads import fitting_conditions
from outsample.fitting.tuning import choose
from outsample.fitting.workspace import Workspace
from outsample.models.encoding import FeatureTable
from outsample.models.fitted import FittedModel
from outsample.models.training import Training


def fit_all(plan: Plan, label: str) -> FittedModel:
    """Tuned and fitted as in any split, on every row, those of the test set included."""
    space = Workspace(replace(plan, dataset=plan.whole, table=FeatureTable(plan.whole.X)))
    model, rows = plan.models[label], space.layout.in_time_order(np.arange(len(plan.whole)))
    with fitting_conditions(space, alone=True):
        if model.candidates:
            (choice,) = choose(space, [model], rows, next(iter(plan.methods.values())).config)
            if choice.candidate is None:
                raise RunError(f'the model "{label}" on all rows: {choice.error}')
            model = choice.candidate
        training = Training(plan.whole, space.plan.table, rows, rows[:1], plan.settings.seed)
        return training.as_fitted(model, training.fit(model, training.features(model)[0]))
