"""Columns that say which row this is, and nothing that holds for a new one."""

import re
from enum import StrEnum

import numpy as np
import pandas as pd

from outsample.data.columns import Column

_ID_WORDS = {"id", "uuid", "guid", "identifier"}
_WHO = (
    "subject|subj|patient|participant|respondent|customer|client|user|person|"
    "household|student|employee|account|member|speaker"
)
_NAMES_WHO = re.compile(rf"(?:{_WHO})(?: ?(?:id|no|nr|num|nbr|number|code|key|name))?")
_NAMES_ROW = re.compile(r"unnamed \d+|index|idx|row ?(?:id|names?|no|num|number)?|no|nr|")
_NAMES_AGE = re.compile(r"\b(?:ages?|âge|alter|edad|età|idade|leeftijd)\b")
# An id with fewer values than this is a category, such as a region's.
MANY_IDS = 10


class Unusable(StrEnum):
    EMPTY = "it is empty"
    CONSTANT = "it is constant"
    COUNTER = "it is a row counter"
    ROW_NAMES = "it holds row names"
    ID = "it is an id"
    NAMES = "it holds ids or names"
    TEXT = "it is free text"


ROW_LABELS = (Unusable.COUNTER, Unusable.ROW_NAMES)


def why_unusable(column: Column) -> Unusable | None:
    if not column.distinct:
        return Unusable.EMPTY
    # One value and blanks, as a ticked box is exported, are two levels.
    if column.distinct == 1 and not (column.kind == "category" and column.missing):
        return Unusable.CONSTANT
    if _is_written_index(column):
        return Unusable.COUNTER
    if column.kind == "date" or (column.kind == "number" and not is_whole(column)):
        return None
    rows = len(column.codes)
    if column.kind == "number" and _counts_rows(column):
        return Unusable.COUNTER
    if _NAMES_ROW.fullmatch(name_words(column.name)) and column.distinct == rows:
        return Unusable.COUNTER if column.kind == "number" else Unusable.ROW_NAMES
    if column.distinct >= min(MANY_IDS, rows) and is_id(column):
        return Unusable.ID
    if column.kind == "number":
        return None
    if column.distinct > max(MANY_IDS, (rows - column.missing) / 2) and _wordy(column):
        return Unusable.TEXT
    if column.distinct == rows or column.distinct > max(2 * MANY_IDS, rows / 2):
        return Unusable.NAMES
    return None


def is_id(column: Column) -> bool:
    """By its name (customer_id, PatientID, Subject), or by values such as P001 and P002."""
    if column.kind not in ("number", "category"):
        return False
    words = name_words(column.name)
    if words.rpartition(" ")[2] in _ID_WORDS or words.startswith("id ") or names_who(column):
        return column.kind == "category" or is_whole(column)
    if column.kind == "number" or column.distinct < 2 * MANY_IDS:
        return False
    stems = {re.sub(r"\d{3,}$", "0", label) for label in _some_labels(column)}
    return len(stems) == 1 and stems != {"0"}  # digits alone are codes, such as postcodes


def names_who(column: Column) -> bool:
    """Whether its name is that of a person or the like, as `patient` and `customer_id` are."""
    return bool(_NAMES_WHO.fullmatch(name_words(column.name)))


def name_words(name: str) -> str:
    """The words of a name, in lower case: "patient id" for PatientID."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def is_whole(column: Column) -> bool:
    # The first rows settle it for most measurements, at no cost on a long table.
    return not any((values % 1 > 0).any() for values in (column.values[:100], column.values))


def _is_written_index(column: Column) -> bool:
    """What pandas and R put first. Resampling repeats these labels, or turns 7 into 7.1."""
    if column.name != "Unnamed: 0" or column.kind != "number":
        return False
    return len(np.unique(column.values[column.values % 1 == 0])) >= max(
        MANY_IDS, column.distinct / 10
    )


def _counts_rows(column: Column) -> bool:
    numbers = column.values[column.codes >= 0]
    if len(numbers) < 5 or column.distinct < 0.5 * len(column.codes):
        return False
    if _NAMES_AGE.search(name_words(column.name)):
        return False
    if abs(np.sum(np.diff(numbers) == 1) - np.sum(np.diff(numbers) == -1)) >= 0.9 * (
        len(numbers) - 1
    ):
        return True
    # A few dozen ages can all differ, and a counter with gaps would start lower or end higher.
    if numbers.min() >= 10 and numbers.max() <= 120:
        return False
    # A counter that was filtered or shuffled. Measurements packed so closely would share values:
    # this is the number of equal pairs to expect, were they drawn evenly from their range.
    ties_expected = len(numbers) ** 2 / (2 * np.ptp(numbers))
    return column.distinct == len(numbers) and bool(ties_expected > 10)


def _wordy(column: Column) -> bool:
    return bool(np.mean([len(label.split()) for label in _some_labels(column)]) >= 5)


def _some_labels(column: Column) -> list[str]:
    return list(pd.unique(column.values[column.codes >= 0])[:200])
