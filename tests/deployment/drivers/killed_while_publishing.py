"""FOLDER [SETTING=VALUE]: publish over an older result in a process that is killed before its nth change.

It does so for n = 0, 1, ... until one survives, and prints what `sm.load` gives after each kill, and then
what the folder holds after the next run. Given a Spark setting, it publishes through Spark's file systems.
"""

import itertools
import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
from pyspark.sql import SparkSession

import sparkmine as sm
from sparkmine.storage.locating import locate

folder, *setting = sys.argv[1:]
spark = SparkSession.builder.config(*setting[0].split("=", 1)).getOrCreate() if setting else None
location = locate(folder, spark)


def save(mark):
    table = pa.table({"mark": [mark]})
    sm.Result({"mark": mark}, {"itemsets": table, "rules": table}, spark=spark).save(folder, overwrite=True)


def die_before_change(fatal):
    changes = itertools.count()

    def deadly(change):
        def wrapped(*arguments):
            if next(changes) == fatal:
                os.kill(os.getpid(), signal.SIGKILL)
            return change(*arguments)

        return wrapped

    for name in ("write", "move_to", "delete"):
        setattr(type(location), name, deadly(getattr(type(location), name)))


save("old")
for step in itertools.count():
    if os.fork() == 0:
        die_before_change(step)
        # A new thread has its own connection to the JVM.
        os._exit(int(ThreadPoolExecutor().submit(save, "new").exception() is not None))
    status = os.waitstatus_to_exitcode(os.wait()[1])
    loaded = sm.load(spark, folder)
    marks = {loaded.manifest["mark"], *(loaded.table(name)["mark"][0].as_py() for name in loaded.tables)}
    save("old")
    print(
        json.dumps({"status": status, "marks": sorted(marks), "then": sorted(location.children())}),
        flush=True,
    )
    if status != -signal.SIGKILL:
        break
