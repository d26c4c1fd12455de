"""Tied values, where the last digit of preprocessing can change a neighbour or a tree's cut."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from tests.evaluations import mixed_table
from tests.models.test_kinds import CLASSIFIERS, check, probability_scorers

pytestmark = pytest.mark.filterwarnings("ignore")


def grades():
    """Six measurements graded from 0 to 4, so that most rows have copies. One has gaps."""
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X = X.iloc[:, :6]
    X = (4 * (X - X.min()) / (X.max() - X.min())).round()
    X.iloc[::40, 1] = np.nan
    # Stored by column, like a table read from a file. On a frame stored by row, scikit-learn sums
    # in another order, and its own choice among equally near neighbours changes.
    return pd.DataFrame(dict(X.items())), y.to_numpy()


def counts_and_categories():
    X, y = mixed_table(3, 400)
    return X.round({"a": 0, "big": -3, "tiny": 4}), y


@pytest.mark.parametrize("kind", ["knn", "tree", "naive_bayes", "logistic", "lda"])
@pytest.mark.parametrize("table", [grades, counts_and_categories])
def test_tables_full_of_ties_score_as_in_cross_validate(table, kind):
    X, y = table()
    assert X.duplicated().mean() > 0.25
    scorers = {"accuracy": "accuracy", "log_loss": probability_scorers(2)["log_loss"]}
    check(kind, CLASSIFIERS[kind], X, y, scorers, {"kind": "kfold", "folds": 10, "repeats": 1})
