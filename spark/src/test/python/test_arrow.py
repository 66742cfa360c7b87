"""Compares Arrow and pandas UDFs, `toArrow` and `toPandas` with plain Spark's.

PYSPARK_SUBMIT_ARGS must put the plugin on the class path, as in `--jars farro-spark.jar pyspark-shell`.
"""

import os
import sys
import tempfile
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyspark
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

COLUMNS = {
    "flag": "id % 3 = 0",
    "tiny": "CAST(id % 256 - 128 AS TINYINT)",
    "small": "CAST(id AS SMALLINT)",
    "i": "hash(id)",
    "big": "xxhash64(id)",
    "f": "CAST(id / 3 AS FLOAT)",
    "d": "array(-0.0D, double('inf'), 1.5D)[id % 3]",
    "money": "CAST(id / 7 AS DECIMAL(9, 2))",
    "wide": "CAST(xxhash64(id) AS DECIMAL(38, 10))",
    "s": "repeat('straße', CAST(id % 5 AS INT))",
    "bytes": "unhex(hex(id * 977))",
    "day": "date_from_unix_date(CAST(id AS INT))",
    "moment": "timestamp_micros(id * 100000007)",
    "clock": "CAST(timestamp_micros(id) AS TIMESTAMP_NTZ)",
    "span": "make_dt_interval(0, 0, CAST(id AS INT))",
    "list": "slice(array(id, NULL, 3), 1, CAST(id % 4 AS INT))",
    "pair": "named_struct('x', id, 'y', IF(id % 2 = 0, NULL, string(id)))",
    "pairs": "map(string(id), array(id), 'none', NULL)",
    "deep": "array(named_struct('x', CAST(id AS DECIMAL(20, 0)), 'y', array('a', NULL)), NULL)",
}
ROWS = 1500
spark: SparkSession


def has(version):
    return pyspark.__version__ >= version


def since(version):
    return unittest.skipUnless(has(version), f"it needs Spark {version}")


def setUpModule():
    global spark
    os.environ["PYSPARK_PYTHON"] = sys.executable
    folder = unittest.enterModuleContext(tempfile.TemporaryDirectory())
    settings = {
        "spark.plugins": "farro.spark.FarroPlugin",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.unsafe.exceptionOnMemoryLeak": "true",
        # The least that Spark's queue can live with, so that it spills.
        "spark.memory.offHeap.enabled": "true",
        "spark.memory.offHeap.size": "32m",
        "spark.buffer.pageSize": "1m",
        "spark.sql.ansi.enabled": "true",
        "spark.sql.warehouse.dir": folder,
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.session.timeZone": "America/New_York",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "400",
        "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
        "spark.farro.strict": "true",
    }
    spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    unittest.addModuleCleanup(spark.stop)
    with configured({"spark.farro.enabled": False}):
        columns = (f"IF(pmod(hash(id, '{name}'), 5) = 0, NULL, {sql}) AS {name}" for name, sql in COLUMNS.items())
        spark.range(0, ROWS, 1, 2).selectExpr("id", *columns).write.saveAsTable("t")


@contextmanager
def configured(settings):
    before = {key: spark.conf.get(key) for key in settings}
    for key, value in settings.items():
        spark.conf.set(key, value)
    try:
        yield
    finally:
        for key, value in before.items():
            spark.conf.set(key, value)


def executed(frame):
    return frame._jdf.queryExecution().executedPlan()


def metric(frame, node, name):
    """Of the first such node down the left of a plan that is not adaptive."""
    plan = executed(frame)
    while plan.nodeName() != node:
        plan = plan.children().head()
    return plan.metrics().apply(name).value()


def table():
    """Its batches are filtered, so they are not of the size that is sent."""
    return spark.table("t").where("id % 7 != 1")


class Comparison(unittest.TestCase):
    def tearDown(self):
        self.assertEqual(spark._jvm.org.apache.spark.sql.farro.jni.Native.library().liveHandles(), 0)

    def check(self, query, node="FarroArrowEvalPython"):
        """Returns the native frame, once its rows are Spark's."""
        with configured({"spark.farro.enabled": False}):
            expected = repr(query().collect())
        frame = query()
        self.assertTrue(repr(frame.collect()) == expected)
        plan = executed(frame).toString()
        self.assertIn(node, plan)
        self.assertNotIn("FarroRowToColumnar", plan)
        return frame

    def check_error(self, query, pattern):
        for enabled in (False, True):
            with configured({"spark.farro.enabled": enabled}), self.assertRaisesRegex(Exception, pattern):
                query().collect()


