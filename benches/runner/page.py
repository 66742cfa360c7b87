"""Writes docs/benchmarks.md from page.md and the results, and the headline between its markers in the README."""

import re
import textwrap
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from string import Template
from typing import Any

from . import kernels, tables
from .leads import LEVEL_NAMES, Row, factor, lead, leads, table, total
from .parts import FAMILIES, Cases, Levels
from .results import Saved

HEADLINE = re.compile(r"(<!-- benches/run.py writes from here -->\n).*?(<!-- to here -->)", re.DOTALL)
ABSENT = "Not measured in this run."


def builds(saved: dict[str, Saved]) -> Levels:
    """The kernels' figures at each level, and in the native build."""
    native = {"Native": tables.default(saved["native"].figures)} if "native" in saved else {}
    return tables.by_title(saved["kernels"].figures) | native


def run(saved: dict[str, Saved]) -> str:
    machine, dates = next(iter(saved.values())).machine, sorted({part.date for part in saved.values()})
    peers = sorted({f"{name} {version}" for part in saved.values() for name, version in part.versions.items()})
    facts = {
        "CPU": f"{machine['cores']} cores of {machine['cpu']}",
        "System": f"{machine['memory_gib']} GiB, {machine['system']}, Rust {machine['rust']}",
        "Peers": ", ".join(peers),
        "Date": " to ".join(dict.fromkeys([dates[0], dates[-1]])),
    }
    return "\n".join(f"- {name}: {value}" for name, value in facts.items() if value)


def benchmarks(saved: dict[str, Saved]) -> str:
    def of_kernels(write: Callable[[Levels], str]) -> str:
        return write(builds(saved)) if "kernels" in saved else ABSENT

    def of(part: str, write: Callable[[Any], str]) -> str:
        return write(saved[part].figures) if part in saved else ABSENT

    return Template(Path(__file__).with_name("page.md").read_text()).substitute(
        {f"{family}_cases": of_kernels(partial(kernels.cases, family=family)) for family in FAMILIES},
        run=run(saved),
        kernels=of_kernels(kernels.overview),
        functions=of("functions", tables.functions),
        shuffle=of("shuffle", tables.shuffle),
        shuffle_growth=of("shuffle", tables.shuffle_growth),
        shuffle_files=of("shuffle-files", tables.shuffle_files),
        analytics=of("analytics", tables.tpch),
        tpch=of("tpch", tables.tpch),
        tpch_memory=of("tpch-memory", tables.tpch_memory),
        spark_10=of("spark-10", tables.spark),
        spark_repartition=of("spark-repartition", tables.spark_repartition),
    )


def headline_rows(saved: dict[str, Saved]) -> Iterator[Row]:
    def row(work: str, peer: str, values: list[float], overall: float | None = None) -> Row:
        overall = overall or geometric_mean(values)
        return {"Work": work, "Against": peer, "Lead": factor(overall), "Worst case": factor(min(values))}

    def of_queries(work: str, seconds: Cases, peers: list[str]) -> list[Row]:
        return [row(work, peer, leads(seconds, peer), lead(total(seconds), peer)) for peer in peers]

    if "kernels" in saved:
        groups, native = tables.default(builds(saved)), builds(saved).get("Native")
        lines = [(summary, "arrow-rs") for summary in (*kernels.BY_SIZE, kernels.SORTS)]
        lines += [(summary, "hashbrown") for summary in (kernels.GROUP_BY, kernels.JOIN_PROBES, kernels.JOIN_BUILDS)]
        lines += [(kernels.STRINGS, "arrow-rs or DataFusion's loop"), (kernels.PARQUET, "`parquet`")]
        lines += [(summary, "Comet or a plain loop") for summary in (kernels.HASHES, kernels.PARTITIONS)]
        for summary, peer in [line for line in lines if line[0].leads(groups)]:
            others = {"AVX2": builds(saved).get("AVX2"), "Native builds": native}
            found = {title: summary.leads(of) for title, of in others.items() if of and of is not groups}
            means = {title: factor(geometric_mean(values)) for title, values in found.items() if values}
            yield row(summary.title, peer, summary.leads(groups)) | means
    if "functions" in saved:
        yield row("30 scalar functions", "DataFusion", leads(tables.default(saved["functions"].figures)["functions"]))
    for phase in ("write", "read", "bytes") if "shuffle" in saved else ():
        cases = tables.default(saved["shuffle"].figures)[f"shuffle-{phase}"]
        yield row(f"Shuffle {phase}", "Arrow IPC with lz4", leads(cases))
    for peer in ("DataFusion", "DuckDB") if "analytics" in saved else ():
        seconds = saved["analytics"].figures
        yield row(f"{len(seconds)} queries like ClickBench's and h2o's", peer, leads(seconds, peer))
    if "tpch" in saved:
        yield from of_queries("22 queries from TPC-H, scale 1", saved["tpch"].figures, ["DataFusion", "DuckDB"])
    if "spark-10" in saved:
        yield from of_queries(
            "Those queries in Spark, scale 10", saved["spark-10"].figures["seconds"], ["Spark", "Comet"]
        )


def headline(saved: dict[str, Saved]) -> str:
    machine = next(iter(saved.values())).machine
    text = f"Measured side by side on {machine['cores']} cores of {machine['cpu']}"
    text += f" with {LEVEL_NAMES[next(iter(saved['kernels'].figures))]}" if "kernels" in saved else ""
    text += (
        ", with the answers compared. A lead is the geometric mean of its cases, or for TPC-H that of the total time."
    )
    text += " In native builds both sides are compiled for this CPU." if "native" in saved else ""
    return f"{textwrap.fill(text, 120)}\n\n{table(headline_rows(saved), labels=2)}\n\n"


def render(saved: dict[str, Saved], root: Path) -> dict[Path, str]:
    """The new text of each page."""
    readme, found = HEADLINE.subn(lambda old: old[1] + headline(saved) + old[2], (root / "README.md").read_text())
    if found != 1:
        raise SystemExit("README.md has lost the markers around its figures")
    return {root / "docs/benchmarks.md": benchmarks(saved), root / "README.md": readme}
