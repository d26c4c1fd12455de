"""The steps of the evaluation flow."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd
from prefect import get_run_logger

from outsample.config.schema import Config
from outsample.fitting.driver import Driver
from outsample.fitting.plan import Plan
from outsample.flows.lineup import line_up
from outsample.flows.notifying import link_lines
from outsample.flows.options import Options
from outsample.report.answer import short_answer
from outsample.results.failures import raise_for_failure, why_not_registered
from outsample.results.inspecting import with_model
from outsample.results.metadata import describe_plan
from outsample.results.result import Result
from outsample.tasks.fit import fit, inspect, refit
from outsample.tasks.load import load
from outsample.tasks.open_run import fits_are_kept, open_run
from outsample.tasks.optional import reached_prefect
from outsample.tasks.resample import resample
from outsample.tasks.score import judge, score
from outsample.tasks.track import promote, publish, register, track
from outsample.tracking.location import locate
from outsample.tracking.recording import Recording
from outsample.tracking.reference import find_reference
from outsample.tracking.store import open_store

# It is handed the result after each step that adds to it, since the next step may fail.
Keep = Callable[[Result], object]


def steps(config: Config, frame: pd.DataFrame | None, options: Options, keep: Keep) -> Result:
    dataset = load(config, frame)
    lineup = line_up(config, dataset, options.store, tracked=True)
    plan = resample(dataset, lineup.plan)
    about = describe_plan(plan)
    gate = lineup.gate(about)
    store = open_store(locate(options.store, config.tracking.uri), create=True)
    reference = find_reference(store, config.name, gate) if gate else None
    name = config.tracking.register_as if options.registers else None

    with open_run(
        plan, about, config, store, options.compute, options.reuse, options.on_progress
    ) as (driver, record):
        held_out = [each for method in plan.with_test for each in fit(driver, method)]
        inspected = inspect(driver) if config.inspect else {}
        keep(result := score(plan, held_out, driver.counts, driver.findings, inspected))
        if gate:
            keep(result := judge(result, gate, reference))
        if options.refit:
            keep(result := with_model(result, driver))
        options.on_scored(result)
        get_run_logger().info("%s", short_answer(result))
        with fits_are_kept():
            keep(result := track(record, plan, result))
            if name and not why_not_registered(result):
                keep(result := _registered(driver, record, plan, result, name))
            if name and config.tracking.promote:
                keep(result := promote(record, result, gate, lineup.rival, lineup.version))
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
