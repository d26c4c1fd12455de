"""The steps of the evaluation flow."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd
from prefect import get_run_logger

from outsample.config.schema import Config
from outsample.fitting.driver import Driver
from outsample.fitting.plan import Plan
from outsample.flows.notifying import link_lines
from outsample.flows.options import Options
from outsample.report.answer import short_answer
from outsample.results.failures import raise_for_failure, why_not_registered
from outsample.results.gate import gate_of
from outsample.results.metadata import describe_plan
from outsample.results.result import Result
from outsample.results.summary import models_to_test
from outsample.tasks.fit import fit, refit
from outsample.tasks.load import load
from outsample.tasks.open_run import fits_are_kept, open_run
from outsample.tasks.optional import reached_prefect
from outsample.tasks.resample import resample
from outsample.tasks.score import judge, score
from outsample.tasks.track import publish, register, track
from outsample.tracking.location import locate
from outsample.tracking.recording import Recording
from outsample.tracking.reference import find_reference
from outsample.tracking.store import open_store

# It is handed the result after each step that adds to it, since the next step may fail.
Keep = Callable[[Result], object]


def steps(config: Config, frame: pd.DataFrame | None, options: Options, keep: Keep) -> Result:
    dataset = load(config, frame)
    plan = resample(dataset, config)
    about = describe_plan(plan)
    gate = gate_of(config, about)
    store = open_store(locate(options.store, config.tracking.uri), create=True)
    reference = find_reference(store, config.name, gate) if gate else None
    name = config.tracking.register_as

    with open_run(
        plan, about, config, store, options.compute, not options.refit, options.on_progress
    ) as (driver, record):
        held_out = [each for m in plan.methods for each in fit(driver, m, list(plan.models))]
        if plan.test:
            held_out += fit(driver, plan.test.name, models_to_test(plan, held_out))
        keep(result := score(plan, held_out, driver.counts, driver.findings))
        if gate:
            keep(result := judge(result, gate, reference))
        options.on_scored(result)
        get_run_logger().info("%s", short_answer(result))
        with fits_are_kept():
            keep(result := track(record, plan, result))
            if name and not why_not_registered(result):
                keep(result := _registered(driver, record, plan, result, name))
            record.finish(result)

    for line in link_lines(result):
        get_run_logger().info("%s", line)
    reached_prefect(lambda: publish(result))
    raise_for_failure(result, registering=bool(name))
    return result


def _registered(driver: Driver, record: Recording, plan: Plan, result: Result, name: str) -> Result:
    from outsample.tracking.registry import registered_version

    assert result.chosen
    version = registered_version(record.runs)
    version = version or register(record, plan, result, refit(driver, result.chosen), name)
    return replace(result, registered=version)
