"""Run a stored run's config again. It registers, promotes and sends nothing."""

import sys
from argparse import ArgumentParser, Namespace

from outsample.cli.arguments import add_running_arguments
from outsample.cli.run import run_config
from outsample.core.text import printable


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run_id", metavar="RUN_ID", help="a run's id, or its first characters")
    add_running_arguments(parser)


def run(args: Namespace) -> int:
    from outsample.tracking.location import locate
    from outsample.tracking.rerunning import stored_config, what_differs
    from outsample.tracking.store import open_store

    stored, config = stored_config(open_store(locate(args.store)), args.run_id)
    lines = map(printable, what_differs(stored, config))
    print(*lines, "", sep="\n", file=sys.stderr if args.json else sys.stdout, flush=True)
    return run_config(config, args, registers=False)
