"""What takes further fits: the tables that `inspect` asks for, and `result.model`."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from outsample.core.errors import RunError
from outsample.core.finding import Finding
from outsample.estimates.chance import chance_table
from outsample.estimates.coefficients import Coefficient, coefficients
from outsample.estimates.importance import importance_table
from outsample.estimates.learning_curve import curve_table
from outsample.fitting.accumulator import Accumulator
from outsample.fitting.derived import PASSES, derived_name
from outsample.fitting.driver import Driver
from outsample.fitting.method_plan import Purpose
from outsample.models.raw_rows import for_raw_rows
from outsample.results.result import Result

ROWS_AT_ONCE = 1_000_000  # over all the passes whose predictions are held at one time


def inspect_models(driver: Driver) -> dict[str, pd.DataFrame]:
    plan, tables = driver.plan, {}
    metric, wanted = plan.inspected_metric, plan.settings.inspect
    if "importance" in wanted:
        tables["importance"] = importance_table(_passes(driver, "importance"), metric)
    if "learning_curve" in wanted:
        tables["learning_curve"] = curve_table(_passes(driver, "learning_curve"), metric)
    if "chance" in wanted:
        tables["chance"] = chance_table(_passes(driver, "chance"), metric)
    if "coefficients" in wanted:
        tables["coefficients"] = pd.DataFrame(
            _coefficients(driver), columns=list(Coefficient._fields)
        )
    return tables


def _passes(driver: Driver, purpose: Purpose) -> Iterator[Accumulator]:
    plan, count = driver.plan, PASSES[purpose]
    step, errors = max(1, ROWS_AT_ONCE // len(plan.dataset)), dict[str, str]()
    for first in range(0, count, step):
        names = [derived_name(purpose, number) for number in range(first, min(first + step, count))]
        for each in driver.fit_together(list(map(plan.method, names)), plan.inspected_models):
            if each.errors:
                errors.setdefault(each.model.name, next(iter(each.errors.values())))
            yield each
    for model, error in errors.items():
        message = f"Fits of {model} for {purpose} failed, and are left out of that table: {error}"
        driver.noted.append(Finding("inspect_failed", message))


def _coefficients(driver: Driver) -> Iterator[Coefficient]:
    plan = driver.plan
    for name in plan.inspected_models:
        if plan.models[name].is_linear:
            try:
                fitted = driver.fit_final(name, plan.refit)
            except RunError:
                continue  # its splits have failed too, and a finding says why
            yield from coefficients(plan.models[name], fitted, plan.dataset)


def with_model(result: Result, driver: Driver) -> Result:
    """With the first-ranked of the models that are fitted here, on all rows but the test set's."""
    plan = driver.plan
    name = next((each for each in result.ranking if not plan.models[each].given), None)
    if name is None:
        return result
    fitted = driver.fit_final(name, plan.refit)
    return replace(result, model=for_raw_rows(fitted, plan.dataset))
