"""Run configs on their schedules, as Prefect deployments."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from outsample.cli.arguments import add_worker_arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "configs", metavar="CONFIG", nargs="+", type=Path, help="a config that has a `schedule`"
    )
    parser.add_argument(
        "--port",
        metavar="N",
        type=int,
        default=4200,
        help="for the Prefect server that is started if none is set (default: 4200)",
    )
    add_worker_arguments(parser)


def run(args: Namespace) -> int:
    from outsample.flows.serving import serve

    serve(
        args.configs,
        args.port,
        args.store,
        args.jobs,
        args.dask,
        lambda line: print(line, flush=True),
    )
    return 0
