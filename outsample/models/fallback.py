"""Finding the form of the data that unknown code accepts.

Nothing declares whether a user's class reads columns by name or needs a matrix, nor whether it
takes labels or only codes. Each fit finds out afresh, so that no split depends on another.
"""

import warnings
from collections.abc import Callable, Sequence

import pandas as pd
from pandas.errors import InvalidIndexError

from outsample.core.errors import one_line
from outsample.models.feeding import Feed, Fit

# What code raises when it asks an array for a column by name, or for a pandas method.
_WANTS_PANDAS = (AttributeError, LookupError)
_REFUSALS = (*_WANTS_PANDAS, InvalidIndexError, TypeError, ValueError)


def first_accepted(
    feeds: Sequence[Feed], attempt: Callable[[Feed], Fit], takes_other_rows: Callable[[], bool]
) -> Fit:
    """The first attempt that works. It warns if that one changed the data.

    Code that takes other rows in the first form has not refused that form: it has failed.
    """
    errors: list[Exception] = []
    unscored: list[Fit] = []
    for feed in feeds:
        wants_pandas = any(isinstance(error, _WANTS_PANDAS) for error in errors)
        if _only_adds_pandas(feed, feeds[0]) and not (wants_pandas or unscored):
            continue
        if _adds_preprocessing(feed, feeds[0]) and errors and takes_other_rows():
            raise errors[0]
        try:
            fit = attempt(feed)
        except _REFUSALS as error:
            errors.append(error)
            continue
        # A search whose scorer fails only warns.
        if pd.isna(getattr(fit.estimator, "best_score_", 0)) is True:
            unscored.append(fit)
            continue
        if warning := _warning(feed, feeds[0]):
            warnings.warn(warning, stacklevel=1)
        return fit
    if unscored:
        return unscored[0]
    first, last = errors[0], errors[-1]
    if not _adds_preprocessing(feeds[-1], feeds[0]) or str(first) == str(last):
        raise first
    raise ValueError(f"{one_line(first)}; and on preprocessed columns, {one_line(last)}") from first


def _adds_preprocessing(feed: Feed, first: Feed) -> bool:
    return feed.encoding == "one_hot" and first.encoding != "one_hot"


def _only_adds_pandas(feed: Feed, first: Feed) -> bool:
    return feed.target == "series" or (first.encoding == "one_hot" and feed.encoding != "one_hot")


def _warning(feed: Feed, first: Feed) -> str | None:
    if _adds_preprocessing(feed, first):
        return (
            "it refused the table as it is, and was given preprocessed columns. "
            "Set preprocess to true, or to false to see its error."
        )
    if feed.target == "codes" and first.target != "codes":
        return "it refused the table's labels, and was given the codes 0, 1, ..."
    return None
