"""Files to baskets, and results to and from storage."""
