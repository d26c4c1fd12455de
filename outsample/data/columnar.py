"""Parquet and Feather."""

from pathlib import Path

import pyarrow as pa
from pyarrow.dataset import dataset

from outsample.core.errors import InputError, one_line
from outsample.core.limits import MAX_TABLE_BYTES, check_bytes
from outsample.data.formats import Format
from outsample.data.table import RawTable, check_size, frame_table

_ADVICE = {
    Format.PARQUET: "Give a Parquet file, or a folder that holds nothing else.",
    Format.FEATHER: "Write it again as Feather version 2, which is Arrow's file format.",
}


def read_columnar(path: Path, file_format: Format) -> RawTable:
    try:
        parts = dataset(path, format=file_format.lower(), partitioning="hive")
        # Arrow goes by the first file, and would drop a column that only later ones have.
        schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
        parts = parts.replace_schema(pa.unify_schemas(schemas, promote_options="permissive"))
        check_size(parts.count_rows(), len(parts.schema))
        batches, size = [], 0
        for batch in parts.to_batches():
            batches.append(batch)
            size += batch.nbytes
            check_bytes(size, MAX_TABLE_BYTES)
        frame = pa.Table.from_batches(batches, parts.schema).to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"cannot be read as {file_format} ({one_line(error)}). {_ADVICE[file_format]}"
        ) from None
    named_index = [name for name in frame.index.names if name not in (None, *frame.columns)]
    return frame_table(frame.reset_index(named_index) if named_index else frame)
