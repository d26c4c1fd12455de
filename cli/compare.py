"""Compare stored runs: a leaderboard, and paired tests where data and splits match."""

import json
from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    meaning = "a run's id, or its first characters; a child run stands for its model alone"
    parser.add_argument("first", metavar="RUN_ID", help=meaning)
    parser.add_argument("others", metavar="RUN_ID", nargs="+", help="the runs to compare it with")
    parser.add_argument("--json", action="store_true", help="print the results as one JSON object")


def run(args: Namespace) -> int:
    from outsample.report.comparison import compare
    from outsample.report.terminal import print_blocks
    from outsample.tracking.location import locate
    from outsample.tracking.reading import read_choices
    from outsample.tracking.store import open_store

    comparison = compare(read_choices(open_store(locate(args.store)), [args.first, *args.others]))
    if args.json:
        print(json.dumps(comparison.to_dict(), allow_nan=False))
    else:
        print_blocks(comparison.blocks())
    return 0
