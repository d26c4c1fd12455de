"""Stated limits. Input past one is refused before any work is done."""

MAX_FITS = 5_000_000

# Held-out predictions (rows x classes) kept for one model and method. Past this, they are reduced
# as they come. One prediction per row is always kept.
MAX_KEPT_PREDICTIONS = 5_000_000
