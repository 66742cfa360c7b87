"""Writes the tables as Parquet files, and each query as NAME.sql with DataFusion's Substrait plan for it as NAME.pb."""

import argparse
import re
from pathlib import Path

import pyarrow.parquet as pq
from datafusion import SessionContext
from datafusion.substrait import Producer
from tables import every_table

# Twice DuckDB's own size, so that two threads of any engine have enough to share.
ROW_GROUP = 245_760


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000, help="in each large table")
    parser.add_argument("output", type=Path, help="the folder to fill. Tables that it has are kept.")
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    if not (args.output / "big.parquet").exists():
        for name, table in every_table(args.rows):
            pq.write_table(table, args.output / "partial", row_group_size=ROW_GROUP)
            (args.output / "partial").rename(args.output / f"{name}.parquet")
    session = SessionContext()
    for path in args.output.glob("*.parquet"):
        session.register_parquet(path.stem, path)
    text = Path(__file__).with_name("queries.sql").read_text()
    for name, sql in re.findall(r"^-- (\S+)\n(.*?);", text, re.DOTALL | re.MULTILINE):
        plan = Producer.to_substrait_plan(session.sql(sql).optimized_logical_plan(), session)
        (args.output / f"{name}.sql").write_text(sql)
        (args.output / f"{name}.pb").write_bytes(plan.encode())


if __name__ == "__main__":
    main()
