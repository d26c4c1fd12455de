"""Evaluate models on a table, and keep the results in MLflow."""

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from outsample.cli.advice import reworded
from outsample.cli.arguments import add_running_arguments, store_option
from outsample.cli.progress import progress_bar
from outsample.cli.source import add_source_arguments, config_from
from outsample.cli.stdout import diverted
from outsample.core.errors import RunError
from outsample.core.text import count, printable, short_id
from outsample.flows.options import Options
from outsample.flows.tracked import run_tracked
from outsample.tracking.location import Location

if TYPE_CHECKING:
    from outsample.config.schema import Config
    from outsample.results.result import Result


def add_arguments(parser: ArgumentParser) -> None:
    add_source_arguments(parser)
    add_running_arguments(parser)


def run(args: Namespace) -> int:
    return run_config(config_from(args), args)


def run_config(config: "Config", args: Namespace, registers: bool = True) -> int:
    shown = False

    def show_early(result: "Result") -> None:
        nonlocal shown
        screen.close()
        with suppress(OSError):  # the result is still stored, and `finish` tries again
            if not args.json:
                _print_leaderboard(result, args)
                shown = True
            _write_markdown(result, args.markdown)
        with suppress(OSError):
            screen.enter_context(diverted())

    def finish(result: "Result") -> None:
        if args.json:
            print(json.dumps(result.to_dict(), allow_nan=False))
        else:
            if not shown:
                _print_leaderboard(result, args)
            _print_what_was_stored(result, args)
        _write_markdown(result, args.markdown)

    try:
        with ExitStack() as screen:
            screen.enter_context(diverted())
            on_progress = screen.enter_context(progress_bar())
            options = Options(
                args.store,
                args.jobs,
                args.dask,
                not args.refit,
                on_progress,
                show_early,
                registers=registers,
            )
            if args.no_track:
                from outsample.flows.untracked import run_untracked

                result = run_untracked(config, options)
            else:
                result = run_tracked(config, None, options)
    except RunError as error:
        if error.result is not None:
            finish(error.result)
        raise
    finish(result)
    return 0


def _print_leaderboard(result: "Result", args: Namespace) -> None:
    from outsample.report.leaderboard import leaderboard_blocks
    from outsample.report.terminal import print_blocks

    print_blocks(reworded(leaderboard_blocks(result), args))
    sys.stdout.flush()


def _write_markdown(result: "Result", file: Path | None) -> None:
    if file:
        from outsample.report.markdown import leaderboard

        file.write_text(leaderboard(result), encoding="utf-8")


def _print_what_was_stored(result: "Result", args: Namespace) -> None:
    lines = []
    if result.registered:
        lines.append(f"Registered {result.chosen}, refitted on all rows, as {result.registered}")
    if result.promotion:
        lines.append(f"{'Promoted' if result.promoted else 'Not promoted'}: {result.promotion}")
    if result.fits and not args.no_track:
        made, reused = result.fits.made, result.fits.reused
        lines.append(f"Made {count(made, 'fit')}, and reused {reused:,} from earlier runs.")
    if result.link:
        lines += _how_to_open(result)
    if lines:
        print("", *map(printable, lines), sep="\n")


def _how_to_open(result: "Result") -> list[str]:
    assert result.run_id and result.tracking_uri
    location = Location(result.tracking_uri)
    option = store_option(location)
    return [
        f"Stored as run {result.run_id}. To open it in MLflow:",
        *([f"  outsample ui{option}"] if location.is_database else []),
        f"  {result.link}",
        f"Or write its report: outsample report {short_id(result.run_id)}{option}",
    ]
