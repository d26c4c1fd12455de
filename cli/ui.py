"""Open the MLflow UI on the store."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", metavar="N", type=int, default=5000, help="default: 5000")


def run(args: Namespace) -> int:
    from outsample.tracking.ui import serve_ui

    serve_ui(args.store, args.port)
    return 0
