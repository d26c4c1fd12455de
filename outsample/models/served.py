"""How MLflow calls a registered model. Each model carries its own copy of this module."""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

MODEL_FILE = "model.pkl"
METHOD = "predict_method"


@dataclass(frozen=True)
class Served:
    model: Any

    def predict(self, rows: Any, params: Mapping[str, Any] | None = None) -> Any:
        method = (params or {}).get(METHOD, "predict")
        offered = [
            each
            for each in ("predict", "predict_proba", "decision_function")
            if hasattr(self.model, each)
        ]
        if method not in offered:
            raise ValueError(f'{METHOD} is "{method}", and this model offers {", ".join(offered)}.')
        if isinstance(rows, Mapping):  # one row, or a column for each name
            rows = {name: np.atleast_1d(values) for name, values in rows.items()}
        return getattr(self.model, method)(pd.DataFrame(rows))

    def get_raw_model(self) -> Any:
        return self.model


def _load_pyfunc(folder: str) -> Served:
    """MLflow looks for this name."""
    return Served(pickle.loads(Path(folder, MODEL_FILE).read_bytes()))
