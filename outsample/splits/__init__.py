"""Resampling methods, and the splits that they make."""
