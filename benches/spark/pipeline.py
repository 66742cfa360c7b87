"""Races Spark with farro against plain Spark and Comet on everyday jobs, and checks each answer against Spark's.

Each engine has a JVM of its own. They take turns at each run of each job, since a host's speed drifts. A job's time is
the median of its runs, after those that warm it up. A job is wholly native if it also runs in farro's strict mode.
"""

import argparse
import logging
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing import get_context
from pathlib import Path

import jobs
import report
import sessions
from pyspark.sql import SparkSession

COMMON: sessions.Settings = {
    "spark.sql.session.timeZone": "America/New_York",
    "spark.sql.execution.arrow.pyspark.enabled": True,
    "spark.farro.strict": False,
}


def start(own: sessions.Settings, data: Path, cores: int, memory: str) -> None:
    os.environ["PYSPARK_PYTHON"] = sys.executable
    logging.disable(logging.ERROR)
    spark = sessions.start(own | COMMON, data, cores, memory)
    if data.exists():
        jobs.add_other_formats(spark, data)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Spark's own cannot be sent to another process."""
    try:
        yield
    except Exception as error:
        raise RuntimeError(str(error)) from None


@plain_errors()
def generate(data: Path, rows: int) -> None:
    with tempfile.TemporaryDirectory(dir=data.parent) as partial:
        jobs.generate(SparkSession.active(), Path(partial, "tables"), rows)
        Path(partial, "tables").rename(data)


@plain_errors()
def run(name: str) -> tuple[float, object]:
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        answer = jobs.JOBS[name](SparkSession.active(), Path(folder))
        return time.perf_counter() - started, answer()


def fallback(name: str) -> str | None:
    """What keeps a job from being wholly native."""
    conf = SparkSession.active().conf
    conf.set("spark.farro.strict", True)
    try:
        run(name)
    except RuntimeError as error:
        if refusal := re.search("forbids running on Spark: (.*)", str(error)):
            return refusal[1]
        raise
    finally:
        conf.set("spark.farro.strict", False)
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help="words of their names [default: all]")
    parser.add_argument("--borders", action="store_true", help="runs the jobs that need much of Spark's own code")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting for all engines")
    parser.add_argument("--farro", type=Path, required=True, help="farro's jar")
    parser.add_argument("--comet", type=Path, help="Comet's jar")
    parser.add_argument("--data", type=Path, required=True, help="the tables' folder, which is made if it is absent")
    parser.add_argument("--events", type=int, default=3_000_000, help="how many to generate")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--memory", default="3g", help="for each engine, on the heap and as much again off it")
    parser.add_argument("--warm-up", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()

    def process(engine: str, jar: Path | None) -> ProcessPoolExecutor:
        own = sessions.settings(engine, jar) | dict(pair.split("=", 1) for pair in args.set)
        settings = (own, args.data, args.cores, args.memory)
        return ProcessPoolExecutor(1, get_context("spawn"), start, settings)

    if not args.data.exists():
        with process("Spark", None) as generator:
            generator.submit(generate, args.data, args.events).result()
    jars = {"Spark": None} | ({"Comet": args.comet} if args.comet else {}) | {"farro": args.farro}
    report.print_head("Job", *report.titles(list(jars)), "On Spark")
    seconds, native, faults = {}, 0, []
    with ExitStack() as stack:
        engines = {engine: stack.enter_context(process(engine, jar)) for engine, jar in jars.items()}
        names = jobs.BORDERS if args.borders else jobs.EVERYDAY
        for name in [name for name in names if not args.jobs or any(word in name for word in args.jobs)]:
            try:
                turns = [
                    {engine: worker.submit(run, name).result() for engine, worker in engines.items()}
                    for _ in range(args.warm_up + args.runs)
                ]
            except RuntimeError as error:
                faults.append(f"{name}: {error}"[:1000])
                continue
            # Spark's own answer can change from run to run, as `from_json`'s does for a document that is cut short.
            sparks = [turn["Spark"][1] for turn in turns]
            wrong = [engine for engine in engines if any(turn[engine][1] not in sparks for turn in turns)]
            faults += [f"{name}: {engine}'s answer is not Spark's" for engine in wrong]
            timed = turns[args.warm_up :]
            seconds[name] = {engine: statistics.median(turn[engine][0] for turn in timed) for engine in engines}
            reason = engines["farro"].submit(fallback, name).result()
            native += reason is None
            report.print_row(name, *report.cells(seconds[name]), reason or "")
    means = {engine: statistics.geometric_mean(times[engine] for times in seconds.values()) for engine in jars}
    report.print_row("Geometric mean", *report.cells(means), f"{len(seconds) - native} of {len(seconds)} jobs")
    if faults:
        raise SystemExit("\n".join(faults))


if __name__ == "__main__":
    main()
