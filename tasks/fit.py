"""Fit models on one method's splits, or on all rows."""

from outsample.fitting.accumulator import Accumulator
from outsample.fitting.driver import Driver
from outsample.models.fitted import FittedModel
from outsample.tasks.step import step


@step("fit {method}")
def fit(driver: Driver, method: str, models: list[str]) -> list[Accumulator]:
    return driver.fit(driver.plan.method(method), models)


@step("refit {model}")
def refit(driver: Driver, model: str) -> FittedModel:
    return driver.fit_final(model)
