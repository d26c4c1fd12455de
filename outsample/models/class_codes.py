"""Labels and codes: which an estimator is given, and the parameters that name them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer

from outsample.core.arrays import Array, Floats
from outsample.core.errors import InputError, suggest
from outsample.data.dataset import Dataset
from outsample.models.parts import GRIDS, Part, holders
from outsample.models.traits import traits

# From a parameter's name and the labels that it holds to their replacements. None drops a key.
Rename = Callable[[str, list[Any]], list[Any]]


def labels_are_codes(classes: tuple[Any, ...]) -> bool:
    return classes == tuple(range(len(classes)))


def code_order(dataset: Dataset) -> list[int]:
    """The class that each code stands for. The positive class is 1, unless the labels are codes."""
    if dataset.positive == 0 and not labels_are_codes(dataset.classes):
        return [1, 0]
    return list(range(len(dataset.classes)))


def with_labels(params: Mapping[str, Any], dataset: Dataset, strict: bool) -> dict[str, Any]:
    """The parameters that name classes, with each class spelled as the table's label.

    `params` are those of `get_params`, and the whole estimator under "". Unless `strict`, they may
    name codes instead, and classes that this table lacks.
    """
    found: dict[str, Any] = {}
    if not dataset.classes:
        return found
    for path, value in params.items():
        owner, _, name = path.rpartition("__")
        # Other estimators use the name `constant` for other things.
        if name == "constant" and f"{owner}__strategy".removeprefix("__") not in params:
            continue
        named = _named(name, value)
        codes = range(len(dataset.classes))
        if named and not (all(each in codes for each in named) and _is_recoded(path, params)):
            found[path] = _renamed(name, value, partial(_as_labels, dataset, strict))
    return found


def with_codes(params: Mapping[str, Any], labels: Sequence[Any]) -> dict[str, Any]:
    """The parameters, with each label replaced by its position in `labels`."""

    def as_codes(name: str, named: list[Any]) -> list[Any]:
        return [labels.index(label) if label in labels else None for label in named]

    return {path: _renamed(path, value, as_codes) for path, value in params.items()}


def needs_codes(whole: Part, names_classes: Sequence[str], dataset: Dataset) -> bool:
    """Whether the estimator, or a scorer inside it, cannot work with the table's labels."""
    classes = dataset.classes
    declared = any(traits(part.estimator).inputs.codes for part in whole.given_the_target())
    if names_classes:
        # Inside an ensemble that recodes, labels mean something only once they are codes.
        params = {"": whole.estimator, **whole.estimator.get_params()}
        declared |= any(_is_recoded(path, params) for path in names_classes)
    if not classes or labels_are_codes(classes):
        return bool(classes) and declared
    # scikit-learn takes labels such as 0.5 for amounts.
    fractions = any(isinstance(label, float) for label in classes)
    in_order = [classes[k] for k in code_order(dataset)]
    works = [
        (
            _tells_right_from_wrong(scorer, np.unique(classes)),
            _tells_right_from_wrong(
                with_codes({"scoring": scorer}, in_order)["scoring"], np.arange(len(classes))
            ),
        )
        for scorer in _scorers(whole)
    ]
    needed = declared or fractions or (False, True) in works
    if needed and (True, False) in works:
        raise InputError(
            "a scorer inside this estimator compares with the table's labels, but another part "
            f'takes only the codes 0, 1, ... Write the scorer for codes: "{in_order[1]}" is 1.'
        )
    return needed


def _is_recoded(path: str, params: Mapping[str, Any]) -> bool:
    """Whether the parameter is for a model inside an ensemble that makes its own codes."""
    *outer, owner = holders(path, params)
    if path.endswith(GRIDS):
        outer += [part.estimator for part in Part.of(owner).walk()]
    return any(traits(each).inputs.recodes for each in outer)


def _named(name: str, value: Any) -> list[Any]:
    """The classes that a parameter names."""
    found: list[Any] = []

    def note(_: str, named: list[Any]) -> list[Any]:
        found.extend(named)
        return named

    _renamed(name, value, note)
    return found


def _renamed(path: str, value: Any, rename: Rename) -> Any:
    """The value, with other names for the classes in it."""
    name = path.rpartition("__")[2]
    if name in ("class_weight", "class_weights", "sampling_strategy") and isinstance(
        value, Mapping
    ):
        pairs = zip(rename(name, list(value)), value.values(), strict=True)
        return {key: each for key, each in pairs if key is not None}
    if name in ("constant", "pos_label") and value is not None:
        (new,) = rename(name, [value])
        return -1 if new is None else new
    if name not in (*GRIDS, "scoring"):
        return value
    if isinstance(value, list):
        return [_renamed(name, each, rename) for each in value]
    if isinstance(value, Mapping) and name == "scoring":
        return {key: _renamed(name, each, rename) for key, each in value.items()}
    if isinstance(value, Mapping):
        return {
            key: [_renamed(key, v, rename) for v in each]
            if isinstance(each, list | tuple)
            else each
            for key, each in value.items()
        }
    if options := getattr(value, "_kwargs", None):
        value = copy(value)
        value._kwargs = {key: _renamed(key, each, rename) for key, each in options.items()}
        if options.get("labels") is not None:
            labels = rename("labels", list(options["labels"]))
            value._kwargs["labels"] = [label for label in labels if label is not None]
    return value


def _as_labels(dataset: Dataset, strict: bool, name: str, named: list[Any]) -> list[Any]:
    classes = dataset.classes
    spellings = {str(label).casefold(): label for label in classes}
    labels = [
        each if each in classes else spellings.get(str(each).casefold(), each) for each in named
    ]
    unknown = [label for label in labels if label not in classes]
    if not strict and unknown == labels and all(each in range(len(classes)) for each in named):
        return [classes[code_order(dataset)[int(code)]] for code in named]
    # scikit-learn passes over the weight of an unknown class only if every class has a weight.
    if unknown and (strict or (name == "class_weight" and not set(classes) <= set(labels))):
        raise InputError(f'"{unknown[0]}" is not a class. {suggest(unknown[0], classes)}')
    return labels


def _scorers(whole: Part) -> Iterator[Any]:
    for name, value in (pair for part in whole.given_the_target() for pair in part.params):
        if name == "scoring" and isinstance(value, Mapping):
            yield from value.values()
        elif name == "scoring" and value is not None:
            yield from value if isinstance(value, list | tuple | set) else [value]


class _Oracle(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts the class whose position is in X's only column."""

    classes_: Array

    def predict(self, X: Array) -> Array:
        return np.asarray(self.classes_[X[:, 0]])

    def predict_proba(self, X: Array) -> Floats:
        count = len(self.classes_)
        return np.asarray(0.9 * np.eye(count)[X[:, 0]] + 0.1 / count)


def _tells_right_from_wrong(scorer: Any, labels: Array) -> bool:
    """Asked beforehand, since a search whose scorer fails only warns and takes any candidate."""
    oracle = _Oracle()
    oracle.classes_ = labels
    right = np.repeat(np.arange(len(labels)), 2)
    try:
        with np.errstate(all="ignore"):
            best, worst = (
                get_scorer(scorer)(oracle, predicted[:, None], labels[right])
                for predicted in (right, (right + 1) % len(labels))
            )
            return bool(best > worst or best < worst)
    except Exception:
        return False
