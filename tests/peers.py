"""What outsample is held to, built from scikit-learn's own parts."""

import numpy as np
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from outsample import evaluate
from tests.evaluations import per_split

SCORERS = {"mae": "neg_mean_absolute_error", "log_loss": "neg_log_loss"}


def preprocessing(X):
    numbers = list(X.select_dtypes("number"))
    return ColumnTransformer(
        [
            ("numbers", make_pipeline(SimpleImputer(), StandardScaler()), numbers),
            (
                "categories",
                OneHotEncoder(handle_unknown="ignore", sparse_output=False),
                [name for name in X if name not in numbers],
            ),
        ]
    )


def behind_preprocessing(estimator, X):
    return make_pipeline(preprocessing(X), estimator)


def assert_as_cross_validate(model, X, y, metric, *, peer=None, peer_X=None, peer_y=None, **more):
    """Each split's figure is scikit-learn's, by our metric and by a scorer. Returns the result."""
    scorer = get_scorer(SCORERS.get(metric, metric))
    folds = list(KFold(3, shuffle=True, random_state=0).split(np.arange(len(y))))
    expected = cross_val_score(
        model if peer is None else peer,
        X if peer_X is None else peer_X,
        y if peer_y is None else peer_y,
        cv=folds,
        scoring=scorer,
        error_score="raise",
    )
    result = evaluate(
        model, X, y, method=folds, metrics=[metric, {"own": scorer}], n_jobs=1, **more
    )
    assert per_split(result, metric) == pytest.approx(np.abs(expected), rel=1e-6)
    assert per_split(result, "own") == pytest.approx(expected, rel=1e-6)
    return result
