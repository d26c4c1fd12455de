"""The flows that one would write without outsample: `python peer_flows.py FLOW MTCARS.csv`.

Both evaluate an unpenalised logistic regression by leave-one-out and 500 bootstrap rounds, keep
every split's accuracy in MLflow, and print the leave-one-out accuracy.
"""

import sys
import time
import warnings

import mlflow
import numpy as np
import pandas as pd
from mlflow.entities import Metric
from prefect import flow, task
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneOut, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

ROUNDS = 500


@task
def load(path):
    cars = pd.read_csv(path)
    return cars[["mpg", "cyl", "disp"]].to_numpy(), cars["am"].to_numpy()


def splits(y):
    rows = np.arange(len(y))
    draws = np.random.default_rng(0).integers(len(y), size=(ROUNDS, len(y)))
    return [*LeaveOneOut().split(y), *((drawn, np.setdiff1d(rows, drawn)) for drawn in draws)]


def model():
    return make_pipeline(StandardScaler(), LogisticRegression(C=np.inf))


@task
def one_split(X, y, train, test):
    with mlflow.start_run(nested=True):
        accuracy = model().fit(X[train], y[train]).score(X[test], y[test])
        mlflow.log_metric("accuracy", accuracy)
    return accuracy


@flow
def per_split(path):
    X, y = load(path)
    with mlflow.start_run():
        scores = [one_split(X, y, train, test) for train, test in splits(y)]
    return np.mean(scores[: len(y)])


@task
def all_splits(X, y):
    # One process is the quicker choice for fits this small.
    return cross_validate(model(), X, y, cv=splits(y), scoring="accuracy")["test_score"]


@flow
def by_hand(path):
    X, y = load(path)
    scores, now = all_splits(X, y), int(time.time() * 1000)
    with mlflow.start_run() as run:
        points = [Metric("accuracy", score, now, step) for step, score in enumerate(scores)]
        mlflow.MlflowClient().log_batch(run.info.run_id, points)
    return np.mean(scores[: len(y)])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    threadpool_limits(1)  # on 32 rows, more threads only slow the peer down
    mlflow.set_tracking_uri("sqlite:///peer.db")
    print({"per_split": per_split, "by_hand": by_hand}[sys.argv[1]](sys.argv[2]))
