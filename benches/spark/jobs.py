"""The jobs of a clickstream and orders pipeline. Most are SQL, in the folder `sql`."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

Job = Callable[[SparkSession, Path], Callable[[], object]]
"""Does its work, in a folder of its own. What it returns gives the answer, and is not timed."""


def statements(name: str) -> dict[str, str]:
    """Those of a file, by the comments above them."""
    text = (Path(__file__).parent / "sql" / name).read_text()
    return dict(re.findall(r"^-- (.*?)\n(.*?);$", text, re.MULTILINE | re.DOTALL))


def generate(spark: SparkSession, folder: Path, rows: int) -> None:
    """In the tables' SQL, `pick(id, salt, n)` stands for a fixed random number below `n`."""
    for name, text in statements("tables.sql").items():
        sql = re.sub(r"pick\(([^,]+, \d+), ([^)]+)\)", r"int(pmod(xxhash64(\1), \2))", text)
        spark.sql(sql.replace("{rows}", f"{rows}L")).write.parquet(str(folder / f"{name}.parquet"))
    events = spark.read.parquet(str(folder / "events.parquet"))
    flat = events.select("event_id", "user_id", "kind", "ts", "logged", "url", "ip", "latency")
    flat.write.orc(str(folder / "orc"))
    flat.where("event_id % 4 = 0").select("kind", "ts", "url").write.csv(str(folder / "csv"))


def add_other_formats(spark: SparkSession, folder: Path) -> None:
    spark.read.orc(str(folder / "orc")).createTempView("orc")
    spark.read.csv(str(folder / "csv"), "kind STRING, ts TIMESTAMP, url STRING").createTempView("csv")


def collected(frame: DataFrame) -> Callable[[], object]:
    rows = frame.collect()
    return lambda: sorted(map(repr, rows))


def query(sql: str, spark: SparkSession, _: Path) -> Callable[[], object]:
    return collected(spark.sql(sql))


def write(spark: SparkSession, folder: Path) -> Callable[[], object]:
    columns = ["event_id", "ts", "latency", "tags", "parse_url(url, 'PATH') AS path", "month(ts) AS month"]
    spark.table("events").selectExpr(*columns).write.partitionBy("month").parquet(str(folder), mode="overwrite")
    return lambda: spark.read.parquet(str(folder)).selectExpr("count(*)", "bit_xor(xxhash64(*))").collect()


def cached(spark: SparkSession, _: Path) -> Callable[[], object]:
    frame = spark.table("events").where("kind <> 'view'").select("user_id", "kind", "ts", "ip", "latency").cache()
    answers = [collected(frame.groupBy(F.expr(key)).agg(F.max("ip"), F.max("latency"))) for key in KEYS]
    frame.unpersist(blocking=True)
    return lambda: [answer() for answer in answers]


KEYS = ("kind", "hour(ts)", "user_id % 100")


def vectorized(spark: SparkSession, _: Path) -> Callable[[], object]:
    def score(latency: pd.Series, user: pd.Series) -> pd.Series:
        return latency.clip(upper=500) + user % 7

    scored = F.pandas_udf(score, "double")("latency", "user_id")
    return collected(spark.table("events").groupBy("kind").agg(F.max(scored)))


def to_pandas(spark: SparkSession, _: Path) -> Callable[[], object]:
    frame = spark.table("events").where("kind = 'click'").select("event_id", "ts", "url", "latency").toPandas()
    return lambda: int(pd.util.hash_pandas_object(frame, index=False).sum())


def to_rows(spark: SparkSession, _: Path) -> Callable[[], object]:
    frame = spark.table("events").select("event_id", "user_id", "kind", "ts", "latency")
    count = frame._jdf.queryExecution().toRdd().count()
    return lambda: count


def write_orc(spark: SparkSession, folder: Path) -> Callable[[], object]:
    spark.table("orders").write.orc(str(folder), mode="overwrite")
    return lambda: spark.read.orc(str(folder)).selectExpr("count(*)", "bit_xor(xxhash64(*))").collect()


def by_row(spark: SparkSession, _: Path) -> Callable[[], object]:
    return collected(spark.table("users").groupBy(F.udf(len, "int")("email")).count())


def queries(file: str) -> dict[str, Job]:
    return {name: partial(query, sql) for name, sql in statements(file).items()}


EVERYDAY = queries("queries.sql") | {
    "Write by month": write,
    "Three reports from a cache": cached,
    "A pandas UDF": vectorized,
    "To pandas": to_pandas,
}
BORDERS = queries("borders.sql") | {"To rows": to_rows, "Write as ORC": write_orc, "A Python UDF of rows": by_row}
"""Jobs that Spark's own code must do much of, so that the plugin has little to gain and conversions to pay for."""
JOBS = EVERYDAY | BORDERS
