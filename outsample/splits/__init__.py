"""Resampling methods, as recipes for splits."""
