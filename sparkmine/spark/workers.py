"""Between two tasks PySpark does two chores, which are most of a small job's time. Make both cheap."""

import gc
import sys
from functools import lru_cache
from zipimport import zipimporter


def tidy_worker() -> None:
    """For the end of a task, when its data is gone."""
    _set_aside_modules(len(sys.modules))


@lru_cache(maxsize=1)
def _set_aside_modules(modules: int) -> None:
    """Runs again only after more imports."""
    # Spark 4 collects garbage, and would walk all the objects of numba and pandas every time.
    gc.collect()
    gc.freeze()
    # Spark 3.5 invalidates the import caches, and each importer of a folder in its archives would read the
    # archive's whole index again. Python makes anew any importer that it needs.
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimporter):
            del sys.path_importer_cache[path]
