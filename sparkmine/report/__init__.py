"""A result for people to read: the HTML report, and the summary in a notebook."""
