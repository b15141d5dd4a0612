"""Errors that a user can mend. Each message is one line that names the cause and the remedy."""


class SparkmineError(Exception):
    """The base of every error that a user can mend."""


class OptionError(SparkmineError, ValueError):
    """An option is unknown, out of range, or at odds with another."""


class InputError(SparkmineError):
    """The input is missing, unreadable, ambiguous, or changed while it was read."""


class TooManyResults(SparkmineError):
    """The answer is larger than `max_results`."""

    @classmethod
    def of(cls, what: str, limit: int, remedies: str) -> "TooManyResults":
        return cls(f"more than {limit:,} {what} (max_results): {remedies}, or raise max_results")
