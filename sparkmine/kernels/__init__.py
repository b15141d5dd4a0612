"""Compiled code on arrays: the local miners, the recount and the lattice. Nothing here knows of Spark."""
