"""A digest of all that a dataset gives the models."""

import hashlib

import numpy as np
import pandas as pd
from scipy import sparse

from outsample.data.dataset import Dataset


def digest(dataset: Dataset) -> str:
    """32 hex digits that change with any row, name or role."""
    X = dataset.X
    if sparse.issparse(X):
        parts = [X.data, X.indices, X.indptr]
    elif isinstance(X, pd.DataFrame):
        parts = [column.to_numpy() for _, column in X.items()]
        parts.append(np.array([dtype.kind for dtype in X.dtypes], dtype=object))
    else:
        parts = [X]
    names = (X.shape, dataset.features, dataset.classes, dataset.positive, dataset.test_rows)
    found = hashlib.sha256(repr(names).encode())
    for part in (*parts, dataset.y, dataset.rows, dataset.groups, dataset.time):
        if part is None:
            found.update(b"none")
        elif part.dtype == object:
            found.update(ascii(part.tolist()).encode())
        else:
            found.update(part.tobytes())
    return found.hexdigest()[:32]
