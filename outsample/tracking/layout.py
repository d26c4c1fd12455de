"""The names in a stored evaluation. docs/mlflow.md describes the layout."""

import re
from hashlib import sha256

FORMAT = "1"
LONGEST_NAME = 250  # of a run

# On an experiment whose artifacts we put beside the store, so that they follow it when it moves
ARTIFACTS_TAG = "outsample.artifacts"

# Tags on every run
FORMAT_TAG = "outsample.format"
ROLE_TAG = "outsample.role"
EVALUATION, ESTIMATE = "evaluation", "estimate"
STUDY = "study"  # as a parent's role, it keeps a study out of history and gates

# Tags on a parent
DIGEST_TAG = "outsample.digest"
TOKEN_TAG = "outsample.token"
FLOW_RUN_TAG = "outsample.flow_run_id"
GATE_TAG = "outsample.gate"
GATE_REASON_TAG = "outsample.gate.reason"
GATE_MODEL_TAG = "outsample.gate.model"
GATE_METHOD_TAG = "outsample.gate.method"
PROMOTED_TAG = "outsample.promoted"
PROMOTION_TAG = "outsample.promoted.reason"
ANALYSES_TAG = "outsample.analyses"  # the further tables that it has, each in NAME.parquet
FOLDER_TAG = "outsample.folder"  # where its config lay
DATE_TAG = "outsample.date"
CALLER_TAG = "outsample.caller_run_id"
COMMIT_TAG = "mlflow.source.git.commit"
UNCOMMITTED_TAG = "mlflow.source.git.dirty"
NAME_TAG = "mlflow.runName"
DESCRIPTION_TAG = "mlflow.note.content"

# Tags on a child
PARENT_TAG = "mlflow.parentRunId"
MODEL_TAG = "outsample.model"
METHOD_TAG = "outsample.method"
BEST_TAG = "outsample.best"
RANK_TAG = "outsample.rank"

VERSION_PARAM = "version."
BEST_METRIC = "best/"

# In a registered model: its columns among the metadata, and the rows that it was trained on
FEATURES_KEY = "outsample.features"
SEEN_ROWS_FILE = "trained_rows.npz"

ABOUT_FILE = "about.json"
REPORT_FILE = "report.html"
# Each is the Result's table of that name, in NAME.parquet.
PARENT_TABLES = ("estimates", "comparisons", "findings", "rows")
CHILD_TABLES = ("splits", "predictions")


def key(name: str) -> str:
    """A name as MLflow accepts it. One that had to change gets a suffix, to stay distinct."""
    plain = re.sub(r"[^A-Za-z0-9_.\- ]|^\.|\.$", "_", name)[:200]
    return name if plain == name else f"{plain}_{sha256(name.encode()).hexdigest()[:6]}"


def finished(role: str) -> str:
    """The search for the finished runs of a role."""
    return f"tags.`{ROLE_TAG}` = '{role}' and attributes.status = 'FINISHED'"


def series_key(metric: str) -> str:
    return f"split/{key(metric)}"
