"""Measure the bias and variance of each resampling method on this table."""

import json
from argparse import ArgumentParser, Namespace

from outsample.cli.progress import progress_bar
from outsample.cli.run import add_arguments as add_run_arguments
from outsample.cli.run import store_option
from outsample.cli.source import config_from
from outsample.cli.stdout import diverted
from outsample.study.job import StudyJob


def add_arguments(parser: ArgumentParser) -> None:
    add_run_arguments(parser)


def run(args: Namespace) -> int:
    job = StudyJob(config_from(args), store=args.store, jobs=args.jobs, dask=args.dask)
    try:
        with diverted(), progress_bar() as job.on_progress:
            job.run_untracked() if args.no_track else _run_tracked(job)
    finally:
        if job.outcome:
            _print(job, args.json)
    return 0


def _run_tracked(job: StudyJob) -> None:
    from outsample.flows.server import prefect_server

    with prefect_server() as connect:
        job.check()
        from outsample.flows.study import run_study_flow

        connect()
        run_study_flow(job)


def _print(job: StudyJob, as_json: bool) -> None:
    from outsample.report.study import study_blocks
    from outsample.report.terminal import print_blocks

    assert job.outcome
    if as_json:
        print(json.dumps(job.outcome.to_dict(), allow_nan=False))
        return
    print_blocks(study_blocks(job.outcome))
    if job.outcome.run_id:
        location = job.store.location
        where = f"outsample ui{store_option(location)}" if location.is_database else location
        print(f"\nStored as run {job.outcome.run_id}. To browse it: {where}")
