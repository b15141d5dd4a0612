"""What runs the passes: the contract of an engine, and the local one. Spark's is in `sparkmine.spark`."""
