"""Runs TPC-H under a memory limit, prints each query's peak resident memory, and checks its answer against DuckDB's."""

import argparse
import json
import resource
import tempfile
from pathlib import Path

import engines
from answers import require_same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--farro", type=Path, default=Path("target/release/farro"))
    parser.add_argument("--data", type=Path, required=True, help="a folder with one NAME.parquet for each table")
    parser.add_argument("--plans", type=Path, required=True, help="a folder with qNN.pb and qNN.sql")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--memory-limit", default="1GiB")
    parser.add_argument("--json", type=Path, help="a file for each query's seconds and peak")
    parser.add_argument("queries", nargs="*", help="such as q01 [default: all]")
    args = parser.parse_args()
    queries = engines.find_queries(args.plans, args.queries)
    # Linux starts a child's peak at its parent's, so DuckDB must not run in this process until farro is done.
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["--threads", str(args.threads), "--memory-limit", args.memory_limit]
        farro = engines.farro(args.farro, args.data, Path(scratch), flags)
        answers = [farro(query) for query in queries]
    floor = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    duckdb = engines.duckdb_session(args.data, args.threads)
    used = {}
    for query, answer in zip(queries, answers, strict=True):
        require_same(query.name, answer.rows, duckdb(query).rows)
        print(f"{query.name}\t{answer.seconds:.2f} s\t{(answer.peak_bytes or 0) >> 20} MiB", flush=True)
        used[query.name] = {"seconds": answer.seconds, "peak_bytes": answer.peak_bytes, "floor_bytes": floor}
    if args.json:
        args.json.write_text(json.dumps(used))


if __name__ == "__main__":
    main()
