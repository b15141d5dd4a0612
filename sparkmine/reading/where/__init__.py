"""`where`: a Spark SQL condition, parsed by sqlglot and evaluated on Arrow columns."""
