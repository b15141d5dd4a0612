"""From a table's rows to baskets, with one module for each layout."""
