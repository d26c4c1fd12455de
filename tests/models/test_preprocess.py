import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from outsample import InputError, evaluate
from outsample.models.preprocess import Preprocessor, level_cap
from tests.evaluations import messages, mixed_table, pairs_of, per_split
from tests.peers import behind_preprocessing, preprocessing


@pytest.mark.filterwarnings("ignore:Skipping features")
@pytest.mark.parametrize("seed", range(5))
def test_it_gives_what_scikit_learns_transformers_give(seed):
    X, _ = mixed_table(seed)
    late = np.arange(len(X)) > 100
    X = X.assign(constant=0.1, absent=np.where(late, 1.0, np.nan))
    X.loc[late, "size"] = "unseen"
    ours, theirs = Preprocessor().fit(X[:80]), preprocessing(X).fit(X[:80])
    np.testing.assert_array_equal(ours.transform(X), theirs.transform(X))


def test_dates_become_numbers_and_every_dtype_is_taken():
    days = np.array([0, 1, 5, 2])
    X = pd.DataFrame(
        {
            "day": pd.Timestamp("2024-01-01", tz="Europe/Madrid") + pd.to_timedelta(days, "D"),
            "count": pd.array([1, None, 3, 2], dtype="Int64"),
            "kind": pd.Categorical(["b", "a", None, "b"], categories=["b", "a"]),
            "mixed": ["x", 1, "x", 1],
        }
    )
    found = Preprocessor().fit_transform(X)
    assert found[:, :2] == pytest.approx(StandardScaler().fit_transform(np.c_[days, [1, 2, 3, 2]]))
    assert found[:, 2:].tolist() == [
        [0, 1, 0, 0, 1],
        [1, 0, 0, 1, 0],
        [0, 0, 1, 0, 1],
        [0, 1, 0, 1, 0],
    ]


def test_columns_are_found_by_name():
    X, _ = mixed_table(0)
    fitted = Preprocessor().fit(X)
    np.testing.assert_array_equal(fitted.transform(X.iloc[:, ::-1]), fitted.transform(X))


def test_a_column_of_many_levels_keeps_its_most_frequent():
    X = pd.DataFrame({"code": [f"c{i}" for i in range(1500)] + ["z"] * 50})
    found = Preprocessor(as_sparse=True).fit_transform(X)
    assert found.shape == (1550, 1000)
    assert found[:, -1].sum() == 50
    assert level_cap(1_000_000, [5_000, 10]) == 40
    result = evaluate("ridge", X, np.arange(1550.0), method="holdout")
    assert "1,501 levels" in messages(result, "many_levels")[0]


def test_wide_one_hot_goes_sparse_without_changing_the_answer():
    X, y = mixed_table(0, 900)
    X["shop"] = np.random.default_rng(0).integers(400, size=900).astype(str).astype(object)
    peer = behind_preprocessing(LogisticRegression(solver="newton-cholesky", tol=1e-10), X)
    expected = -cross_val_score(peer, X, y, cv=pairs_of(X, y, "holdout"), scoring="neg_log_loss")
    result = evaluate("logistic", X, y, method="holdout", metrics="log_loss")
    assert per_split(result, "log_loss") == pytest.approx(expected, rel=1e-6)


def test_a_sparse_matrix_is_scaled_without_centring():
    X = sparse.random(80, 30, density=0.2, format="coo", rng=0)
    y = (X @ np.arange(30) > 40).astype(int)
    peer = make_pipeline(
        StandardScaler(with_mean=False), LogisticRegression(tol=1e-12, max_iter=999)
    )
    expected = -cross_val_score(peer, X, y, cv=pairs_of(X, y, "holdout"), scoring="neg_log_loss")
    result = evaluate(["logistic", "lda"], X, y, method="holdout", metrics="log_loss")
    assert per_split(result, "log_loss")[0] == pytest.approx(expected[0], rel=1e-5)
    assert not result.failed


def test_infinity_is_refused():
    with pytest.raises(InputError, match="infinite"):
        evaluate("ridge", [[1.0], [np.inf], [2.0]], [1.5, 2.5, 3.5])
