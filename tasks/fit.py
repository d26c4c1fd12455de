"""Fit models on one method's splits, or on all rows."""

import pandas as pd

from outsample.estimates.repeats import enough_repeats
from outsample.fitting.accumulator import Accumulator
from outsample.fitting.driver import Driver
from outsample.models.fitted import FittedModel
from outsample.results.inspecting import inspect_models
from outsample.tasks.step import step


@step("fit {method}")
def fit(driver: Driver, method: str) -> list[Accumulator]:
    return driver.fit(driver.plan.method(method), driver.plan.models, enough_repeats)


@step("inspect")
def inspect(driver: Driver) -> dict[str, pd.DataFrame]:
    return inspect_models(driver)


@step("refit {model}")
def refit(driver: Driver, model: str) -> FittedModel:
    return driver.fit_final(model)
