"""PYTHON...: mine with each as the executors' Python, and print the error."""

import sys

from pyspark.sql import SparkSession

import sparkmine as sm

spark = SparkSession.builder.getOrCreate()
for python in sys.argv[1:]:
    spark.sparkContext.pythonExec = python
    try:
        sm.mine(spark.sql("SELECT array('a', 'b') AS items"))
    except sm.SparkmineError as error:
        print("refused:", error, flush=True)
