"""Rules, bases, measures, pruning and matching, on arrays. Nothing here knows of Spark."""
