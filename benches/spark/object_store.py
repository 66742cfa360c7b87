"""Races scans of an S3 server on loopback, with a delay added to each request, and checks each answer against Spark's.

Spark runs with its default settings, and again tuned for Parquet on S3. A row has the fewer requests and the shorter
time of the two. farro has the defaults. The engines take turns, and a time is the median of the runs after the warm-up.
It needs pyspark, and `pip install 'moto[s3]' flask flask-cors`.
"""

import argparse
import os
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import pyspark
import report
import sessions
import slow_s3
from pyspark.sql import SparkSession

COLUMNS = {
    "id": "id",
    "customer": "pmod(xxhash64(id, 1), 5000000) * 2",
    "quantity": "int(pmod(xxhash64(id, 2), 50))",
    "price": "cast(pmod(xxhash64(id, 3), 1000000) / 100 AS DECIMAL(12, 2))",
    "day": "date_add(DATE '2020-01-01', int(pmod(xxhash64(id, 4), 2000)))",
    "state": "concat('state ', pmod(xxhash64(id, 5), 50))",
    "note": "substr(sha1(string(id)), 1, 20)",
    "weight": "double(pmod(xxhash64(id, 6), 100000))",
}

# Each table's share of the rows, its number of files, and the size of its row groups.
TABLES = {"large": (1.0, 4, 128 << 20), "grouped": (1.0, 4, 4 << 20), "small": (0.25, 200, 128 << 20)}
TITLES = {"large": "4 large files", "grouped": "The same in row groups of 4 MiB", "small": "200 small files"}

QUERIES = {
    "Two columns": "SELECT sum(quantity), max(weight) FROM {}",
    "All columns": f"SELECT {', '.join(f'max({name})' for name in COLUMNS)} FROM {{}}",
    "A filter on a sorted column": "SELECT * FROM {} WHERE id BETWEEN 123456 AND 123460",
    "A filter on an unsorted column": "SELECT * FROM {} WHERE customer = 2468024",
    "`LIMIT 10`": "SELECT * FROM {} LIMIT 10",
}

TUNED: sessions.Settings = {
    "spark.hadoop.fs.s3a.experimental.input.fadvise": "random",
    "spark.hadoop.fs.s3a.readahead.range": "1M",
    "spark.hadoop.fs.s3a.vectored.read.min.seek.size": "1M",
    "spark.hadoop.fs.s3a.vectored.read.max.merged.size": "64M",
    "spark.hadoop.fs.s3a.vectored.active.ranged.reads": 8,
}


class Run(NamedTuple):
    requests: int
    mebibytes: float
    seconds: float
    answer: list[str]


def store_settings(port: int, jars: Path | None) -> sessions.Settings:
    hadoop = next(Path(pyspark.__path__[0], "jars").glob("hadoop-client-api-*.jar")).stem.rpartition("-")[2]
    s3a = {
        "endpoint": f"http://{slow_s3.HOST}:{port}",
        "endpoint.region": "us-east-1",
        "path.style.access": "true",
        "connection.ssl.enabled": "false",
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "access.key": "bench",
        "secret.key": "bench",
    }
    settings: sessions.Settings = {f"spark.hadoop.fs.s3a.{key}": value for key, value in s3a.items()}
    if jars:
        return settings | {"spark.jars": ",".join(str(jar.resolve()) for jar in jars.glob("*.jar"))}
    return settings | {"spark.jars.packages": f"org.apache.hadoop:hadoop-aws:{hadoop}"}


def start(own: sessions.Settings, cores: int, memory: str) -> None:
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    with tempfile.TemporaryDirectory() as empty:
        sessions.start(own, Path(empty), cores, memory)


def generate(data: Path, rows: int) -> None:
    with tempfile.TemporaryDirectory(dir=data.parent) as partial:
        for name, (share, files, group) in TABLES.items():
            table = SparkSession.active().range(0, int(rows * share), 1, files)
            table = table.selectExpr(*(f"{value} AS {column}" for column, value in COLUMNS.items()))
            table.write.option("parquet.block.size", group).parquet(f"{partial}/tables/{name}")
        Path(partial, "tables").rename(data)


