"""The kernels' tables. A case's name may have a size and say that it has nulls, and the rest names its row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from .leads import LIMIT, Row, factor, fastest_peer, lead, leads, losses, mean_and_least, number, table
from .parts import COMPAT, Cases, Groups, Levels

NULLS = re.compile(r", (10% |sliced with )?nulls")
SIZE = re.compile(r"(?:^|, )(\d+[kM]?) (rows|keys|groups)(?=,|$)")
BATCH = "8,192 rows"
PEER_NAMES = {"polars": "Polars", "comet": "Comet"}


def size(case: str) -> str:
    found = SIZE.search(case)
    count, unit = found.groups() if found else ("8192", "rows")
    if count.isdigit():
        count = f"{int(count):,}" if int(count) < 2**20 else f"{int(count) >> 20}M"
    return f"{count} {unit}"


def row_name(case: str) -> str:
    return SIZE.sub("", NULLS.sub("", case)).removeprefix(", ")


@dataclass(frozen=True)
class Summary:
    """The cases of some groups that have a size or start with some text, against one peer or the fastest."""

    title: str
    groups: Sequence[str]
    peer: str | None = None
    size: str | None = None
    start: str = ""

    def leads(self, build: Groups) -> list[float]:
        def counts(case: str) -> bool:
            return self.size in (None, size(case)) and case.startswith(self.start)

        groups = ({case: costs for case, costs in build.get(of, {}).items() if counts(case)} for of in self.groups)
        return [value for cases in groups for value in leads(cases, self.peer)]

    def row(self, builds: Levels) -> Row:
        against = PEER_NAMES.get(self.peer, self.peer) if self.peer else "The fastest"
        cells = {name: mean_and_least(self.leads(build)) for name, build in builds.items()}
        return {"Cases": self.title, "Peer": against, "Losses": losses(self.leads(next(iter(builds.values()))))} | cells


BY_SIZE = [Summary(f"`compat`, {rows}", COMPAT, "arrow-rs", rows) for rows in (BATCH, "1,024 rows", "100 rows")]
SORTS = Summary("Sorts", ["sort"])
GROUP_BY = Summary("Group-by tables", ["tables"], "hashbrown", start="group-by")
JOIN_PROBES = Summary("Join probes", ["tables"], "hashbrown", start="join probe")
JOIN_BUILDS = Summary("Join builds", ["tables"], "hashbrown", start="join build")
STRINGS = Summary("Strings and the calendar", ["strings"])
PARQUET = Summary("Parquet's encodings", ["parquet"], "parquet")
HASHES = Summary("Spark's hashes", ["hash"])
PARTITIONS = Summary("Partition ids", ["partition"])
SUMMARIES = [
    *BY_SIZE,
    *(Summary(f"`{group}`, {BATCH}", [group], "arrow-rs", BATCH) for group in COMPAT),
    Summary(f"`filter`, {BATCH}", ["filter"], "polars", BATCH),
    Summary("Rarer types and masks", [f"{group}-extra" for group in COMPAT], size=BATCH),
    Summary("4M rows", [f"{group}-extra" for group in (*COMPAT, "hash", "partition")], size="4M rows"),
    SORTS,
    Summary("Sorts of 100 rows", ["sort-extra"], size="100 rows"),
    Summary("Sorts of numbers", ["sort-extra"], "vqsort"),
    Summary("Group-by and join tables", ["tables"], "hashbrown"),
    GROUP_BY,
    JOIN_PROBES,
    JOIN_BUILDS,
    Summary("Joins of dense integers", ["tables"], "array map"),
    Summary("The tables' hash", ["tables"], "foldhash"),
    Summary("Grouped aggregates", ["tables"], "plain loop"),
    Summary("Bloom filters", ["tables"], "split-block filter"),
    STRINGS,
    PARQUET,
    HASHES,
    PARTITIONS,
    Summary("Bit-packing", ["pack-extra"]),
]


def overview(builds: Levels) -> str:
    first = next(iter(builds.values()))
    return table((summary.row(builds) for summary in SUMMARIES if summary.leads(first)), labels=2)


def by_row(build: Groups, family: str) -> dict[str, Cases]:
    rows: dict[str, Cases] = {}
    for case, costs in (build.get(family, {}) | build.get(f"{family}-extra", {})).items():
        rows.setdefault(row_name(case), {})[case] = costs
    return rows


def cases(builds: Levels, family: str) -> str:
    """A row has a case's lead at each size in the first build, and the mean of those in each other build."""
    (_, first), *others = ((title, by_row(build, family)) for title, build in builds.items())

    def row(name: str, variants: Cases) -> Row:
        costs = next((costs for case, costs in variants.items() if size(case) == BATCH), next(iter(variants.values())))
        peer, share = fastest_peer(costs), f"{costs[LIMIT] / costs['farro']:.0%}" if LIMIT in costs else ""
        cells = {"Case": name, "Peer": PEER_NAMES.get(peer, peer), "ns/row": number(costs["farro"])}
        cells["Of memcpy's speed"] = share
        for case in sorted(variants, key=lambda case: bool(NULLS.search(case))):
            value = factor(lead(variants[case]))
            cells[size(case)] = f"{cells.get(size(case), '')} ({value})".lstrip() if NULLS.search(case) else value
        return cells

    def means(name: str) -> Row:
        return {title: factor(geometric_mean(leads(rows[name]))) if name in rows else "" for title, rows in others}

    rows = [row(name, variants) for name, variants in first.items()]
    sizes = {title: "" for cells in rows for title in cells}
    text = table((sizes | cells | means(cells["Case"]) for cells in rows), labels=2)
    return f"<details><summary>The cases of <code>{family}</code></summary>\n\n{text}\n\n</details>"
