"""From a config to a Dataset."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from outsample.config.data import DataConfig
from outsample.config.schema import IN_TIME, Config
from outsample.core.arrays import Array, Floats, Ints
from outsample.core.errors import InputError, errors_about
from outsample.data.cells import CellError, without_missing
from outsample.data.checks.table import table_findings
from outsample.data.cleaning import Cleaning
from outsample.data.columns import Column, read_columns, with_all_digits
from outsample.data.copies import find_copies
from outsample.data.dataset import Dataset
from outsample.data.dates import times
from outsample.data.grouping import group_rows
from outsample.data.identifiers import ROW_LABELS, why_unusable
from outsample.data.names import Names
from outsample.data.roles import Roles, choose_features, column_uses, columns_left_out, find_roles
from outsample.data.sources import read_file, read_table, source_name
from outsample.data.table import RawTable, with_test_rows
from outsample.data.target import encode_target
from outsample.data.weights import checked_weights
from outsample.data.written import Written


def load(config: Config, frame: pd.DataFrame | None = None) -> Dataset:
    """Read, clean and check the config's table, or `frame` in its place."""
    data = config.data
    source = source_name(data, frame)
    with errors_about(source):
        table = read_table(data, config.folder, frame)
        roles = find_roles(table, config)
    if isinstance(data.test, str):
        with errors_about(Path(data.test).name):
            table = with_test_rows(
                table,
                read_file(data.test, data, config.folder),
                {*roles.special, *roles.candidates},
            )
    with errors_about(source):
        written = Written(table) if _has_frozen_model(config) else None
        dataset = replace(_dataset(table, roles, config), source=source, written=written)
    del table
    pa.default_memory_pool().release_unused()
    return dataset


def _dataset(table: RawTable, roles: Roles, config: Config) -> Dataset:
    data = config.data
    if roles.group not in (None, roles.time):
        # As floats, long ids would lose their last digits.
        table = replace(table, categorical=table.categorical | {str(roles.group)})
    strict = {roles.target, *roles.candidates, *roles.predictions, *filter(None, [roles.weight])}
    columns = read_columns(table, data, roles.categorical, strict)
    # Before any row is left out, which would break a counter's run.
    unusable = {name: why for name, each in columns.items() if (why := why_unusable(each))}
    counters = {name for name in unusable if unusable[name] in ROW_LABELS}

    rows = np.flatnonzero(columns[roles.target].codes >= 0)
    test_rows = int(np.sum(rows >= len(table) - table.test_rows))
    if table.test_rows and test_rows in (0, len(rows)):
        raise InputError(f'data.test: both tables need values of "{roles.target}". Add them.')
    columns = {name: each.take(rows) for name, each in columns.items()}
    target = encode_target(_outcome(columns[roles.target]), task=data.task, positive=data.positive)

    # A copy is still a copy when the export has numbered or named the rows.
    counters -= {*roles.features, roles.panel, roles.target}
    compared = [each for name, each in columns.items() if name not in counters]
    copies = find_copies(compared, len(rows), data.duplicates)
    exact = {name: with_all_digits(each, table, rows) for name, each in columns.items()}
    grouping = group_rows(exact, roles, config, copies, test_rows, bool(target.classes))
    if grouping.inferred is not None:
        roles = roles.grouped_by(grouping.inferred.column.name, grouping.inferred.may_be_amount)
    left_out = columns_left_out(roles, unusable)
    features = choose_features(roles, left_out)
    dataset = Dataset(
        X=pd.DataFrame({name: columns[name].values for name in features}),
        y=target.y,
        rows=rows,
        target=roles.target,
        classes=target.classes,
        positive=target.positive,
        groups=grouping.codes,
        group=roles.group,
        group_inferred=grouping.inferred is not None,
        group_labels=None if grouping.column is None else grouping.column.values,
        time=None if roles.time is None else _time(table, roles.time, rows, data),
        time_column=roles.time,
        weights=_weights(table, columns, roles.weight, rows),
        weight_column=roles.weight,
        others=_others(columns, roles, features, config),
        folds={given: np.asarray(columns[name].values) for given, name in roles.folds.items()},
        test_rows=test_rows,
        table_rows=len(table) - table.test_rows,
        columns=column_uses(columns, roles, features, left_out),
        cleaning=Cleaning({name: columns[name].type for name in features}, tuple(data.missing)),
    )
    findings = table_findings(
        dataset, columns, roles, left_out, copies, grouping, len(table) - len(rows)
    )
    return replace(dataset, findings=(*findings, *table.findings, *target.findings))


def _weights(
    table: RawTable, columns: Mapping[str, Column], name: str | None, rows: Ints
) -> Floats | None:
    if name is None:
        return None
    return checked_weights(
        columns[name].values, f'data.weight: "{name}"', lambda row: table.locate(rows[row])
    )


def _others(
    columns: Mapping[str, Column], roles: Roles, features: list[str], config: Config
) -> pd.DataFrame:
    """A frozen model may read any column, and a registered one knows rows by time and group."""
    names, wanted = Names(columns), {*roles.predictions}
    if _has_frozen_model(config):
        wanted |= {*columns}
    if config.tracking.register_as:
        wanted |= set(filter(None, (roles.time, roles.group)))
    in_time = IN_TIME if roles.time else ()
    wanted |= {
        names.find(name, "by") for name in config.by if name not in in_time or names.has(name)
    }
    wanted -= {roles.target, *features}
    kept = [name for name in columns if name in wanted]
    return pd.DataFrame(
        {name: columns[name].values for name in kept},
        pd.RangeIndex(len(columns[roles.target].codes)),
        copy=False,
    )


def _has_frozen_model(config: Config) -> bool:
    named = any(each.frozen is not None for each in config.models.values())
    return named or bool(config.tracking.promote)


def _outcome(column: Column) -> pd.Series:
    """Truth values and codes get their own type back, which the registered model then predicts."""
    values = pd.Series(column.values, name=column.name)
    if column.kind != "category":
        return values
    labels = pd.Series(values.unique())
    if set(labels.str.lower()) == {"true", "false"}:
        return values.str.lower() == "true"
    if labels.str.fullmatch(r"0|-?[1-9][0-9]{0,15}").all():
        return values.astype("int64").astype("category")
    return values


def _time(table: RawTable, name: str, rows: Ints, data: DataConfig) -> Array:
    try:
        return times(without_missing(table.columns[name].take(rows), data.missing), data.dayfirst)
    except CellError as error:
        place = table.locate(rows[error.row])
        raise InputError(f'data.time: column "{name}", {place} {error}') from None
