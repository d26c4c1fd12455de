"""The conditions under which every fit runs, so that no result depends on where it ran."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

from sklearn import config_context
from threadpoolctl import ThreadpoolController

from outsample.fitting.warning_log import intercepted
from outsample.fitting.workspace import Workspace


@contextmanager
def fitting_conditions(space: Workspace, alone: bool) -> Iterator[None]:
    """One thread to a fit, unless it is alone: sums and ties vary with the number of threads."""
    modules = frozenset(type(model.estimator).__module__ for model in space.plan.models.values())
    with (
        nullcontext() if alone else _controller(modules).limit(limits=1),
        config_context(**space.plan.sklearn_config),
        intercepted(),
    ):
        yield


@cache
def _controller(modules: frozenset[str]) -> Any:
    """Finding the thread pools is slow, and is done again only when other estimators are used."""
    return ThreadpoolController()
