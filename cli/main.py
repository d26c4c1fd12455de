"""The entry point: pick a command, run it, and turn errors into exit codes."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from io import TextIOWrapper

from outsample.cli.advice import in_users_terms
from outsample.cli.stdout import outlasting_readers
from outsample.core.errors import InputError, RunError
from outsample.core.text import printable
from outsample.system.interrupts import Interrupted, prompt_exit

# Each is a module here with `add_arguments(parser)` and `run(args)`; its docstring is its help.
# Heavy imports belong inside `run`, so that `--help` is quick.
COMMANDS = [
    "run",
    "rerun",
    "init",
    "check",
    "ui",
    "serve",
    "compare",
    "history",
    "report",
    "study",
]


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label it cannot encode is no failure
    with outlasting_readers():
        return _run(_parser().parse_args(argv))


def _run(args: argparse.Namespace) -> int:
    # Imports make millions of objects and no garbage. Searching them costs a second now, and
    # another at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        with prompt_exit():
            code: int = args.run(args)
            sys.stdout.flush()
            return code
    except InputError as error:
        return _fail(in_users_terms(str(error), args), 2)
    except RunError as error:
        return _fail(in_users_terms(str(error), args), error.exit_code)
    except OSError as error:
        return _fail(error, 1)
    except MemoryError:
        return _fail("out of memory. Use fewer jobs, rows or columns.", 1)
    except Interrupted as stop:
        return _fail("stopped.", stop.exit_code)


def _fail(cause: object, code: int) -> int:
    print(f"outsample: {printable(str(cause))}", file=sys.stderr)
    return code


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="outsample",
        description="How well a model will do on new data, how sure that is, and whether it "
        "beats another.",
        epilog="Exit codes: 0 done, 1 the run failed, 2 bad input or usage, 3 a gate failed.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('outsample')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"outsample.cli.{name}")
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=summary, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument(
            "--store",
            metavar="URI",
            help="the MLflow store (default: tracking.uri, else MLFLOW_TRACKING_URI, "
            "else mlruns/mlflow.db)",
        )
        command.set_defaults(run=module.run)
    return parser
