"""Results to and from any store, and scratch folders."""
