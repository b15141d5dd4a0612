"""Libraries that others import whenever they are installed, though a local run has no use for them."""

import sys
from importlib.abc import MetaPathFinder
from typing import Any

# pyarrow looks for pandas at its first array, and numba for SciPy's BLAS. Both do without, and either would
# take longer to load than a small file takes to mine.
_SPARED = ("pandas", "scipy")


class _Absent(MetaPathFinder):
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name in _SPARED:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


_ABSENT = _Absent()


def spare_imports() -> None:
    sys.meta_path.insert(0, _ABSENT)


def allow_imports() -> None:
    """Before Spark starts, since PySpark checks that pandas is there."""
    if _ABSENT in sys.meta_path:
        sys.meta_path.remove(_ABSENT)
