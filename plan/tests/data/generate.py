"""Writes the small Parquet files in this folder, the same rows by each of several writers, and one with field ids.

Run it with pyarrow, duckdb, polars and pyspark installed.
"""

import shutil
import tempfile
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

HERE = Path(__file__).parent
ROWS = range(200)


def column(value: Callable[[int], object], kind: pa.DataType) -> pa.Array:
    return pa.array([None if row % 7 == 0 else value(row) for row in ROWS], kind)


moments = [datetime(2020, 1, 1) + timedelta(hours=row) for row in ROWS[:-2]]
moments += [datetime(1600, 1, 2, 3, 4, 5, 6), datetime(9999, 12, 31, 23, 59, 59)]
sample = pa.table(
    {
        "id": pa.array(ROWS, pa.int64()),
        "kind": column(lambda row: ["a", "", "twelve bytes", "thirteen long", "é"][row % 5], pa.string()),
        "text": column(lambda row: f"row number {row}", pa.string()),
        "tiny": column(lambda row: row - 100, pa.int8()),
        "real": column(lambda row: row / 4, pa.float32()),
        "flag": column(lambda row: row % 3 == 0, pa.bool_()),
        "day": column(lambda row: date(1969, 12, 1) + timedelta(row), pa.date32()),
        "small": column(lambda row: Decimal(row - 100) / 100, pa.decimal128(5, 2)),
        "medium": column(lambda row: Decimal(row - 100) * 10**9, pa.decimal128(15, 2)),
        "large": column(lambda row: Decimal(row % 9 - 4) * 10**24, pa.decimal128(30, 4)),
        "nothing": pa.nulls(len(ROWS), pa.int64()),
        "items": column(lambda row: [1, None, 3][: row % 4], pa.list_(pa.int32())),
        "moment": pa.array(moments, pa.timestamp("us")),
    }
)

pq.write_table(sample, HERE / "pyarrow.parquet")
pq.write_table(sample, HERE / "pyarrow_gzip.parquet", compression="gzip", store_decimal_as_integer=True)
pq.write_table(sample, HERE / "pyarrow_brotli.parquet", compression="brotli", use_dictionary=False)
pq.write_table(
    sample,
    HERE / "pyarrow_v2_zstd.parquet",
    compression="zstd",
    data_page_version="2.0",
    write_page_index=True,
    max_rows_per_page=64,
)
duckdb.sql(f"COPY (FROM sample) TO '{HERE}/duckdb.parquet'")
duckdb.sql(f"COPY (FROM sample) TO '{HERE}/duckdb_v2.parquet' (PARQUET_VERSION V2, COMPRESSION lz4)")
polars.DataFrame(sample).write_parquet(HERE / "polars.parquet")


def identified(name: str, kind: pa.DataType, number: int, nullable: bool = True) -> pa.Field:
    return pa.field(name, kind, nullable, {"PARQUET:field_id": str(number)})


def pair(first: str, second: str, number: int) -> pa.DataType:
    return pa.struct([identified(first, pa.int64(), number), identified(second, pa.int64(), number + 1)])


tags = pa.map_(identified("key", pa.string(), 12, nullable=False), identified("value", pair("v", "w", 14), 13))
by_position: list[tuple[pa.Field, Callable[[int], object]]] = [
    (identified("n", pa.int64(), 1), lambda row: row),
    (identified("kind", pa.string(), 2), lambda row: "abc"[row % 3] if row % 7 else None),
    (identified("hundreds", pa.int64(), 3), lambda row: row // 100),
    (identified("point", pair("x", "y", 5), 4), lambda row: (row % 4, row // 1000) if row % 11 else None),
    (
        identified("items", pa.list_(identified("element", pair("a", "b", 9), 8)), 7),
        lambda row: [(at, at + 10) for at in range(row % 3)],
    ),
    (identified("tags", tags, 11), lambda row: [("k", (row % 5, row % 5 + 20))]),
    (identified("twin", pa.int64(), 16), lambda row: 0),
    (identified("other_twin", pa.int64(), 16), lambda row: 1),
]
schema = pa.schema(field for field, _ in by_position)
pq.write_table(
    pa.table([[value(row) for row in range(30_000)] for _, value in by_position], schema=schema),
    HERE / "field_ids.parquet",
    row_group_size=10_000,
    max_rows_per_page=4096,
    write_page_index=True,
    compression="zstd",
    compression_level=19,
    use_dictionary=["kind", "hundreds"],
    column_encoding={"n": "DELTA_BINARY_PACKED"},
    store_schema=False,
)

SPARK_FILES = {
    "spark": {},
    "spark_v2_zstd": {"parquet.writer.version": "v2", "spark.sql.parquet.compression.codec": "zstd"},
    "spark_legacy": {
        "spark.sql.parquet.writeLegacyFormat": "true",
        "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
        "spark.sql.parquet.datetimeRebaseModeInWrite": "LEGACY",
    },
}
spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
for name, settings in SPARK_FILES.items():
    session = spark.newSession()
    for key, setting in {"spark.sql.session.timeZone": "UTC", **settings}.items():
        session.conf.set(key, setting)
    rows = session.read.parquet(str(HERE / "pyarrow.parquet"))
    with tempfile.TemporaryDirectory() as folder:
        rows.withColumn("moment", rows.moment.cast("timestamp")).write.parquet(folder, mode="overwrite")
        shutil.copy(next(Path(folder).glob("*.parquet")), HERE / f"{name}.parquet")
