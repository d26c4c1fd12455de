"""From a config to a Dataset."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from outsample.config.schema import Config, DataConfig
from outsample.data.cleaning import Cleaning
from outsample.data.columns import read_columns
from outsample.data.dataset import Dataset
from outsample.data.identifiers import why_unusable
from outsample.data.roles import Roles, choose_features, column_uses, find_roles
from outsample.data.sources import read_file, read_table, source_name
from outsample.data.table import Table, with_test_rows
from outsample.data.target import encode_target
from outsample.errors import errors_about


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
        return replace(_dataset(table, roles, data), source=source)


def _dataset(table: Table, roles: Roles, data: DataConfig) -> Dataset:
    columns = read_columns(
        table, data, roles.categorical, {roles.target, roles.time, *roles.candidates}
    )
    # Before rows are left out, which would break a counter's run.
    verdicts = {name: why_unusable(each) for name, each in columns.items()}
    rows = np.flatnonzero(columns[roles.target].codes >= 0)
    columns = {name: each.take(rows) for name, each in columns.items()}
    target = encode_target(
        pd.Series(columns[roles.target].values, name=roles.target),
        task=data.task,
        positive=data.positive,
    )
    unusable = (
        {}
        if roles.features
        else {name: why for name in roles.candidates if (why := verdicts[name])}
    )
    features = choose_features(roles, unusable)
    return Dataset(
        X=pd.DataFrame({name: columns[name].values for name in features}),
        y=target.y,
        rows=rows,
        target=roles.target,
        classes=target.classes,
        positive=target.positive,
        groups=None if roles.group is None else pd.factorize(columns[roles.group].codes)[0],
        group=roles.group,
        time=None if roles.time is None else columns[roles.time].values,
        folds={given: np.asarray(columns[name].values) for given, name in roles.folds.items()},
        test_rows=int(np.sum(rows >= len(table) - table.test_rows)),
        table_rows=len(table) - table.test_rows,
        columns=column_uses(columns, roles, features, unusable),
        findings=target.findings,
        cleaning=Cleaning({name: columns[name].type for name in features}, tuple(data.missing)),
    )
