"""From a plan to held-out predictions: the fit, its executors, its store and its driver."""
