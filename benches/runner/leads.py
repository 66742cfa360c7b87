"""A lead is a peer's cost over farro's. These compute leads, and write them and other numbers as Markdown."""

from collections.abc import Iterable, Mapping
from statistics import geometric_mean

LIMIT = "memcpy"
LEVEL_NAMES = {"avx512": "AVX-512", "avx2": "AVX2", "portable": "Portable"}

Costs = Mapping[str, float]
Row = dict[str, str]


def fastest_peer(costs: Costs) -> str:
    return min((name for name in costs if name not in ("farro", LIMIT)), key=lambda name: costs[name])


def lead(costs: Costs, peer: str | None = None) -> float:
    """Over the peer named, or else the fastest."""
    return costs[peer or fastest_peer(costs)] / costs["farro"]


def leads(cases: Mapping[str, Costs], peer: str | None = None) -> list[float]:
    return [lead(costs, peer) for costs in cases.values() if peer is None or peer in costs]


def total(cases: Mapping[str, Costs]) -> Costs:
    return {name: sum(costs[name] for costs in cases.values()) for name in next(iter(cases.values()))}


def number(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def factor(value: float) -> str:
    """A loss is in bold."""
    text = f"{value:.{0 if value >= 10 else 1 if value >= 1.5 else 2}f}x"
    return f"**{text}**" if round(value, 2) < 1 else text


def mean_and_least(values: list[float]) -> str:
    return f"{factor(geometric_mean(values))} ({factor(min(values))})" if values else ""


def losses(values: list[float]) -> str:
    return f"{sum(round(value, 2) < 1 for value in values)} of {len(values)}"


def table(rows: Iterable[Row], labels: int = 1) -> str:
    """The first `labels` columns are text. A column that is empty throughout is left out."""
    rows = list(rows)
    titles = [title for title in dict.fromkeys(t for row in rows for t in row) if any(row.get(title) for row in rows)]
    rule = "|" + "".join("---|" if at < labels else "--:|" for at in range(len(titles)))
    head, *body = (f"| {' | '.join(cells)} |" for cells in [titles, *([r.get(t, "") for t in titles] for r in rows)])
    return "\n".join([head, rule, *body])
