"""A result for people to read: the HTML report, CSV for a spreadsheet, and the summary in a notebook."""

MAX_RULES = 25_000  # in a report, by default
