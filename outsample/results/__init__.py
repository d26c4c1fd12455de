"""The Result, its metadata, and the gate that judges it."""
