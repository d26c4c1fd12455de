"""How an estimator is given the weights of its training rows."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from outsample.models.parts import Part
from outsample.models.traits import traits


def weight_options(estimator: Any) -> tuple[str, ...]:
    """The options of its `fit` that take them; none if its model cannot be weighted.

    In a Pipeline, every step that can gets them, as a row of weight 2 stands for two rows.
    """
    if type(estimator) is Pipeline:
        steps = [(name, weight_options(step)) for name, step in estimator.steps]
        if not steps[-1][1]:
            return ()
        return tuple(f"{name}__{option}" for name, options in steps for option in options)
    if has_fit_parameter(estimator, "sample_weight"):
        return ("sample_weight",)
    if not traits(estimator).inputs.forwards_options:
        return ()
    inner = {weight_options(part.estimator) for part in Part.of(estimator).inner_models()}
    options = inner.pop() if len(inner) == 1 else ()
    # An ensemble takes no option that names a step.
    return () if hasattr(estimator, "estimators") and "__" in "".join(options) else options
