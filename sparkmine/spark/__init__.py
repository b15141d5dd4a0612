"""The Spark engine, and all else that needs Spark: its sources, frames, catalog and scratch folders."""
