"""Show how a table is read, its findings and the number of fits, without fitting."""

import json
from argparse import ArgumentParser, Namespace

from outsample.cli.advice import reworded
from outsample.cli.source import add_source_arguments, config_from
from outsample.cli.stdout import diverted


def add_arguments(parser: ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print it all as one JSON object")


def run(args: Namespace) -> int:
    config = config_from(args)

    from outsample.flows.checking import checked
    from outsample.report.check import check_blocks, check_summary
    from outsample.report.terminal import print_blocks

    with diverted():
        plan = checked(config, args.store)[0]
    if args.json:
        print(json.dumps(check_summary(plan), allow_nan=False))
    else:
        print_blocks(reworded(check_blocks(plan), args))
    return 0
