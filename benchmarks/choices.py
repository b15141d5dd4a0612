"""What a run was asked for. It travels in the environment, since suites start processes of their own."""

import os
import re

SIZE, ONLY, RUNS, WRITE = (f"SPARKMINE_BENCHMARK_{name}" for name in ("SIZE", "ONLY", "RUNS", "WRITE"))


def scaled(baskets: int) -> int:
    """A number of baskets to generate, which eight files can share equally."""
    return 8 * max(100, round(baskets * float(os.environ.get(SIZE, 1)) / 8))


def wanted(name: str) -> bool:
    """Whether to run the row of this name."""
    return re.search(os.environ.get(ONLY, ""), name, re.IGNORECASE) is not None


def runs() -> int:
    """How often to time quick work. A slow peer is timed once."""
    return int(os.environ.get(RUNS, 3))


def writes() -> bool:
    """Whether the figures go into the manual."""
    return bool(os.environ.get(WRITE))
