"""A finding, and the stable codes that findings carry. docs/findings.md explains each."""

from dataclasses import dataclass
from typing import Literal, get_args

# What may make every figure too good.
Leak = Literal[
    "target_leak",
    "duplicate_rows",
    "repeated_id",
    "dates_without_time",
    "frozen_part",
    "loo_class_counts",
]
LEAKS: tuple[Leak, ...] = get_args(Leak)

Code = Literal[
    # How the table was read
    "column_left_out",
    "rows_without_target",
    "rows_without_group",
    "total_row",
    "labels_merged",
    "task_inferred",
    "missing_code",
    "copies_kept_together",
    "many_levels",
    "test_file_differs",
    Leak,
    # Classes and splits
    "rare_class",
    "starved_class",
    "separable",
    "skipped_rounds",
    "loo_baseline",
    "loo_auc",
    # Models and their results
    "metric_unavailable",
    "inner_splitting",
    "worker_failed",
    "failed_splits",
    "inspect_failed",
    "fit_warning",
    "constant_predictions",
    "memorises",
    "heavy_tails",
    "no_better_than_baseline",
    "poor_probabilities",
    "refitted",
    "few_new_rows",
    "unrecognised_rows",
    "weights_ignored",
    "weak_subgroup",
    "one_sided_threshold",
]


@dataclass(frozen=True)
class Finding:
    code: Code
    message: str
    column: str | None = None
