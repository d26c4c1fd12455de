"""What all of our tasks have in common."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import opaque
from pydantic import BaseModel

P = ParamSpec("P")
R = TypeVar("R")


def step(run_name: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """A task whose arguments Prefect leaves alone.

    By default it would walk through each of them, and pickle and hash the table and passwords.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        as_task: Any = task(task_run_name=run_name, cache_policy=NO_CACHE, persist_result=False)(
            function
        )

        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            result: R = as_task(*map(_unwalked, args), **kwargs)
            return result

        return call

    return decorate


def _unwalked(value: object) -> object:
    return opaque(value) if is_dataclass(value) or isinstance(value, BaseModel) else value
