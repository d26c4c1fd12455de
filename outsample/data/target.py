"""The target: its task, its classes and the positive one."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from outsample.core.arrays import Array, Floats
from outsample.core.errors import InputError, suggest
from outsample.core.finding import Finding
from outsample.core.limits import MAX_CLASSES
from outsample.data.categories import label_key
from outsample.data.dataset import Task
from outsample.data.names import quoted

# Whole numbers are classes when there are this few of them, each with this many rows on average.
FEW_VALUES = 20
ROWS_PER_CLASS = 4
_POSITIVE = ("1", "true", "yes")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


@dataclass(frozen=True, eq=False)
class Target:
    y: Array  # class codes into `classes`, or floats
    classes: tuple[Any, ...] = ()
    positive: int | None = None
    findings: tuple[Finding, ...] = ()


def encode_target(values: pd.Series, *, task: Task | None = None, positive: Any = None) -> Target:
    name = "y" if values.name is None else str(values.name)
    about = f'the target "{name}"'
    if values.dtype == "category" and task != "regression":
        task = "classification"
    cells = np.asarray(values)
    if cells.dtype == object:
        cells = np.asarray(pd.Series(cells, dtype=object).infer_objects())
    _check_cells(cells, about)

    findings: tuple[Finding, ...] = ()
    if task is None:
        task, findings = (
            _infer_task(cells, name) if cells.dtype.kind in "iuf" else ("classification", ())
        )
    if task == "regression":
        if positive is not None:
            raise InputError(
                f"positive: {about} is a quantity. Remove it, or set task: classification."
            )
        return Target(_quantities(cells, about), findings=findings)

    if cells.dtype.kind == "f" and _whole(cells):
        cells = cells.astype(np.int64)
    codes, levels = pd.factorize(cells, sort=True)
    classes = tuple(each.item() if isinstance(each, np.generic) else each for each in levels)
    _check_classes(classes, len(codes), about)
    return Target(codes, classes, _positive(classes, codes, positive), findings)


def _check_cells(cells: Array, about: str) -> None:
    if not len(cells):
        raise InputError(f"{about} has no values. Choose another column.")
    if cells.dtype.kind in "mM":
        raise InputError(f"{about} holds dates or durations. Turn them into numbers first.")
    if (unknown := ~np.isfinite(cells) if cells.dtype.kind == "f" else pd.isna(cells)).any():
        raise InputError(
            f"{about} is missing or infinite in row {np.argmax(unknown)}. Leave such rows out."
        )


def _whole(numbers: Array) -> bool:
    return bool(((numbers % 1 == 0) & (np.abs(numbers) < 2**53)).all())


def _infer_task(numbers: Array, name: str) -> tuple[Task, tuple[Finding, ...]]:
    levels = pd.unique(numbers)
    if len(levels) <= 2:
        return "classification", ()
    if len(levels) > FEW_VALUES or not _whole(levels):
        return "regression", ()
    task: Task = "classification"
    taken_as = "classes. If they are amounts or ratings, set task: regression."
    if len(numbers) < ROWS_PER_CLASS * len(levels) or _are_counts(numbers):
        task, taken_as = "regression", "amounts. If they are classes, set task: classification."
    message = (
        f'"{name}" holds only {len(levels)} whole numbers, '
        f"{levels.min():.0f} to {levels.max():.0f}, which are taken as {taken_as}"
    )
    return task, (Finding("task_inferred", message, name),)


def _are_counts(numbers: Array) -> bool:
    """Whether the values run up from about zero and thin out, as numbers of events do."""
    values, rows = np.unique(numbers, return_counts=True)
    if len(values) < 4 or values[0] < 0 or np.median(np.diff(values)[: len(values) // 2]) > 1:
        return False
    # A short scale that starts higher, such as 3 to 8, holds grades.
    if values[0] > 1 and len(values) < 10:
        return False
    thin = rows[-1] <= max(3, 0.03 * len(numbers)) and rows[-2] <= 0.15 * len(numbers)
    # Codes of classes rise and fall in any order. The first value is passed over, since many
    # counts have a peak of their own at zero.
    tail = rows[1 + rows[1:].argmax() :]
    rises_again = (np.diff(tail) > 3 * np.sqrt(tail[1:] + tail[:-1])).any()
    return bool(thin and not rises_again and rows[-2:].mean() <= rows.max() / 3)


def _quantities(cells: Array, about: str) -> Floats:
    numbers = np.asarray(pd.to_numeric(cells, errors="coerce"), dtype=np.float64)
    if (wrong := ~np.isfinite(numbers)).any():
        raise InputError(
            f"regression needs numbers, but {about} holds {quoted(cells[wrong][:1])}. "
            "Correct it, or set task: classification."
        )
    if numbers.min() == numbers.max():
        raise InputError(f"{about} is {numbers[0]:g} in every row. Choose a column that varies.")
    return numbers


def _check_classes(classes: tuple[Any, ...], rows: int, about: str) -> None:
    if len(classes) == 1:
        raise InputError(
            f"{about} has a single class, {quoted(classes)}, so there is nothing to predict. "
            "Add rows of another class, or choose another column."
        )
    if len(classes) > MAX_CLASSES or len(classes) > max(FEW_VALUES, rows / 2):
        cause = f"past the limit of {MAX_CLASSES:,}" if len(classes) > MAX_CLASSES else "too many"
        raise InputError(
            f"{about} has {len(classes):,} classes in {rows:,} rows, which is {cause}. "
            "Merge rare classes, choose another column, or set task: regression for numbers."
        )


def _positive(classes: tuple[Any, ...], codes: Array, given: Any) -> int | None:
    if len(classes) > 2:
        if given is not None:
            raise InputError(f"positive: it needs two classes, not {len(classes)}. Remove it.")
        return None
    if given is not None and given in classes:
        return classes.index(given)
    keys = [class_key(label) for label in classes]
    if given is None:
        return _usual_positive(keys, codes)
    if (key := class_key(given)) not in keys:
        raise InputError(f'positive: no class "{given}". {suggest(given, classes)}')
    return keys.index(key)


def class_key(label: Any) -> str:
    return label_key(str(label)).removesuffix(".0")


def _usual_positive(keys: list[str], codes: Array) -> int:
    """The larger of two numbers, else the class that says yes, else the rarer."""
    if all(_NUMBER.fullmatch(key) for key in keys):
        return int(float(keys[1]) > float(keys[0]))
    for key in _POSITIVE:
        if key in keys:
            return keys.index(key)
    counts = np.bincount(codes)
    return int(counts[1] <= counts[0])
