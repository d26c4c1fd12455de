"""Model kinds and their preprocessing."""
