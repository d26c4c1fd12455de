"""The MLflow store. No other part of the library imports MLflow."""
