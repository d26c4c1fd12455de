"""Where a table comes from. Each reader is imported only when it is needed."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from outsample.config.data import DataConfig
from outsample.core.errors import InputError, one_line, suggest
from outsample.core.paths import typed_path
from outsample.data.table import RawTable, check_size, frame_table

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
    suffix = path.suffix.lower()
    if path.is_dir() or suffix in (".parquet", ".pq"):
        return _with_rows(_read_parquet(path))
    if suffix in (".xlsx", ".xlsm"):
        from outsample.data.workbook import read_workbook

        return _with_rows(read_workbook(path, data.target, data.header_row, data.sheet))
    if suffix in (".xls", ".ods", ".json", ".jsonl", ".zip", ".feather", ".pkl"):
        raise InputError(f"{suffix} files are not read. Save the table as CSV, xlsx or Parquet.")
    from outsample.data.delimited import read_delimited

    return _with_rows(read_delimited(path, data.target, data.header_row, data.separator))


def _with_rows(table: RawTable) -> RawTable:
    if not len(table):
        raise InputError("the table is empty: it has column names but no rows. Export it again.")
    return table


def _read_parquet(path: Path) -> RawTable:
    from pyarrow.dataset import dataset

    try:
        parts = dataset(path, format="parquet", partitioning="hive")
        # Arrow goes by the first file, and would drop a column that only later ones have.
        schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
        parts = parts.replace_schema(pa.unify_schemas(schemas, promote_options="permissive"))
        check_size(parts.count_rows(), len(parts.schema))
        frame = parts.to_table().to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"cannot be read as Parquet ({one_line(error)}). "
            "Give a Parquet file, or a folder that holds nothing else."
        ) from None
    named_index = [name for name in frame.index.names if name not in (None, *frame.columns)]
    return frame_table(frame.reset_index(named_index) if named_index else frame)


def _read_sklearn(name: str) -> RawTable:
    from sklearn import datasets

    if name not in SKLEARN_TABLES:
        raise InputError(f'scikit-learn ships no table "{name}". {suggest(name, SKLEARN_TABLES)}')
    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    if "target_names" in bunch and bunch.target_names.dtype.kind == "U":
        bunch.frame["target"] = bunch.target_names[bunch.target]
    return frame_table(bunch.frame)
