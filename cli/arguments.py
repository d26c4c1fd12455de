"""The options that several commands share."""

import shlex
import subprocess
import sys
from argparse import ArgumentParser, ArgumentTypeError

from outsample.cli.output_file import output_file
from outsample.tracking.location import Location, is_default


def add_running_arguments(parser: ArgumentParser) -> None:
    """Those of `run` and `rerun`."""
    add_common_arguments(parser)
    parser.add_argument("--refit", action="store_true", help="reuse no fit of an earlier run")
    parser.add_argument(
        "--markdown",
        metavar="FILE",
        type=output_file(".md", ".markdown"),
        help="also write the leaderboard to this file, as for a pull request",
    )


def add_common_arguments(parser: ArgumentParser) -> None:
    """Those that `study` takes too."""
    parser.add_argument("--json", action="store_true", help="print the results as one JSON object")
    parser.add_argument(
        "--no-track", action="store_true", help="skip Prefect and MLflow, and store nothing"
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


def store_option(location: Location) -> str:
    """What a further command needs to find this store."""
    if is_default(location):
        return ""
    # cmd.exe takes single quotes for part of the word.
    quoted = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return f" --store {quoted([str(location)])}"


def _jobs(text: str) -> int:
    if not (text.removeprefix("-").isdecimal() and int(text)):
        raise ArgumentTypeError("give a number of processes, such as 2, or -1 for all cores")
    return int(text)
