"""What a command works on: a config file, or a table and some flags."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from outsample.core.errors import InputError
from outsample.data.formats import GZIP, SUFFIXES, ZIP, table_name

if TYPE_CHECKING:
    from outsample.config.schema import Config

DATA_FLAGS = ("target", "group", "time", "drop", "missing")
_SETTING_FLAGS = ("models", "methods", "metrics", "by", "seed")


def add_source_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="CONFIG|TABLE",
        help=f"a YAML config, sklearn:NAME, or a table ({' '.join(SUFFIXES)}), which may be "
        f"packed as {GZIP} or {ZIP}",
    )
    flags = parser.add_argument_group("what to evaluate (beside a config, these replace its keys)")
    flags.add_argument("--target", metavar="COL", help="the column to predict")
    for flag, key, value, text in [
        ("--model", "models", "KIND", "a model, such as logistic or forest"),
        ("--method", "methods", "KIND", "a method, such as kfold, loo or bootstrap"),
        ("--metric", "metrics", "NAME", "a metric; the first ranks the models"),
        ("--drop", "drop", "COL", "a column to leave out"),
        ("--by", "by", "COL", "also give each metric within the subgroups of this column"),
        ("--missing", "missing", "TEXT", "a further spelling of a missing cell"),
    ]:
        flags.add_argument(
            flag, dest=key, metavar=value, action="append", help=f"{text} (repeatable)"
        )
    flags.add_argument(
        "--group",
        metavar="COL",
        type=_column_or_false,
        help="rows of one group never straddle a split (default: an id that recurs; false: none)",
    )
    flags.add_argument("--time", metavar="COL", help="training rows always precede test rows")
    flags.add_argument("--seed", metavar="N", type=int, help="for splits and models (default: 0)")
    flags.add_argument(
        "--set",
        dest="overrides",
        metavar="KEY=VALUE",
        action="append",
        default=[],
        help="any key of a config, such as data.positive=yes or 'data.features=[a, b]' "
        "(repeatable)",
    )


def is_bare_table(args: Namespace) -> bool:
    """Whether the command was given a table, and so has no config file."""
    return "source" in args and Path(args.source).suffix.lower() not in (".yaml", ".yml")


def config_from(args: Namespace) -> "Config":
    from outsample.config.files import config_of, read_config
    from outsample.config.overrides import Override, overridden, parse_override

    keys = {flag: f"data.{flag}" for flag in DATA_FLAGS} | {flag: flag for flag in _SETTING_FLAGS}
    flags = (Override(key, getattr(args, flag)) for flag, key in keys.items())
    overrides = [each for each in flags if each.value is not None]
    overrides += map(parse_override, args.overrides)
    if not is_bare_table(args):
        return read_config(Path(args.source), overrides)
    given = overridden({"data": {"path": args.source}}, overrides)
    if isinstance(given["data"], dict) and "target" not in given["data"]:
        raise InputError(f"{args.source}: name the column to predict with --target COL.")
    name = table_name(Path(args.source.removeprefix("sklearn:")))
    return config_of(given, {"name": name or "outsample"})


def _column_or_false(text: str) -> str | bool:
    return False if text.lower() == "false" else text
