"""Races farro against DataFusion and DuckDB on TPC-H or on other queries, and checks its answers against DuckDB's.

The engines take turns, on the same cores. A query's time is the median of its runs, after one that is not timed and
whose answers are compared. DataFusion runs with and without filters in its Parquet scan, and gets the faster of the two
for each query.
"""

import argparse
import json
import os
import statistics
import tempfile
from pathlib import Path

import engines
import pyarrow as pa
from answers import in_some_order, require_same


def measure(query: engines.Query, racers: dict[str, engines.Engine], runs: int) -> dict[str, float]:
    """The seconds that each engine takes."""

    wanted = racers["DuckDB"](query).rows

    def ordered(rows: pa.Table) -> pa.Table:
        return rows if "order by" in query.sql.lower() else in_some_order(rows, wanted.schema)

    wanted = ordered(wanted)
    for name in [name for name in racers if name != "DuckDB"]:
        require_same(f"{query.name}, {name}", ordered(racers[name](query).rows), wanted)
    turns = [{name: engine(query).seconds for name, engine in racers.items()} for _ in range(runs)]
    median = {name: statistics.median(turn[name] for turn in turns) for name in racers}
    median["DataFusion"] = min(median["DataFusion"], median.pop("DataFusion, filters in scan"))
    return median


def report(name: str, seconds: dict[str, float]) -> None:
    print(name, *(f"{engine} {time * 1e3:.0f} ms" for engine, time in seconds.items()), sep="\t", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--farro", type=Path, default=Path("target/release/farro"))
    parser.add_argument("--data", type=Path, required=True, help="a folder with one NAME.parquet for each table")
    parser.add_argument("--plans", type=Path, required=True, help="a folder with NAME.pb and NAME.sql")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--also-at", metavar="LEVEL", help="a SIMD level at which farro runs as well")
    parser.add_argument("--json", type=Path, help="a file for each query's seconds")
    parser.add_argument("queries", nargs="*", help="such as q01 [default: all]")
    args = parser.parse_args()
    queries = engines.find_queries(args.plans, args.queries)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["--threads", str(args.threads)]
        racers = {"farro": engines.farro(args.farro, args.data, Path(scratch), flags)}
        if args.also_at:
            racers[f"farro at {args.also_at}"] = engines.farro(
                args.farro, args.data, Path(scratch), flags, args.also_at
            )
        racers |= {
            "DataFusion": engines.datafusion_session(args.data, args.threads, filter_in_scan=False),
            "DataFusion, filters in scan": engines.datafusion_session(args.data, args.threads, filter_in_scan=True),
            "DuckDB": engines.duckdb_session(args.data, args.threads),
        }
        seconds = {}
        for query in queries:
            seconds[query.name] = measure(query, racers, args.runs)
            report(query.name, seconds[query.name])
    report("all", {engine: sum(times[engine] for times in seconds.values()) for engine in seconds[queries[0].name]})
    if args.json:
        args.json.write_text(json.dumps(seconds))


if __name__ == "__main__":
    main()
