"""The way back from pandas to the polars or Arrow frame that a user gave."""

from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import pandas as pd
import pyarrow as pa


class Origin(NamedTuple):
    library: str
    schema: bytes  # Arrow's, since pandas has no type for some columns

    @classmethod
    def of(cls, X: Any) -> "Origin | None":
        if not (nw.dependencies.is_polars_dataframe(X) or nw.dependencies.is_pyarrow_table(X)):
            return None
        frame = nw.from_native(X, eager_only=True)
        schema = frame.head(0).to_arrow().schema
        return cls(frame.implementation.value, schema.serialize().to_pybytes())

    def restore(self, X: pd.DataFrame) -> Any:
        schema = pa.ipc.read_schema(pa.py_buffer(self.schema))
        backend: Any = self.library
        return nw.from_arrow(pa.Table.from_pandas(X, schema), backend=backend).to_native()
