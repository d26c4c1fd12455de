"""Checks on a table: how it was read, leaks, and rows that are not independent."""
