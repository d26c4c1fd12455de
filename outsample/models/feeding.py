"""The form in which an estimator is given the feature columns and the target.

A user's estimator gets what `cross_validate` would give it, unless it depends on the columns'
scale or cannot take them as they are. docs/config.md has the rule.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

import pandas as pd
from scipy import sparse
from sklearn.utils import InputTags, get_tags

from outsample.core.arrays import Array, Ints
from outsample.core.errors import InputError
from outsample.data.dataset import Dataset
from outsample.models.boosters import needs_validation_set
from outsample.models.class_codes import labels_are_codes, needs_codes
from outsample.models.encoding import FeatureTable, NativeForm
from outsample.models.libraries import is_set
from outsample.models.outputs import Output
from outsample.models.parts import Part
from outsample.models.traits import has_tags, traits

# one_hot: preprocessed. raw: untouched. original: as the polars or Arrow frame that it came in.
# group: only each row's group. ordinal: unscaled numbers with their gaps, then categories' codes.
Encoding = Literal["one_hot", "ordinal", "raw", "original", "group"] | NativeForm
# labels: the table's labels or numbers. series: those as a Series. codes: 0 to K - 1 for the
# training set's classes, with the positive one as 1. sorted_codes: the same in the labels' order.
Target = Literal["labels", "series", "codes", "sorted_codes"]


class Feed(NamedTuple):
    encoding: Encoding
    target: Target


class Fit(NamedTuple):
    """A fitted estimator, and what it was given."""

    estimator: Any
    encoding: Encoding
    seen: Ints  # the classes that it knows, in its own order
    given: Array  # the label or code that stands for each of the table's classes
    output: Output | None = None  # for the asked rows, if they have been predicted already


def input_tags(estimator: Any) -> InputTags:
    if has_tags(estimator):
        return get_tags(estimator).input_tags
    return InputTags(sparse=True)


def built_in_feed(
    estimator: Any,
    encoding: Encoding,
    preprocess: bool | None,
    params: Mapping[str, Any],
    table: FeatureTable,
) -> Feed:
    """A kind has its own `encoding`, unless the user's `params` name columns."""
    if traits(estimator).inputs.table == "group":
        encoding = "group"
    elif preprocess is not None:
        encoding = "one_hot" if preprocess else "raw"
    elif parameter := _by_column([estimator], params.items()):
        in_place = _in_place([estimator], parameter, table)
        encoding = "renamed" if (encoding, in_place) == ("coded", "native") else in_place
    elif not _can_be_given(encoding, estimator, table):
        encoding = "one_hot"
    # A library's scale_pos_weight weights code 1, which has to be the positive class.
    return Feed(encoding, "codes" if traits(estimator).inputs.library else "sorted_codes")


def _can_be_given(encoding: Encoding, estimator: Any, table: FeatureTable) -> bool:
    if encoding == "ordinal":
        return not sparse.issparse(table.X)
    return encoding != "coded" or _takes_the_levels(estimator, table)


def own_feeds(
    whole: Part,
    names_classes: tuple[str, ...],
    preprocess: bool | None,
    dataset: Dataset,
    table: FeatureTable,
) -> tuple[Feed, ...]:
    """How to feed a user's estimator, then what to try if unknown code in it refuses that."""
    if preprocess is None:
        encodings = _encodings(whole, table)
    else:
        encodings = ["one_hot" if preprocess else "raw"]
    targets: list[Target] = ["codes" if needs_codes(whole, names_classes, dataset) else "labels"]
    if targets == ["labels"] and needs_validation_set(whole.estimator):
        targets = ["sorted_codes"]  # LightGBM does not encode the labels of a validation set
    if not whole.holds_unknown_code:
        return (Feed(encodings[0], targets[0]),)
    if dataset.origin and "raw" in encodings:
        encodings.insert(encodings.index("raw"), "original")
    if targets == ["labels"]:
        targets.append("series")
        if not labels_are_codes(dataset.classes):
            targets.append("codes")
    return tuple(Feed(encoding, target) for encoding in encodings for target in targets)


def _by_column(models: list[Any], params: Iterable[tuple[str, Any]]) -> str | None:
    """A parameter that is set and names columns, so that they have to stay in their places."""
    declared = {name for model in models for name in traits(model).inputs.by_column}
    for name, value in params:
        # These texts are rules for all columns, and name none.
        general = isinstance(value, str) and value in ("from_dtype", "pairwise", "no_interactions")
        if name in declared and value is not None and not general:
            return name
    return None


def _in_place(models: list[Any], parameter: str, table: FeatureTable) -> Encoding:
    """The encoding that keeps each column where `parameter` expects it."""
    if sparse.issparse(table.X):
        return "raw"
    if any(traits(model).inputs.table == "native" for model in models):
        return _native(models)
    if table.not_numeric:
        raise InputError(
            f'{parameter} names columns, but the column "{table.not_numeric[0]}" would have to be '
            "encoded, which moves them. Encode it in a Pipeline, or set preprocess: true and "
            "count the preprocessed columns."
        )
    return "raw"


def _native(models: list[Any]) -> Encoding:
    """The native form that all of these models take."""
    libraries = [(model, each) for model in models if (each := traits(model).inputs.library)]
    if any(is_set(model, library.raw_with) for model, library in libraries):
        return "raw"
    return "filled" if any(library.categories for _, library in libraries) else "native"


def _encodings(whole: Part, table: FeatureTable) -> list[Encoding]:
    """The best one, then any that is worth trying if unknown code refuses it."""
    parts = [part for part in whole.models() if traits(part.estimator).inputs.table != "nothing"]
    models = [part.estimator for part in parts]
    # A search or an ensemble takes what the models inside it take.
    leaves = [part.estimator for part in parts if not part.inner_models()]
    takes = {traits(model).inputs.table for model in models}
    if not models or "raw" in takes or any(input_tags(leaf).positive_only for leaf in leaves):
        return ["raw"]
    if parameter := _by_column(models, whole.all_params()):
        return ["raw" if "unknown" in takes else _in_place(models, parameter, table)]
    if "unknown" in takes:
        return ["raw", "one_hot"]
    if any(traits(leaf).inputs.table == "one_hot" for leaf in leaves):
        return ["one_hot", "raw"]
    readers = [m for m in models if traits(m).inputs.table == "numbers"] + leaves
    if not all(_takes_as_it_is(reader, table) for reader in readers):
        return ["one_hot", "raw"]
    native = all(traits(reader).inputs.table == "native" for reader in readers)
    return [_native(readers) if native else "raw", "one_hot"]


def _takes_as_it_is(model: Any, table: FeatureTable) -> bool:
    inputs, tags, X = traits(model).inputs, input_tags(model), table.X
    if not tags.allow_nan and table.rows_with_gaps.any():
        return False
    if sparse.issparse(X):
        return bool(tags.sparse)
    if isinstance(X, pd.DataFrame):
        mixed_names = len({isinstance(name, str) for name in X.columns}) > 1
        bad_names = set(inputs.bad_in_names) & set("".join(map(str, X.columns)))
        if mixed_names or bad_names or X.columns.has_duplicates:
            return False
    if inputs.table != "native":
        return not table.not_numeric
    return _takes_the_levels(model, table)


def _takes_the_levels(model: Any, table: FeatureTable) -> bool:
    max_levels = traits(model).inputs.max_levels
    most = max(map(len, table.columns.levels.values()), default=0)
    return max_levels is None or most <= max_levels(model)
