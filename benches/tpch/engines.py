"""Three engines that answer the same queries from the same Parquet files."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import datafusion
import duckdb
import pyarrow as pa


@dataclass(frozen=True)
class Query:
    """A Substrait plan, and the SQL that it was made from."""

    name: str
    plan: Path
    sql: str


@dataclass(frozen=True)
class Answer:
    rows: pa.Table
    seconds: float
    peak_bytes: int | None = None


Engine = Callable[[Query], Answer]


def find_queries(folder: Path, names: Sequence[str]) -> list[Query]:
    """Each NAME.pb that has a NAME.sql beside it, or only those named."""
    plans = [folder / f"{name}.pb" for name in names] or sorted(folder.glob("*.pb"))
    if not plans:
        raise SystemExit(f"{folder} has no .pb plans")
    return [Query(plan.stem, plan, plan.with_suffix(".sql").read_text()) for plan in plans]


def farro(binary: Path, data: Path, scratch: Path, flags: Sequence[str], level: str | None = None) -> Engine:
    """A new process for each query, so its time includes starting up, reading footers and writing the result."""
    environment = os.environ | ({"FARRO_SIMD": level} if level else {})

    def run(query: Query) -> Answer:
        output = scratch / f"{query.name}.arrow"
        output.unlink(missing_ok=True)
        start = time.perf_counter()
        process = subprocess.Popen(
            [binary, "run", query.plan, "--data", data, "--output", output, *flags], env=environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise SystemExit(f"{query.name}: farro exited with status {process.returncode}")
        with pa.OSFile(str(output)) as file:
            return Answer(pa.ipc.open_file(file).read_all(), seconds, usage.ru_maxrss * 1024)

    return run


def timed(execute: Callable[[str], pa.Table]) -> Engine:
    def run(query: Query) -> Answer:
        start = time.perf_counter()
        rows = execute(query.sql)
        return Answer(rows, time.perf_counter() - start)

    return run


def datafusion_session(data: Path, threads: int, *, filter_in_scan: bool) -> Engine:
    config = datafusion.SessionConfig().with_target_partitions(threads)
    for option in ("pushdown_filters", "reorder_filters"):
        config = config.set(f"datafusion.execution.parquet.{option}", str(filter_in_scan).lower())
    session = datafusion.SessionContext(config)
    for table in data.glob("*.parquet"):
        session.register_parquet(table.stem, table)
    return timed(lambda sql: session.sql(sql).to_arrow_table())


def duckdb_session(data: Path, threads: int) -> Engine:
    session = duckdb.connect(config={"threads": threads})
    session.execute("SET parquet_metadata_cache = true")
    for table in data.glob("*.parquet"):
        session.read_parquet(str(table)).create_view(table.stem)
    return timed(lambda sql: session.sql(sql).to_arrow_table())
