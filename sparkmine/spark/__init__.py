"""Spark itself: running code on executors, moving tables, and finding columns. It knows nothing of mining."""
