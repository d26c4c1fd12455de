"""Metrics, scored on many splits at a time."""
