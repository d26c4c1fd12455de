"""From a table to a Dataset."""
