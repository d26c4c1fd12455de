"""From held-out predictions to estimates, intervals and comparisons."""
