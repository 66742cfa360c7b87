"""One Spark application for each engine, with the same cores and memory."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import formats
from pyspark.sql import SparkSession

Settings = dict[str, str | int | bool]


@dataclass
class Measured:
    seconds: list[float]
    answer: list[tuple[object, ...]]
    shuffle_bytes: int
    error: str | None = None


def settings(engine: str, jar: Path | None) -> Settings:
    own: dict[str, Settings] = {
        "Spark": {},
        "farro": {"spark.plugins": "farro.spark.FarroPlugin", "spark.farro.strict": True},
        # From Comet's installation and tuning guides.
        "Comet": {
            "spark.plugins": "org.apache.spark.CometPlugin",
            "spark.shuffle.manager": "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
            "spark.comet.exec.forceShuffledHashJoin": True,
            "spark.comet.exec.join.dynamicFilter.enabled": True,
            "spark.comet.exec.join.dynamicFilter.allowDeterministicFilterPushdown": True,
            "spark.comet.exec.topK.dynamicFilter.enabled": True,
        },
    }
    return own[engine] | ({"spark.driver.extraClassPath": str(jar.resolve(strict=True))} if jar else {})


def start(own: Settings, data: Path, cores: int, memory: str) -> SparkSession:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    common: Settings = {
        "spark.driver.memory": memory,
        "spark.memory.offHeap.enabled": True,
        "spark.memory.offHeap.size": memory,
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.log.level": "ERROR",
        "spark.sql.ansi.doubleQuotedIdentifiers": True,
    }
    builder = SparkSession.Builder().master(f"local[{cores}]")
    for key, value in (common | own).items():
        builder = builder.config(key, value)
    spark = builder.getOrCreate()
    for table in data.glob("*.parquet"):
        # Spark's copy of TPC-DS has an older name for one column.
        rows = spark.read.parquet(str(table)).withColumnRenamed("c_last_review_date_sk", "c_last_review_date")
        rows.createTempView(table.stem)
    return spark


def shuffle_bytes(spark: SparkSession) -> int:
    """All that the application's tasks have written to shuffles."""
    context = spark.sparkContext._jsc.sc()
    context.listenerBus().waitUntilEmpty()
    return int(context.statusStore().executorSummary("driver").totalShuffleWrite())


def run(spark: SparkSession, sql: str) -> Measured:
    before, started = shuffle_bytes(spark), time.perf_counter()
    try:
        rows = spark.sql(sql).collect()
    except Exception as error:
        return Measured([time.perf_counter() - started], [], 0, str(error)[:500])
    seconds = time.perf_counter() - started
    return Measured([seconds], [tuple(row) for row in rows], shuffle_bytes(spark) - before)


def measure(
    own: Settings, data: Path, cores: int, memory: str, queries: dict[str, str], rounds: int, table_format: str | None
) -> dict[str, Measured]:
    """Runs all the queries, round after round. The result has each one's times, and its last answer."""
    spark = start(own | (formats.settings(table_format, data) if table_format else {}), data, cores, memory)
    if table_format:
        formats.use(table_format, spark, data)
    results: dict[str, Measured] = {}
    for _ in range(rounds):
        for name, sql in queries.items():
            latest = run(spark, sql)
            latest.seconds[:0] = results[name].seconds if name in results else []
            latest.error = latest.error or (results[name].error if name in results else None)
            results[name] = latest
    spark.stop()
    return results
