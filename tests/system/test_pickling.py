import subprocess
import sys
import threading
from functools import lru_cache

import pytest
from lightgbm import LGBMRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from xgboost import XGBRegressor

from outsample.system.pickling import fingerprint, pack

IN_A_SCRIPT = """
import sys
from sklearn.linear_model import Ridge
from outsample.system.pickling import fingerprint

SHIFT = int(sys.argv[1])

class Mine(Ridge):
    def predict(self, X):
        return super().predict(X) + SHIFT

found = fingerprint(Mine())
print(found.digest, found.self_contained)
"""


def test_a_class_in_a_script_has_one_digest_in_every_process_until_what_it_reads_changes():
    first, again, other = (
        subprocess.check_output([sys.executable, "-c", IN_A_SCRIPT, shift], text=True).split()
        for shift in "112"
    )
    assert first == again != other
    assert first[1] == "False"


@pytest.mark.parametrize(
    "estimator", [Ridge(), XGBRegressor(), LGBMRegressor(num_leaves=3)], ids=type
)
def test_installed_estimators_with_plain_parameters_are_self_contained(estimator):
    assert fingerprint(estimator).self_contained


def test_a_parameter_that_names_a_file_is_not_plain(tmp_path):
    (file := tmp_path / "splits.json").write_text("{}")
    assert not fingerprint(LGBMRegressor(forcedsplits_filename=str(file))).self_contained
    assert not fingerprint(make_pipeline(Ridge(), memory=tmp_path)).self_contained
    assert not fingerprint(make_pipeline(Ridge(), memory=str(tmp_path))).self_contained


def test_equal_values_have_one_digest_whether_or_not_they_are_one_object():
    shared = [0.1, 0.2]
    assert fingerprint([shared, shared]) == fingerprint([[0.1, 0.2], [0.1, 0.2]])


def test_what_cannot_be_pickled_equals_nothing():
    lock = threading.Lock()
    assert fingerprint(lock) != fingerprint(lock)


def test_another_version_of_an_installed_estimator_has_another_digest(tmp_path):
    program = (
        "import gadget, outsample.system.pickling as p, pandas, sklearn;"
        "print(p.fingerprint(gadget.Model()))"
    )
    (tmp_path / "gadget.py").write_text("class Model: pass")
    (info := tmp_path / "gadget.dist-info").mkdir()
    (info / "METADATA").write_text("Name: gadget\nVersion: 1\n")
    printed = []
    for build in ("old", "new"):
        (info / "RECORD").write_text(f"gadget.py,sha256={build},17\n")
        printed.append(
            subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
        )
    assert printed[0] != printed[1]
    assert all("self_contained=True" in each for each in printed)


@lru_cache
def words(text):
    return text.split()


def test_a_cached_function_of_the_users_is_their_code_and_travels(tmp_path):
    assert not fingerprint(CountVectorizer(analyzer=words)).self_contained
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer)('a b'))"
    done = subprocess.run(
        [sys.executable, "-c", program], input=pack(words), cwd=tmp_path, capture_output=True
    )
    assert done.stdout == b"['a', 'b']\n", done.stderr
