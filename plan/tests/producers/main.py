"""Has DataFusion turn ordinary SQL into Substrait, runs each plan with `farro run`, and compares the rows with
DataFusion's own. Needs datafusion and pyarrow.
"""

import argparse
import math
import re
import subprocess
import sys
import tempfile
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from datafusion import SessionContext
from datafusion.substrait import Producer
from tables import make

Row = tuple[Any, ...]


def same(ours: Any, theirs: Any) -> bool:
    """Equal, but for the last digit of a quotient: DataFusion cuts a decimal where the specification rounds it."""
    if isinstance(ours, Decimal) and isinstance(theirs, Decimal):
        places = -int(theirs.as_tuple().exponent)
        return ours == theirs or (places >= 6 and abs(ours - theirs) <= Decimal(1).scaleb(-places))
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-12) or (math.isnan(ours) and math.isnan(theirs))
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(same, ours, theirs))
    return bool(ours == theirs)


def in_utc(value: Any) -> Any:
    """Python finds a time in an hour that comes twice unequal to every time in another zone."""
    if isinstance(value, dict):
        return {name: in_utc(field) for name, field in value.items()}
    if isinstance(value, list):
        return [in_utc(item) for item in value]
    return value.astimezone(UTC) if isinstance(value, datetime) and value.tzinfo else value


def rows_of(table: pa.Table, ordered: bool) -> list[Row]:
    rows = list(zip(*(in_utc(column.to_pylist()) for column in table.columns), strict=True))
    return rows if ordered else sorted(rows, key=lambda row: [(value is None, value) for value in row])


def difference(ours: pa.Table, theirs: pa.Table, sql: str) -> str | None:
    if ours.column_names != theirs.column_names or ours.num_rows != theirs.num_rows:
        return f"{ours.num_rows} rows of {ours.column_names}, and not {theirs.num_rows} of {theirs.column_names}"
    ordered = re.search(r"order by [^()]*$", sql) is not None
    for a, b in zip(rows_of(ours, ordered), rows_of(theirs, ordered), strict=True):
        if not all(map(same, a, b)):
            return f"{a}, and not {b}"
    return None


def check(line: str, farro: str, folder: Path, context: SessionContext) -> str:
    """Runs one query, and says how it went."""
    sql, _, refusal = line.partition(" -- ")
    query, plan, output = context.sql(sql), folder / "plan.pb", folder / "result.ipc.arrow"
    plan.write_bytes(Producer.to_substrait_plan(query.optimized_logical_plan(), context).encode())
    command = [farro, "run", str(plan), "--data", str(folder), "--output", str(output)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    if refusal and done.returncode == 3 and refusal in done.stderr:
        return "refused as expected"
    problem: str | None = f"exit status {done.returncode}: {done.stderr.strip()}"
    if not refusal and not done.returncode:
        problem = difference(pa.ipc.open_file(output.read_bytes()).read_all(), query.to_arrow_table(), sql)
    if problem:
        print(f"{sql}\n  {problem}", flush=True)
    return "WRONG" if problem else "same rows"


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--farro", required=True, help="the farro executable")
    farro, context = parser.parse_args().farro, SessionContext()
    lines = Path(__file__).with_name("queries.sql").read_text(encoding="utf-8").splitlines()
    with tempfile.TemporaryDirectory() as scratch:
        for name, table in make().items():
            pq.write_table(table, Path(scratch, f"{name}.parquet"))
            context.register_parquet(name, Path(scratch, f"{name}.parquet"))
        queries = [line for line in lines if line and not line.startswith("--")]
        outcomes = Counter(check(query, farro, Path(scratch), context) for query in queries)
    print(f"{len(queries)} queries: " + ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    return not outcomes["WRONG"]


if __name__ == "__main__":
    sys.exit(not main())
