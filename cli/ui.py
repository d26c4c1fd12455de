"""Open the MLflow UI on the store."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", metavar="N", type=int, default=5000, help="default: 5000")


def run(args: Namespace) -> int:
    from outsample.tracking.location import locate
    from outsample.tracking.ui import serve_ui

    location = locate(args.store)
    if location.is_database:
        serve_ui(
            location,
            args.port,
            lambda address: print(f"MLflow is at {address} (Ctrl-C stops it)", flush=True),
        )
    else:
        print(f"This store has its own UI, at {location}")
    return 0
