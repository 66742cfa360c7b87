"""The same tables in Delta and in Iceberg, each written by its own library with its default settings."""

from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

NAMES = ["Delta", "Iceberg"]


def settings(name: str, data: Path) -> dict[str, str | int | bool]:
    """Spark fetches the library from Maven Central."""
    spark = pyspark.__version__[:3]
    scala = "2.12" if spark == "3.5" else "2.13"
    if name == "Delta":
        artifact = "delta-spark_2.12:3.3.3" if spark == "3.5" else f"delta-spark_{spark}_{scala}:4.4.1"
        return {
            "spark.jars.packages": f"io.delta:{artifact}",
            # Spark has its own, and Ivy fails if Maven's local repository has only this one's POM.
            "spark.jars.excludes": "org.slf4j:slf4j-api",
            "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
            "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        }
    return {
        "spark.jars.packages": f"org.apache.iceberg:iceberg-spark-runtime-{spark}_{scala}:1.12.0",
        "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.lake.type": "hadoop",
        "spark.sql.catalog.lake.warehouse": str(data.resolve() / name),
    }


def use(name: str, spark: SparkSession, data: Path) -> None:
    """Points each table's view at its copy in a folder of `data`, which is written if it is absent."""
    spark.conf.set("spark.farro.enabled", False)
    for file in data.glob("*.parquet"):
        table = f"delta.`{data.resolve() / name / file.stem}`" if name == "Delta" else f"lake.db.{file.stem}"
        spark.sql(f"CREATE TABLE IF NOT EXISTS {table} USING {name} AS SELECT * FROM {file.stem}")
        spark.table(table).createOrReplaceTempView(file.stem)
    spark.conf.set("spark.farro.enabled", True)
