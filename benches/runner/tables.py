"""The tables of the functions, the shuffle and the queries."""

from collections.abc import Callable

from .leads import (
    LEVEL_NAMES,
    Costs,
    Row,
    factor,
    fastest_peer,
    lead,
    leads,
    losses,
    mean_and_least,
    number,
    table,
    total,
)
from .parts import Cases, Groups, Levels


def by_title(levels: Levels) -> Levels:
    return {LEVEL_NAMES[level]: groups for level, groups in levels.items()}


def default(levels: Levels) -> Groups:
    return next(iter(levels.values()))


def summary(levels: Levels, groups: list[str]) -> str:
    def row(group: str) -> Row:
        cells = {title: mean_and_least(leads(run.get(group, {}))) for title, run in by_title(levels).items()}
        return {"Cases": f"`{group}`", "Losses": losses(leads(default(levels)[group]))} | cells

    return table(map(row, groups))


def cost_and_lead(costs: Costs) -> str:
    return f"{number(costs['farro'])} ({factor(lead(costs))})"


def functions(levels: Levels) -> str:
    """A case is named `call, input`. Calls on strings and on numbers get a table each."""
    tables: dict[bool, dict[str, Row]] = {True: {}, False: {}}
    for name, costs in default(levels)["functions"].items():
        call, _, shape = name.rpartition(", ")
        row = tables[shape.endswith("strings")].setdefault(call, {"Call": f"`{call}`"})
        row[shape[0].upper() + shape[1:] if shape.endswith("strings") else f"`{shape}`"] = cost_and_lead(costs)
    return "\n\n".join([summary(levels, ["functions"]), *(table(rows.values()) for rows in tables.values() if rows)])


def shuffle(levels: Levels) -> str:
    first = default(levels)

    def row(name: str) -> Row:
        cells = {"Table, rows, partitions": name.removesuffix(" partitions").replace(" rows", "")}
        for phase in ("write", "read"):
            for title, run in by_title(levels).items():
                cells[f"{phase.capitalize()}, {title}"] = cost_and_lead(run[f"shuffle-{phase}"][name])
        spilling = first["shuffle-bytes-extra"][f"{name}, spilling at 64 MiB"]
        return cells | {"Bytes": cost_and_lead(first["shuffle-bytes"][name]), "When spilling": cost_and_lead(spilling)}

    groups = ["shuffle-write", "shuffle-read", "shuffle-bytes"]
    return f"{summary(levels, groups)}\n\n{table(map(row, first['shuffle-write']))}"


def shuffle_growth(levels: Levels) -> str:
    group = "shuffle-growth-extra"

    def row(name: str, costs: Costs) -> Row:
        cells = {title: f"{lead(run[group][name]):.2f}" for title, run in by_title(levels).items()}
        return {"From": name, "To": fastest_peer(costs)} | cells

    return table((row(name, costs) for name, costs in default(levels)[group].items()), labels=2)


def shuffle_files(runs: Groups) -> str:
    def row(partitions: str, scale: str, used: Costs) -> Row:
        return {
            "Scale": scale,
            "Partitions": f"{int(partitions):,}",
            "Spills": str(used["spills"]),
            "Resident, MiB": f"{used['peak_bytes'] / 2**20:.0f}",
            "Open files": str(used["open_files"]),
            "User time, ns/row": number(used["user_seconds"] * 1e9 / used["rows"]),
            "System time, ns/row": number(used["system_seconds"] * 1e9 / used["rows"]),
            "Bytes a row": number(used["bytes"] / used["rows"]),
        }

    return table((row(count, *run) for count, scales in runs.items() for run in scales.items()), labels=0)


def times(seconds: Costs, unit: str, show: Callable[[float], str]) -> Row:
    cells = {f"{engine}, {unit}": show(value) for engine, value in seconds.items()}
    return cells | {f"Lead over {peer}": factor(lead(seconds, peer)) for peer in seconds if "farro" not in peer}


def queries(seconds: Cases, unit: str, show: Callable[[float], str]) -> str:
    rows = seconds | {"All": dict(total(seconds))}
    return table({"Query": name} | times(costs, unit, show) for name, costs in rows.items())


def tpch(seconds: Cases) -> str:
    return queries(seconds, "ms", lambda value: f"{value * 1e3:,.0f}")


def tpch_memory(used: Cases) -> str:
    def peak(run: Costs) -> str:
        return f"{'' if run['peak_bytes'] > run['floor_bytes'] else '≤ '}{run['peak_bytes'] / 2**20:.0f}"

    rows = (
        {"Query": name, "Seconds": number(run["seconds"]), "Resident, MiB": peak(run)} for name, run in used.items()
    )
    return table(rows)


def spark(figures: Groups) -> str:
    return queries(figures["seconds"], "s", number)


def spark_repartition(figures: Groups) -> str:
    def row(name: str, seconds: Costs) -> Row:
        sizes = {f"{engine}, MB": f"{size / 1e6:.0f}" for engine, size in figures["shuffle_bytes"][name].items()}
        return {"Partitions": name.removesuffix(" partitions")} | times(seconds, "s", number) | sizes

    return table(row(name, seconds) for name, seconds in figures["seconds"].items())
