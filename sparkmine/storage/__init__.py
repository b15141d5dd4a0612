"""Results to and from any store."""