def register() -> None:
    """The files are listed here, so that only the scans are measured."""
    for name in TABLES:
        SparkSession.active().read.parquet(f"s3a://{slow_s3.BUCKET}/{name}").createTempView(name)


def answer(sql: str) -> tuple[float, list[str]]:
    started = time.perf_counter()
    rows = SparkSession.active().sql(sql).collect()
    return time.perf_counter() - started, sorted(map(repr, rows))


def run(proxy: slow_s3.Proxy, engine: ProcessPoolExecutor, sql: str) -> Run:
    proxy.requests = proxy.sent = 0
    seconds, rows = engine.submit(answer, sql).result()
    return Run(proxy.requests, proxy.sent / 2**20, seconds, rows)


def cells(runs: dict[str, list[Run]]) -> list[str]:
    """With misses in bold: more requests than Spark, or less than twice its speed."""
    medians = {
        engine: [statistics.median(getattr(run, name) for run in own) for name in Run._fields[:3]]
        for engine, own in runs.items()
    }
    requests, size, seconds = medians.pop("farro")
    their_requests, their_size, their_seconds = map(min, zip(*medians.values(), strict=True))
    lead = their_seconds / seconds
    return [
        f"{their_requests:.0f}",
        f"{requests:.0f}" if requests <= their_requests else f"**{requests:.0f}**",
        *(f"{mebibytes:.0f}" for mebibytes in (their_size, size)),
        *(f"{time:.2f}" for time in (their_seconds, seconds)),
        f"{lead:.1f}x" if lead >= 2 else f"**{lead:.1f}x**",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", action="append", choices=TABLES, help="[default: all]")
    parser.add_argument("--farro", type=Path, required=True, help="farro's jar")
    parser.add_argument("--data", type=Path, required=True, help="the tables' folder, which is made if it is absent")
    parser.add_argument("--jars", type=Path, help="a folder with hadoop-aws and its SDK [default: from Maven Central]")
    parser.add_argument("--rows", type=int, default=4_000_000, help="how many to generate")
    parser.add_argument("--delay", type=float, default=30, help="in milliseconds")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--memory", default="2g", help="for each engine, on the heap and as much again off it")
    parser.add_argument("--warm-up", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()

    def process(own: sessions.Settings) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, get_context("spawn"), start, (own, args.cores, args.memory))

    if not args.data.exists():
        with process({}) as generator:
            generator.submit(generate, args.data, args.rows).result()
    figures = [f"{engine}, {unit}" for unit in ("requests", "MiB", "s") for engine in ("Spark", "farro")]
    print(f"| Table | Scan | {' | '.join(figures)} | Lead |\n|---|---|{'--:|' * 7}")
    with slow_s3.serve(args.data, args.delay / 1000) as proxy, ExitStack() as stack:
        store = store_settings(proxy.server_address[1], args.jars)
        settings = {"Spark": {}, "tuned": TUNED, "farro": sessions.settings("farro", args.farro)}
        engines = {name: stack.enter_context(process(store | own)) for name, own in settings.items()}
        for engine in engines.values():
            engine.submit(register).result()
        for table in args.table or TABLES:
            title = TITLES[table]
            for name, query in QUERIES.items():
                runs: dict[str, list[Run]] = {name: [] for name in engines}
                proxy.answers.clear()
                for _ in range(args.warm_up + args.runs):
                    for own, engine in zip(runs.values(), engines.values(), strict=True):
                        own.append(run(proxy, engine, query.format(table)))
                if any(found.answer != runs["Spark"][0].answer for found in runs["farro"]):
                    raise SystemExit(f"{title}, {name}: farro's answer is not Spark's")
                timed = {engine: own[args.warm_up :] for engine, own in runs.items()}
                report.print_row(title, name, *cells(timed))


if __name__ == "__main__":
    main()
