"""Show an experiment's estimates over time."""

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from outsample.cli.output_file import output_file


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("experiment", metavar="EXPERIMENT", help="the config's name")
    parser.add_argument("--model", metavar="NAME", help="default: each run's best")
    parser.add_argument("--method", metavar="NAME", help="default: what ranks the latest run")
    parser.add_argument("--metric", metavar="NAME", help="default: what ranks the latest run")
    parser.add_argument(
        "--plot",
        metavar="FILE",
        nargs="?",
        const=Path("history.png"),
        type=output_file(".png", ".svg", ".pdf"),
        help="also draw it, as PNG, SVG or PDF (default: history.png)",
    )
    parser.add_argument("--json", action="store_true", help="print the results as one JSON object")


def run(args: Namespace) -> int:
    from outsample.report.history import history_blocks, history_chart, narrowed
    from outsample.report.terminal import print_blocks
    from outsample.tracking.history import read_history
    from outsample.tracking.location import locate
    from outsample.tracking.store import open_store

    runs = read_history(open_store(locate(args.store)), args.experiment)
    runs = narrowed(runs, model=args.model, method=args.method, metric=args.metric)
    if args.json:
        found = {"experiment": args.experiment, "runs": [asdict(run) for run in runs]}
        print(json.dumps(found, default=datetime.isoformat, allow_nan=False))
    else:
        print_blocks(history_blocks(args.experiment, runs))
    if args.plot:
        from matplotlib.figure import Figure

        from outsample.report.figure import draw

        draw([history_chart(args.experiment, runs)], Figure()).savefig(args.plot)
        print(f"Wrote {args.plot}", file=sys.stderr)
    return 0