class ScalarFunctions(Comparison):
    def identities(self, udf):
        return table().select("id", "pairs", *(udf(lambda x: x, c.dataType)(c.name) for c in table().schema))

    @since("4.1")
    def test_every_type_crosses_both_ways(self):
        for large in (False, True):
            with configured({"spark.sql.execution.arrow.useLargeVarTypes": large}):
                frame = self.check(lambda: self.identities(F.arrow_udf))
                self.assertEqual(metric(frame, "FarroArrowEvalPython", "rowsOnSpark"), 0)

    def test_pandas_functions(self):
        self.check(lambda: self.identities(F.pandas_udf))

    def test_row_functions_over_arrow(self):
        self.check(lambda: self.identities(lambda *given: F.udf(*given, useArrow=True)))
        if has("4.0"):
            self.check(lambda: table().select("id", F.udf(lambda: 7, "int", useArrow=True)()))

    @since("4.1")
    def test_the_worker_sees_sparks_types_and_batches(self):
        def describe(*columns):
            fields = [columns[-3].field("x").null_count, columns[-2].keys.null_count, len(columns[-1].values)]
            return pa.array([f"{[str(c.type) for c in columns]} {len(columns[0])} {fields}"] * len(columns[0]))

        nulls = [F.lit(None), F.array(F.lit(None))]
        self.check(lambda: table().select(F.arrow_udf(describe, "string")(*nulls, *COLUMNS)))

    @since("4.1")
    def test_batches_keep_to_the_limit_on_bytes(self):
        size = F.arrow_udf(lambda text: pa.array([text.nbytes] * len(text)), "long")
        limits = {"spark.sql.execution.arrow.maxBytesPerBatch": 2000, "spark.sql.execution.arrow.maxRecordsPerBatch": 0}
        with configured(limits):
            sizes = [row[0] for row in table().select(size("s")).collect()]
        self.assertEqual(len(sizes), table().count())
        self.assertTrue(1900 < max(sizes) <= 2008, max(sizes))

    def test_chains_and_computed_and_named_arguments(self):
        minus = F.pandas_udf(lambda a, b: a - b, "long")
        twice = F.pandas_udf(lambda a: a * 2, "long")
        after = F.col("id") + 1
        columns = [twice(minus(after, "id")), minus(after, "id"), minus(twice("id"), after)]
        columns.append(minus(b=after, a=F.lit(5)) if has("4.0") else minus(F.lit(5), after))
        self.check(lambda: table().where(twice("id") > 10).select(*columns))
        total = F.sum(twice("id"))
        self.check(lambda: table().groupBy("flag").agg(total.alias("n")).select(twice("n").alias("n")).sort("n"))
        self.check(lambda: table().where("id < 0").select(twice("id")))

    def test_other_columns_spill_while_a_function_reads_ahead(self):
        @F.pandas_udf("long")
        def late(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
            yield pd.concat(list(batches))

        def query():
            hashes = (F.xxhash64("id", F.lit(seed)).alias(f"h{seed}") for seed in range(8))
            wide = spark.range(0, 1_000_000, 1, 1).select("id", *hashes).withColumn("late", late("id"))
            return wide.select(F.sum(F.hash(*wide.columns)))

        with configured({"spark.sql.execution.arrow.maxRecordsPerBatch": 10000}):
            self.check(query)

    @since("4.1")
    def test_strings_need_not_be_utf8(self):
        same = F.arrow_udf(lambda text: text, "string")
        broken = F.col("bytes").cast("string")
        self.check(lambda: table().select(same(broken).cast("binary")))
        self.check_error(lambda: table().select(F.udf(len, "int", useArrow=True)(broken)), "Wrapping|utf-8")

    def test_errors_are_sparks(self):
        self.check_error(lambda: table().select(F.pandas_udf(lambda x: 1 // 0, "long")("id")), "ZeroDivisionError")
        self.check_error(
            lambda: table().select(F.pandas_udf(lambda x: x[1:], "long")("id")),
            "SCHEMA_MISMATCH|not the required length|RESULT_ROWS_MISMATCH",
        )
        same = F.pandas_udf(lambda x: x, "double")
        self.check_error(lambda: table().select(same(1 / F.col("id"))), "DIVIDE_BY_ZERO")

    def test_functions_read_and_fill_a_cache(self):
        twice = F.pandas_udf(lambda a: a * 2, "long")

        def query():
            spark.catalog.clearCache()
            return table().select("s", twice("id").alias("n")).cache().select("s", twice("n"))

        self.addCleanup(spark.catalog.clearCache)
        self.check(query, "FarroCacheScan")

    @since("4.0")
    def test_a_type_that_farro_lacks_stays_on_spark(self):
        frame = table().select(F.udf(lambda x: str(x), "string", useArrow=True)(F.parse_json(F.lit("1"))))
        self.assertRaisesRegex(Exception, "ArrowEvalPython: type VARIANT", frame.collect)


class Memory(Comparison):
    def test_a_stage_over_a_function_is_asked_for_its_memory(self):
        same = F.pandas_udf(lambda x: x, "long")

        def query():
            keys = spark.range(0, 2_000_000, 1, 1).select(same("id").alias("k"), F.xxhash64("id").alias("h"))
            joined = keys.join(F.broadcast(spark.range(20000).withColumnRenamed("id", "k")), "k", "left")
            numbered = joined.sortWithinPartitions("h").withColumn("n", F.monotonically_increasing_id())
            return numbered.select(F.sum(F.hash("k", "h", "n")))

        settings = {"strict": False, "exclude": "SortExec", "broadcast.memory": 0, "costBasedFallback.enabled": False}
        with configured({f"spark.farro.{key}": value for key, value in settings.items()}):
            found = query().collect()
        with configured({"spark.farro.enabled": False}):
            self.assertEqual(found, query().collect())


class MapFunctions(Comparison):
    def test_every_type_crosses_both_ways(self):
        frame = self.check(lambda: table().mapInArrow(lambda batches: batches, table().schema), "FarroMapInArrow")
        self.assertEqual(metric(frame, "FarroMapInArrow", "rowsOnSpark"), 0)
        self.check(lambda: table().mapInPandas(lambda frames: frames, table().schema), "FarroMapInPandas")

    def test_a_function_may_yield_any_number_of_rows_and_stop_early(self):
        def uneven(frames):
            first = next(frames)
            yield from (first[:0], pd.concat([first] * 30), first[:1])

        self.check(lambda: table().select("id", "day").mapInPandas(uneven, "id long, day date"), "FarroMapInPandas")

    def returning(self, column, schema, nullable=True):
        batch = pa.record_batch([column], pa.schema([pa.field("x", column.type, nullable)]))
        return lambda: spark.range(0, 1, 1, 1).mapInArrow(lambda _: iter([batch]), schema)

    def test_results_that_their_types_rule_out_are_left_to_spark(self):
        wide = pa.array([Decimal(12345)], pa.decimal128(9, 0))
        narrow = pa.Array.from_buffers(pa.decimal128(2, 0), 1, wide.buffers())
        self.check_error(self.returning(narrow, "x decimal(2, 0)"), "NUMERIC_VALUE_OUT_OF_RANGE|DECIMAL_PRECISION")
        self.check_error(self.returning(pa.array([1, None]), "x long not null", nullable=False), "index is null")
        mistyped = self.returning(pa.array(["a"]), "x long")
        if has("4.1"):
            for validates, error in ((True, "ARROW_TYPE_MISMATCH"), (False, "UNSUPPORTED_CALL")):
                with configured({"spark.sql.execution.arrow.pyspark.validateSchema.enabled": validates}):
                    self.check_error(mistyped, error)
        else:
            self.check_error(mistyped, "UNSUPPORTED_CALL|UnsupportedOperationException")
        frame = self.check(self.returning(pa.array([1, None]), "y long"), "FarroMapInArrow")
        self.assertEqual(metric(frame, "FarroMapInArrow", "rowsOnSpark"), 2)


class Results(Comparison):
    @since("4.0")
    def test_to_arrow_gives_sparks_table_in_sparks_chunks(self):
        everything = ("*", "NULL AS nothing", "CAST(bytes AS STRING) AS broken")
        queries = [
            lambda: table().selectExpr(*everything),
            lambda: table().sort("big", "id"),
            lambda: table().where("id < 0"),
            lambda: table().select(),
        ]
        variants = {"useLargeVarTypes": True, "maxRecordsPerBatch": 0} | (
            {"compression.codec": "lz4"} if has("4.1") else {}
        )
        for settings in [{}, *({f"spark.sql.execution.arrow.{key}": value} for key, value in variants.items())]:
            for query in queries:
                with configured(settings):
                    with configured({"spark.farro.enabled": False}):
                        expected = query().toArrow()
                    found = query().toArrow()
                self.assertTrue(found.equals(expected, check_metadata=True), settings)
                self.assertEqual(*([len(batch) for batch in each.to_batches()] for each in (found, expected)))

    def test_to_pandas_gives_sparks_frame(self):
        with configured({"spark.sql.execution.arrow.pyspark.enabled": True}):
            with configured({"spark.farro.enabled": False}):
                expected = table().toPandas()
            found = table().toPandas()
        self.assertTrue(found.to_csv() == expected.to_csv())
        self.assertEqual(list(found.dtypes), list(expected.dtypes))


if __name__ == "__main__":
    unittest.main(warnings="ignore")
