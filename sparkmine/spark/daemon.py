"""PySpark's worker daemon, for a local Spark of our own. It starts a second sooner than the stock one."""

import runpy
import sys

if __name__ == "__main__":
    # Spark puts its zipped sources first, which Python must compile on every start. The driver uses pip's.
    sys.path.sort(key=lambda entry: entry.endswith((".zip", ".jar")))
    runpy.run_module("pyspark.daemon", run_name="__main__", alter_sys=True)
