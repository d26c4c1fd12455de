"""Write a stored run's HTML report to a file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from outsample.cli.output_file import output_file
from outsample.core.text import short_id


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run_id", metavar="RUN_ID", help="a run's id, or its first characters")
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=output_file(".html", ".htm"),
        help="default: report-RUN_ID.html",
    )


def run(args: Namespace) -> int:
    from outsample.tracking.location import locate
    from outsample.tracking.reading import read_report
    from outsample.tracking.store import open_store

    page = read_report(open_store(locate(args.store)), args.run_id)
    path = args.output or Path(f"report-{short_id(args.run_id)}.html")
    path.write_bytes(page)
    print(path)
    return 0
