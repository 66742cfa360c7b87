"""Races Spark with farro against plain Spark and Comet, and checks every answer against plain Spark's.

Each engine has a JVM of its own, one after another. A query's time is the median of its runs, after the rounds that
warm the JVM up. farro runs in strict mode, so none of its operators falls back, unless it reads a table format,
whose library runs queries of its own.
"""

import argparse
import json
import multiprocessing
import re
import statistics
from pathlib import Path

import formats
import report
import sessions


def repartitions() -> dict[str, str]:
    """Each moves all of lineitem, and then counts the values of every column so that none is pruned."""
    columns = "orderkey partkey suppkey linenumber quantity extendedprice discount tax returnflag linestatus shipdate"
    names = f"{columns} commitdate receiptdate shipinstruct shipmode comment".split()
    digest = ", ".join(f"count(l_{name})" for name in names)
    moved = "SELECT /*+ REPARTITION({}, l_orderkey) */ * FROM lineitem"
    return {
        f"{count} partitions": f"SELECT sum(l_orderkey), {digest} FROM ({moved.format(count)})" for count in (200, 2000)
    }


def rows(found: sessions.Measured) -> list[str]:
    """In any order, and without the last digits of floats, which depend on the order of a sum."""
    return sorted(
        repr([f"{value:.8e}" if isinstance(value, float) else value for value in row]) for row in found.answer
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--farro", type=Path, required=True, help="farro's jar")
    parser.add_argument("--comet", type=Path, help="Comet's jar")
    parser.add_argument("--data", type=Path, required=True, help="a folder with one NAME.parquet for each table")
    parser.add_argument("--queries", type=Path, help="a folder with NAME.sql [default: only repartition lineitem]")
    parser.add_argument("--formats", nargs="*", default=[], choices=formats.NAMES, help="runs farro on these too")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting for all engines")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--memory", default="6g", help="on the heap, and as much again off it")
    parser.add_argument("--warm-up", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--json", type=Path, help="a file for each query's seconds and shuffled bytes")
    args = parser.parse_args()
    files = sorted(args.queries.glob("*.sql")) if args.queries else []
    queries = {file.stem: file.read_text() for file in files} if args.queries else repartitions()
    jars = {"Spark": None} | ({"Comet": args.comet} if args.comet else {}) | {"farro": args.farro}
    contenders: dict[str, tuple[str, str | None]] = {engine: (engine, None) for engine in jars}
    contenders |= {f"farro on {name}": ("farro", name) for name in args.formats}

    def measure(contender: str, queries: dict[str, str], rounds: int) -> dict[str, sessions.Measured]:
        engine, table_format = contenders[contender]
        own = sessions.settings(engine, jars[engine]) | ({"spark.farro.strict": False} if table_format else {})
        own |= dict(pair.split("=", 1) for pair in args.set)
        with multiprocessing.get_context("spawn").Pool(1) as process:
            return process.apply(
                sessions.measure, (own, args.data, args.cores, args.memory, queries, rounds, table_format)
            )

    def differing(found: dict[str, sessions.Measured], sparks: dict[str, sessions.Measured]) -> list[str]:
        return [name for name in found if not found[name].error and rows(found[name]) != rows(sparks[name])]

    results, faults = {}, []
    for contender in contenders:
        results[contender] = measure(contender, queries, args.warm_up + args.runs)
        # Any of the rows that tie may be the last before a limit.
        doubted = differing(results[contender], results["Spark"])
        whole = {name: re.sub(r"(?i)LIMIT \d+\s*$", "", queries[name]) for name in doubted}
        if whole and (wrong := differing(measure(contender, whole, 1), measure("Spark", whole, 1))):
            faults.append(f"{', '.join(wrong)}: {contender}'s answer is not Spark's")
        faults += [f"{name}: {contender}: {it.error}" for name, it in results[contender].items() if it.error]
    seconds = {
        name: {engine: statistics.median(found[name].seconds[args.warm_up :]) for engine, found in results.items()}
        for name in queries
    }
    sizes = {name: {engine: found[name].shuffle_bytes for engine, found in results.items()} for name in queries}
    report.print_head("Query", *report.titles(list(contenders)))
    for name, times in seconds.items():
        report.print_row(name, *report.cells(times))
    columns = {contender: [times[contender] for times in seconds.values()] for contender in contenders}
    report.print_row("All", *report.cells({name: sum(times) for name, times in columns.items()}))
    means = {name: statistics.geometric_mean(times) for name, times in columns.items()}
    report.print_row("Geometric mean", *report.cells(means))
    if faults:
        raise SystemExit("\n".join(faults))
    if args.json:
        args.json.write_text(json.dumps({"seconds": seconds, "shuffle_bytes": sizes}))


if __name__ == "__main__":
    main()
