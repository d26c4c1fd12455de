"""From tallies to estimates, intervals and comparisons."""
