"""`outsample.evaluate`: the evaluation as one call, with no server and no files."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, get_args

from sklearn.model_selection import LeaveOneOut

from outsample.config.schema import Settings
from outsample.core.errors import InputError, suggest
from outsample.data.dataset import Task
from outsample.data.from_arrays import dataset_from_arrays, subgroup_columns, without_features
from outsample.estimates.repeats import fit_methods
from outsample.fitting.driver import Driver
from outsample.fitting.plan import Plan
from outsample.fitting.planning import make_plan
from outsample.models.building import only_task
from outsample.models.frozen import Loader
from outsample.models.loaded import Loaded
from outsample.results.inspecting import inspect_models, with_model
from outsample.results.result import Result
from outsample.results.summary import summarise
from outsample.system.compute import EVERY_CORE, Compute


def evaluate(
    models: Any,
    X: Any,
    y: Any,
    *,
    method: Any = None,
    metrics: Any = None,
    reference: str | None = None,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    by: Any = None,
    inspect: Any = None,
    refit: bool = False,
    seed: int = 0,
    n_jobs: int | None = -1,
    task: Task | None = None,
    positive: Any = None,
    train_scores: bool = False,
) -> Result:
    """Estimate how well each model will do on new data, and compare them.

    Args:
        models: A kind, a definition or an estimator; or a list of them, or a dict by name.
            {"frozen": model} is scored without being refitted, and so is {"column": name}.
        X: A DataFrame, an array or a sparse matrix. Every row and column is used.
        y: The labels or numbers to predict.
        method: A kind, a definition, a scikit-learn splitter or (train, test) index pairs; or a
            list of them, or a dict by name. By default kfold, or rolling if `time` is given.
        metrics: Names or scikit-learn scorers. The first ranks and tunes the models.
        reference: The name of the model that the others are set against. By default, the one
            that is ranked first.
        groups: A value per row. Rows with one value never straddle a split.
        time: A date or number per row. Training rows always precede test rows.
        weights: A number per row, 0 or more. They count in fitting and in scoring.
        by: Names of columns of X, to give each metric within their subgroups; in time also
            "period" and "horizon". For other columns, give a Series, a DataFrame or a dict.
        inspect: Any of "importance", "coefficients", "learning_curve" and "chance".
        refit: Also fit the first-ranked model on all rows, as `result.model`.
        seed: Decides the splits, and every `random_state` that is left at None.
        n_jobs: How many cores to use; -1 for all.
        task: "classification" or "regression". By default what the models do, or what y suggests.
        positive: The positive one of two classes.
        train_scores: Also score each split's training rows.

    Raises:
        InputError: Before any fit, naming the cause and the fix.
    """
    if task not in (None, *get_args(Task)):
        raise InputError(f'unknown task "{task}". {suggest(task, get_args(Task))}')
    if groups is False:  # as `group: false` in a config
        groups = None
    if type(method) is LeaveOneOut and groups is None:
        method = "loo"  # its splits need not be listed
    by, others = subgroup_columns(by)
    settings = Settings.parse(
        {
            "models": models,
            "methods": method,
            "metrics": metrics,
            "reference": reference,
            "by": by,
            "inspect": inspect,
            "seed": seed,
            "train_scores": train_scores,
        }
    )
    dataset = dataset_from_arrays(
        X, y, groups, time, task or _task_of(settings), positive, weights, others
    )
    dataset = without_features(dataset, settings.predicted_columns)
    return run_plan(
        make_plan(dataset, settings, model_loader(None, None)), Compute(n_jobs), refit=refit
    )


def model_loader(
    store: str | Path | None, uri: str | None, pinned: Mapping[str, str] | None = None
) -> Loader:
    """For the frozen models that MLflow keeps. MLflow is imported only if there is one."""

    def load(model: str) -> AbstractContextManager[Loaded]:
        from outsample.tracking.location import locate
        from outsample.tracking.store import open_store
        from outsample.tracking.stored_models import stored_model

        return stored_model(cache(lambda: open_store(locate(store, uri))), pinned or {}, model)

    return load


def run_plan(
    plan: Plan,
    compute: Compute = EVERY_CORE,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
    refit: bool = False,
) -> Result:
    """`on_progress` gets the number of fits that are done, and the number in all."""
    total = plan.fits
    with Driver(plan, compute, on_batch=lambda _, done: on_progress(done, total)) as driver:
        held_out, inspected = fit_methods(driver), inspect_models(driver)
        result = summarise(plan, held_out, driver.counts, driver.findings, inspected)
        return with_model(result, driver) if refit else result


def _task_of(settings: Settings) -> Task | None:
    """The task, if the models leave only one."""
    tasks = {only_task(model, Path.cwd()) for model in settings.models.values()} - {None}
    return tasks.pop() if len(tasks) == 1 else None
