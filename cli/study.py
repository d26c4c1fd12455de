"""Measure the bias and variance of each resampling method on this table."""

import json
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from outsample.cli.arguments import add_common_arguments, store_option
from outsample.cli.progress import progress_bar
from outsample.cli.source import add_source_arguments, config_from
from outsample.cli.stdout import diverted
from outsample.core.errors import RunError
from outsample.flows.options import Options
from outsample.flows.server import prefect_server
from outsample.flows.tracked import keeping_results
from outsample.tracking.location import Location

if TYPE_CHECKING:
    from outsample.config.schema import Config
    from outsample.study.trials import StudyResult


def add_arguments(parser: ArgumentParser) -> None:
    add_source_arguments(parser)
    add_common_arguments(parser)


def run(args: Namespace) -> int:
    config = config_from(args)
    try:
        with diverted(), progress_bar() as on_progress:
            options = Options(args.store, args.jobs, args.dask, on_progress=on_progress)
            result = _untracked(config, options) if args.no_track else _tracked(config, options)
    except RunError as error:
        if error.result is not None:
            _print(error.result, args.json)
        raise
    _print(result, args.json)
    return 0


def _untracked(config: "Config", options: Options) -> "StudyResult":
    from outsample.data.loading import load
    from outsample.study.design import design_study
    from outsample.study.trials import run_study

    return run_study(design_study(load(config), config), options.compute, options.on_progress)


def _tracked(config: "Config", options: Options) -> "StudyResult":
    with keeping_results() as keep, prefect_server() as connect:
        from outsample.flows.study import run_study_flow

        connect()
        return run_study_flow(config, options, keep)


def _print(result: "StudyResult", as_json: bool) -> None:
    from outsample.report.study import study_blocks
    from outsample.report.terminal import print_blocks

    if as_json:
        print(json.dumps(result.to_dict(), allow_nan=False))
        return
    print_blocks(study_blocks(result))
    if result.run_id and result.tracking_uri:
        location = Location(result.tracking_uri)
        where = f"outsample ui{store_option(location)}" if location.is_database else location
        print(f"\nStored as run {result.run_id}. To browse it: {where}")
