"""What a command works on: a config file, or a table and some flags."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from outsample.core.errors import InputError

if TYPE_CHECKING:
    from outsample.config.schema import Config

_DATA_FLAGS = ("target", "group", "time", "drop", "missing")
_SETTING_FLAGS = ("models", "methods", "metrics", "seed")


def add_source_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="CONFIG|TABLE",
        help="a YAML config, a table (CSV, TSV, Parquet, xlsx) or sklearn:NAME",
    )
    flags = parser.add_argument_group("what to evaluate (beside a config, these replace its keys)")
    flags.add_argument("--target", metavar="COL", help="the column to predict")
    for flag, key, value, text in [
        ("--model", "models", "KIND", "a model, such as logistic or forest"),
        ("--method", "methods", "KIND", "a method, such as kfold, loo or bootstrap"),
        ("--metric", "metrics", "NAME", "a metric; the first ranks the models"),
        ("--drop", "drop", "COL", "a column to leave out"),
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


def config_from(args: Namespace) -> "Config":
    from outsample.config.schema import Config

    data, settings = _given(args, _DATA_FLAGS), _given(args, _SETTING_FLAGS)
    path = Path(args.source)
    if path.suffix.lower() in (".yaml", ".yml"):
        from outsample.config.files import read_config

        config = read_config(path)
        kept = {key: value for key, value in config if key != "data"}
        return Config.parse(kept | settings | {"data": dict(config.data) | data})
    if "target" not in data:
        raise InputError(f"{args.source}: name the column to predict with --target COL.")
    name = Path(path.name.removeprefix("sklearn:").removesuffix(".gz")).stem
    return Config.parse(
        {"name": name or "outsample", "data": {"path": args.source} | data} | settings
    )


def _column_or_false(text: str) -> str | bool:
    return False if text.lower() == "false" else text


def _given(args: Namespace, keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key in keys if (value := getattr(args, key)) is not None}
