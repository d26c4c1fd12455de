"""Exact ways to get many splits' predictions without a fit for each."""
