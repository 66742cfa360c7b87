"""A job for `spark-submit`. With `on` it must run natively, and with `off` the plugin must change nothing."""

import sys

from pyspark.sql import SparkSession

is_on = sys.argv[1] == "on"
spark = SparkSession.builder.getOrCreate()
query = spark.sql("SELECT id % 3, sum(id) FROM range(0, 9000, 1, 4) GROUP BY 1")
assert sorted(map(tuple, query.collect())) == [(key, sum(range(key, 9000, 3))) for key in range(3)]
plan = query._jdf.queryExecution().toString()
assert "FarroExchange" in plan if is_on else "Farro" not in plan, plan

assert spark._jvm is not None
submitted = spark._jvm.System.getProperties()
for key, value in spark.sparkContext.getConf().getAll():
    if not is_on and ("arro" in key + value or "memoryOverhead" in key):
        assert key in submitted or key.startswith("spark.app.initial."), f"the plugin has set {key}"
