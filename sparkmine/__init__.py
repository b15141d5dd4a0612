"""Exact, fast frequent itemsets and association rules on PySpark."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sparkmine.errors import InputError, OptionError, SparkmineError, TooManyResults

if TYPE_CHECKING:
    from sparkmine.api import mine
    from sparkmine.mining.profiling import profile
    from sparkmine.reading.api import read_baskets, to_baskets
    from sparkmine.result import Result, load
    from sparkmine.using.comparison import compare
    from sparkmine.using.recommender import Recommender

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "OptionError",
    "Recommender",
    "Result",
    "SparkmineError",
    "TooManyResults",
    "compare",
    "load",
    "mine",
    "profile",
    "read_baskets",
    "to_baskets",
]

# Imported on first use: pyspark and numba take a second to load, and much here needs neither.
_HOMES = {
    "read_baskets": "sparkmine.reading.api",
    "to_baskets": "sparkmine.reading.api",
    "mine": "sparkmine.api",
    "profile": "sparkmine.mining.profiling",
    "load": "sparkmine.result",
    "compare": "sparkmine.using.comparison",
    "Recommender": "sparkmine.using.recommender",
    "Result": "sparkmine.result",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sparkmine' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
