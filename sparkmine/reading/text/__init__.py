"""Delimited text. Spark splits the files into lines of raw bytes, and Arrow parses those."""
