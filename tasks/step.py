"""What all of our tasks have in common."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE

P = ParamSpec("P")
R = TypeVar("R")


def step(run_name: str, **options: Any) -> Callable[[Callable[P, R]], Task[P, R]]:
    """Prefect would otherwise pickle and hash each argument, the table and passwords included."""
    return task(task_run_name=run_name, cache_policy=NO_CACHE, persist_result=False, **options)
