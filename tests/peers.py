"""What outsample is held to, built from scikit-learn's own parts."""

from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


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
