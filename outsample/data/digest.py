"""A digest of all that a dataset gives the models."""

import hashlib

import numpy as np
import pandas as pd
from scipy import sparse

from outsample.core.arrays import Array
from outsample.data.dataset import Dataset


def digest(dataset: Dataset) -> str:
    """32 hex digits that change with any row, name or role."""
    X = dataset.X
    if sparse.issparse(X):
        parts = [X.data, X.indices, X.indptr]
    elif isinstance(X, pd.DataFrame):
        parts = [part for _, column in X.items() for part in _parts(column)]
        parts.append(np.array([dtype.kind for dtype in X.dtypes], dtype=object))
    else:
        parts = [X]
    names = (X.shape, dataset.features, dataset.classes, dataset.positive, dataset.test_rows)
    found = hashlib.sha256(repr(names).encode())
    weights = [] if dataset.weights is None else [dataset.weights]
    for part in (*parts, *weights, dataset.y, dataset.rows, dataset.groups, dataset.time):
        if part is None:
            found.update(b"none")
        elif part.dtype == object:
            found.update(ascii(part.tolist()).encode())
        else:
            found.update(part.tobytes())
    return found.hexdigest()[:32]


def _parts(column: pd.Series) -> list[Array]:
    if isinstance(column.dtype, pd.StringDtype):
        codes, distinct = pd.factorize(column)
        return [codes.astype("<i8"), distinct.to_numpy()]
    return [column.to_numpy()]
