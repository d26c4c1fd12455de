"""From a plan's batches to tallies of scores."""
