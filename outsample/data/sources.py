"""Where a table comes from. Each reader is imported only when it is needed."""

from pathlib import Path

import pandas as pd

from outsample.config.data import DataConfig
from outsample.core.errors import InputError, suggest
from outsample.core.paths import typed_path
from outsample.data.archives import unpacked
from outsample.data.formats import Format, format_of
from outsample.data.table import RawTable, frame_table

SKLEARN = "sklearn:"
SKLEARN_TABLES = ("breast_cancer", "diabetes", "digits", "iris", "wine")


def source_name(data: DataConfig, frame: pd.DataFrame | None) -> str:
    if frame is not None:
        return "DataFrame"
    if data.query is not None:
        return "query"
    if data.path is None:
        raise InputError("data.path: no table is given. Add data.path, or data.query.")
    return Path(data.path).name or data.path


def read_table(data: DataConfig, folder: Path, frame: pd.DataFrame | None) -> RawTable:
    if frame is not None:
        return _with_rows(frame_table(frame))
    if data.query is not None and data.url_env is not None:
        from outsample.data.query import read_query

        return _with_rows(read_query(data.query, data.url_env))
    if str(data.path).startswith(SKLEARN):
        return _read_sklearn(str(data.path).removeprefix(SKLEARN))
    return read_file(str(data.path), data, folder)


def read_file(name: str, data: DataConfig, folder: Path) -> RawTable:
    path = folder / typed_path(name)
    if not path.exists():
        raise InputError(f"no such file: {path}. Check the path.")
    with unpacked(path) as file:
        return _with_rows(_read_unpacked(file, data))


def _read_unpacked(path: Path, data: DataConfig) -> RawTable:
    match file_format := format_of(path):
        case Format.TEXT:
            from outsample.data.delimited import read_delimited

            return read_delimited(path, data)
        case Format.WORKBOOK:
            from outsample.data.workbook import read_workbook

            return read_workbook(path, data)
        case Format.PARQUET | Format.FEATHER:
            from outsample.data.columnar import read_columnar

            return read_columnar(path, file_format)
        case Format.JSON_LINES:
            from outsample.data.json_lines import read_json_lines

            return read_json_lines(path)
        case Format.ARFF:
            from outsample.data.weka import read_arff

            return read_arff(path)
        case Format.STATA | Format.SPSS | Format.SAS:
            from outsample.data.labelled import read_labelled

            return read_labelled(path, file_format, data)


def _with_rows(table: RawTable) -> RawTable:
    if not len(table):
        raise InputError("the table is empty: it has column names but no rows. Export it again.")
    return table


def _read_sklearn(name: str) -> RawTable:
    from sklearn import datasets

    if name not in SKLEARN_TABLES:
        raise InputError(f'scikit-learn ships no table "{name}". {suggest(name, SKLEARN_TABLES)}')
    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    if "target_names" in bunch and bunch.target_names.dtype.kind == "U":
        bunch.frame["target"] = bunch.target_names[bunch.target]
    return frame_table(bunch.frame)
