"""Looking inside an estimator: the estimators and parameters that it holds, at any depth."""

from collections.abc import Iterator, Mapping
from copy import copy, deepcopy
from dataclasses import dataclass
from typing import Any

from sklearn.pipeline import Pipeline

from outsample.models.traits import KNOWN_PACKAGES, package_of, traits

GRIDS = ("param_grid", "param_distributions")


@dataclass(frozen=True, eq=False)
class Part:
    """An estimator or a transformer. A search's candidates count among its own parameters."""

    estimator: Any
    params: list[tuple[str, Any]]
    children: list[tuple[str, "Part"]]  # each with the parameter that holds it

    @classmethod
    def of(cls, estimator: Any) -> "Part":
        params = list(_params(estimator))
        children = [(name, cls.of(each)) for name, value in params for each in _estimators(value)]
        return cls(estimator, params, children)

    def walk(self) -> Iterator["Part"]:
        yield self
        for _, child in self.children:
            yield from child.walk()

    def refitted(self) -> Iterator["Part"]:
        """All parts but those inside a frozen model."""
        yield self
        if not traits(self.estimator).inputs.frozen:
            for _, child in self.children:
                yield from child.refitted()

    def given_the_target(self) -> Iterator["Part"]:
        """The parts that see the labels or codes that the whole estimator is given."""
        yield self
        if not traits(self.estimator).inputs.recodes:
            for _, child in self.children:
                yield from child.given_the_target()

    def all_params(self) -> Iterator[tuple[str, Any]]:
        for part in self.walk():
            yield from part.params

    def inner_models(self) -> list["Part"]:
        """The models directly inside it that are handed the feature columns."""
        stacked = getattr(self.estimator, "passthrough", None) is False
        return [
            child
            for name, child in self.children
            if hasattr(child.estimator, "predict") and not (stacked and name == "final_estimator")
        ]

    def models(self) -> Iterator["Part"]:
        yield self
        for child in self.inner_models():
            yield from child.models()

    @property
    def holds_unknown_code(self) -> bool:
        """Whether it runs a class or a function that no declaration describes."""
        code = [type(part.estimator) for part in self.walk()]
        for _, value in self.all_params():
            code += [getattr(each, "_score_func", each) for each in _flat(value) if callable(each)]
        return any(package_of(each) not in (*KNOWN_PACKAGES, "numpy", "builtins") for each in code)

    @property
    def holds_fitted_part(self) -> bool:
        return any(traits(part.estimator).inputs.frozen for part in self.walk()) or any(
            (name == "prefit" and value is True) or (name == "cv" and _is(value, "prefit"))
            for name, value in self.all_params()
        )

    @property
    def balances_classes(self) -> bool:
        """Whether it weights or samples rows by the training set's class counts."""
        return any(hasattr(part.estimator, "fit_resample") for part in self.walk()) or any(
            name == "sampling_strategy"
            or (name == "class_weight" and isinstance(value, str))
            or (name in ("is_unbalance", "auto_class_weights") and value)
            for name, value in self.all_params()
        )


def copy_built_in(estimator: Any) -> Any:
    """Where a kind's estimator holds only numbers and texts, a shallow copy is a full one."""
    held = getattr(estimator, "__dict__", {}).values()
    flat = held and all(isinstance(value, str | int | float | None) for value in held)
    return copy(estimator) if flat else deepcopy(estimator)


def last_step(estimator: Any) -> Any:
    """A Pipeline's model, or any other estimator itself."""
    return estimator.steps[-1][1] if type(estimator) is Pipeline else estimator


def holders(path: str, params: Mapping[str, Any]) -> list[Any]:
    """The estimators that hold a parameter, from the outermost to its owner.

    `params` are those of `get_params`, and the whole estimator under "".
    """
    steps = path.split("__")[:-1]
    return [params.get("__".join(steps[:depth])) for depth in range(len(steps) + 1)]


def offers(estimator: Any, method: str) -> bool:
    """Whether it will have the method once fitted. A search may swap the model inside it."""
    options = []
    for grid in _grids(estimator):
        swapped = [
            deepcopy(estimator.estimator).set_params(**{path: each})
            for path, candidates in grid.items()
            if isinstance(candidates, list | tuple)
            for each in candidates
            if hasattr(each, "predict")
        ]
        options += swapped or [estimator]
    return all(hasattr(option, method) for option in options or [estimator])


def _grids(estimator: Any) -> list[Mapping[str, Any]]:
    for name in GRIDS:
        if (value := getattr(estimator, name, None)) and hasattr(estimator, "estimator"):
            return [value] if isinstance(value, Mapping) else list(value)
    return []


def _is(value: Any, text: str) -> bool:
    return isinstance(value, str) and value == text


def _params(estimator: Any) -> Iterator[tuple[str, Any]]:
    for name, value in estimator.get_params(deep=False).items():
        if name not in GRIDS:
            yield name, value
    for grid in _grids(estimator):
        for path, candidates in grid.items():
            for each in candidates if isinstance(candidates, list | tuple) else [candidates]:
                yield path.rpartition("__")[2], each


def _estimators(value: Any) -> list[Any]:
    return [
        each
        for each in _flat(value)
        if hasattr(each, "get_params") and hasattr(each, "fit") and not isinstance(each, type)
    ]


def _flat(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _flat(each)
    else:
        yield value
