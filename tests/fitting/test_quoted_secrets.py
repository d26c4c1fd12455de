"""An estimator's errors and warnings are recorded without its secrets."""

import json
import warnings

import pytest
from sklearn.dummy import DummyClassifier

import outsample
from tests.evaluations import fit_all, plan_of
from tests.projects import table

X, Y = table()[["a", "b"]], table()["y"]


class Indiscreet(DummyClassifier):
    def __init__(self, api_key=None, fails=False):
        super().__init__()
        self.api_key, self.fails = api_key, fails

    def fit(self, X, y):
        if self.fails:
            raise PermissionError(f"{self.api_key} is refused")
        warnings.warn(f"{self.api_key} expires soon", stacklevel=1)
        return super().fit(X, y)


@pytest.mark.parametrize("place", ["params", "tune"])
@pytest.mark.parametrize(("fails", "shown"), [(True, "*** is refused"), (False, "*** expires")])
def test_what_a_fit_says_is_masked(place, fails, shown):
    model = {"kind": Indiscreet(fails=fails), place: {"api_key": "sesame"}}
    result = outsample.evaluate({"a": "lda", "b": model}, X, Y, method="holdout", n_jobs=1)
    text = json.dumps(result.to_dict()) + result.splits.to_csv() + result.to_html()
    assert "sesame" not in text
    assert shown in text


def test_a_refused_definition_is_masked():
    params = {"headers": {"token": "sesame"}}
    with pytest.raises(outsample.InputError, match=r"\*\*\*") as caught:
        outsample.evaluate({"kind": "logistic", "params": {"C": params}}, X, Y)
    assert "sesame" not in str(caught.value)


def test_a_failed_final_fit_is_masked():
    with pytest.raises(outsample.RunError, match=r"on all rows: PermissionError: \*\*\* is"):
        fit_all(plan_of(X, Y, models={"m": Indiscreet("sesame", fails=True)}), "m")
