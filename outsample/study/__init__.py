"""Bias and variance of each method on one table."""
