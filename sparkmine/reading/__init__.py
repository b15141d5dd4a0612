"""Files, tables and DataFrames to baskets."""
