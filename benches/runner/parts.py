"""What is measured. A part builds what it needs, and returns the function that measures."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .inputs import COMET, ENVIRONMENT, Inputs, call, crate_version
from .results import Measured

Measurement = Callable[[], Measured]
Cases = dict[str, dict[str, float]]
"""Each case's cost for farro and for each peer."""
Groups = dict[str, Cases]
Levels = dict[str, Groups]
"""By SIMD level, the default one first."""

COMPAT = ("arithmetic", "compare", "filter", "select", "cast", "aggregate")
KERNELS = (*COMPAT, "hash", "partition")
"""The groups that run in every build."""
FAMILIES = (*KERNELS, "sort", "tables", "strings", "parquet", "pack")
EXTRA = tuple(f"{group}-extra" for group in (*COMPAT[:3], "hash", "partition", "sort", "pack"))
MORE_KERNELS = ("sort", "tables", "strings", "parquet", *EXTRA)
SHUFFLE_TIMES = ("shuffle-write", "shuffle-read", "shuffle-growth-extra")
SHUFFLE_SIZES = ("shuffle-bytes", "shuffle-bytes-extra")


def json_from(*command: str | Path, **variables: str) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "figures.json"
        call(*command, "--json", file, **variables)
        return json.loads(file.read_text())


def race(scoreboard: Path, groups: Sequence[str], **variables: str) -> Levels:
    levels: Levels = {}
    for group in groups:
        for row in json_from(scoreboard, group, "--time", "25", **variables):
            cases = levels.setdefault(row["level"], {}).setdefault(group, {})
            costs = cases.setdefault(row["case"].removesuffix(", native build"), {"farro": row["farro"]})
            costs[row["peer"]] = row["other"]
    return levels


def with_avx2(levels: Levels, scoreboard: Path, groups: Sequence[str]) -> Levels:
    """Adds AVX2 to a run on a CPU that has more."""
    return levels | (race(scoreboard, groups, FARRO_SIMD="avx2") if "avx512" in levels else {})


def kernels(inputs: Inputs) -> Measurement:
    scoreboard, groups = inputs.scoreboard, KERNELS + MORE_KERNELS
    crates = {"arrow-rs": "arrow-array", "`polars-compute`": "polars-compute", "`parquet`": "parquet"}
    crates["`hashbrown`"] = "hashbrown"
    crates["`datafusion-comet-spark-expr`"] = "datafusion-comet-spark-expr"

    def measure() -> Measured:
        levels = with_avx2(race(scoreboard, groups), scoreboard, groups)
        if "portable" not in levels:
            levels |= race(scoreboard, KERNELS, FARRO_SIMD="portable")
        return Measured({name: crate_version(crate) for name, crate in crates.items()}, levels)

    return measure


def native(inputs: Inputs) -> Measurement:
    scoreboard = inputs.native_scoreboard
    return lambda: Measured({"arrow-rs": crate_version("arrow-array")}, race(scoreboard, KERNELS))


def functions(inputs: Inputs) -> Measurement:
    scoreboard, groups = inputs.scoreboard, ["functions"]
    versions = {"`datafusion-functions`": crate_version("datafusion-functions")}
    return lambda: Measured(versions, with_avx2(race(scoreboard, groups), scoreboard, groups))


def shuffle(inputs: Inputs) -> Measurement:
    scoreboard, versions = inputs.scoreboard, {"arrow-rs": crate_version("arrow-array")}
    return lambda: Measured(
        versions, with_avx2(race(scoreboard, SHUFFLE_TIMES + SHUFFLE_SIZES), scoreboard, SHUFFLE_TIMES)
    )


def shuffle_file(farro: Path, table: Path, partitions: int) -> dict[str, float]:
    """What one `farro shuffle write` uses. Its open files are sampled."""
    with tempfile.TemporaryDirectory(dir=table.parent.parent) as scratch:
        flags = f"--by l_orderkey --partitions {partitions} --memory-limit 64MiB --output map".split()
        command: list[str | Path] = [farro, "shuffle", "write", table, *flags]
        process = subprocess.Popen(command, cwd=scratch, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True)
        files = 0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            with contextlib.suppress(OSError):
                files = max(files, len(os.listdir(f"/proc/{process.pid}/fd")))
            time.sleep(0.01)
        process.returncode = os.waitstatus_to_exitcode(ended[1])
        report, usage = process.communicate()[0], ended[2]
        counts = re.match(r"([\d,]+) rows.* (\d+) spills? ", report, re.DOTALL)
        if process.returncode or not counts:
            raise SystemExit(f"farro shuffle write exited with status {process.returncode}, and printed {report!r}")
        print(report, end="", flush=True)
        return {
            "rows": int(counts[1].replace(",", "")),
            "spills": int(counts[2]),
            "bytes": (Path(scratch) / "map.data").stat().st_size,
            "peak_bytes": usage.ru_maxrss * 1024,
            "open_files": files,
            "user_seconds": usage.ru_utime,
            "system_seconds": usage.ru_stime,
        }


def shuffle_files(inputs: Inputs) -> Measurement:
    farro, tables = inputs.farro, {scale: inputs.tpch(scale) / "lineitem.parquet" for scale in ("0.1", "1", "10")}

    def at_each_scale(partitions: int) -> Cases:
        return {scale: shuffle_file(farro, table, partitions) for scale, table in tables.items()}

    return lambda: Measured({}, {str(partitions): at_each_scale(partitions) for partitions in (200, 100_000)})


def script(versions: dict[str, str], name: str, *arguments: str | Path) -> Measurement:
    return lambda: Measured(versions, json_from(sys.executable, f"benches/{name}", *arguments))


def race_queries(farro: Path, data: Path, plans: Path) -> Measurement:
    level = subprocess.check_output([farro, "cpu"], env=ENVIRONMENT, text=True).split()[0]
    versions = {"DataFusion": version("datafusion"), "DuckDB": version("duckdb")}
    flags: list[str | Path] = ["--farro", farro, "--data", data, "--plans", plans]
    return script(versions, "tpch/race.py", *flags, *(["--also-at", "avx2"] if level == "avx512" else []))


def tpch(inputs: Inputs) -> Measurement:
    return race_queries(inputs.farro, inputs.tpch("1"), inputs.queries)


def analytics(inputs: Inputs) -> Measurement:
    return race_queries(inputs.farro, inputs.analytics, inputs.analytics)


def tpch_memory(inputs: Inputs) -> Measurement:
    flags: list[str | Path] = ["--farro", inputs.farro, "--data", inputs.tpch("10"), "--plans", inputs.queries]
    return script({"DuckDB": version("duckdb")}, "tpch/memory.py", *flags, "--memory-limit", "1GiB")


def spark(inputs: Inputs, *, scale: str, runs: int, queries: bool) -> Measurement:
    flags: list[str | Path] = ["--farro", inputs.farro_jar, "--comet", inputs.comet_jar, "--data", inputs.tpch(scale)]
    flags += ["--queries", inputs.queries] if queries else []
    versions = {"Spark": version("pyspark"), "Comet": COMET}
    return script(versions, "spark/versus.py", *flags, "--warm-up", "1", "--runs", str(runs))


PARTS: dict[str, Callable[[Inputs], Measurement]] = {
    "kernels": kernels,
    "native": native,
    "functions": functions,
    "shuffle": shuffle,
    "shuffle-files": shuffle_files,
    "analytics": analytics,
    "tpch": tpch,
    "tpch-memory": tpch_memory,
    "spark-repartition": partial(spark, scale="1", runs=3, queries=False),
    "spark-10": partial(spark, scale="10", runs=1, queries=True),
}
