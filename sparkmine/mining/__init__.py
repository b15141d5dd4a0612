"""A run from end to end: the checks, the passes in their order, and the tables of the result."""
