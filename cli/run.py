"""Evaluate models on a table, and keep the results in MLflow."""

import json
import shlex
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from outsample.cli.progress import progress_bar
from outsample.cli.source import add_source_arguments, config_from
from outsample.cli.stdout import diverted
from outsample.core.errors import RunError
from outsample.core.text import printable, short_id
from outsample.flows.tracked import run_tracked
from outsample.job import Job
from outsample.tracking.location import Location, is_default


def add_arguments(parser: ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the results as one JSON object")
    parser.add_argument(
        "--no-track", action="store_true", help="skip Prefect and MLflow, and write nothing"
    )
    add_worker_arguments(parser)


def add_worker_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        metavar="N",
        type=_jobs,
        default=-1,
        help="processes to fit in (default: all cores)",
    )
    parser.add_argument("--dask", metavar="ADDRESS", help="fit on this Dask scheduler's workers")


def run(args: Namespace) -> int:
    job = Job(config_from(args), store=args.store, jobs=args.jobs, dask=args.dask)
    try:
        with diverted(), progress_bar() as job.on_progress:
            job.run_untracked() if args.no_track else run_tracked(job)
    except (RunError, OSError):
        _print(job, args)
        raise
    _print(job, args)
    return 0


def _print(job: Job, args: Namespace) -> None:
    if job.result is None:
        return
    if args.json:
        gate = job.verdict and {"passed": job.verdict.passed, "reason": job.verdict.reason}
        more = {"gate": gate, "registered": job.registered}
        print(json.dumps(job.result.to_dict() | more, allow_nan=False))
        return

    from outsample.report.terminal import show

    show(job.result)
    lines = [f"Gate passed: {job.verdict.reason}"] if job.verdict and job.verdict.passed else []
    if job.registered:
        lines.append(f"Registered the best model, refitted on all rows, as {job.registered}")
    if job.link:
        lines += _how_to_open(job)
    if lines:
        print("", *map(printable, lines), sep="\n")


def _how_to_open(job: Job) -> list[str]:
    assert job.result and job.result.run_id
    location, run_id = job.store.location, job.result.run_id
    option = store_option(location)
    return [
        f"Stored as run {run_id}. To open it in MLflow:",
        *([f"  outsample ui{option}"] if location.is_database else []),
        f"  {job.link}",
        f"Or write its report: outsample report {short_id(run_id)}{option}",
    ]


def store_option(location: Location) -> str:
    """What a further command needs to find this store."""
    return "" if is_default(location) else f" --store {shlex.quote(str(location))}"


def _jobs(text: str) -> int:
    if not (text.removeprefix("-").isdecimal() and int(text)):
        raise ArgumentTypeError("give a number of processes, such as 2, or -1 for all cores")
    return int(text)
