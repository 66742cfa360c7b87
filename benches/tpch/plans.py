"""Saves the 22 queries of DuckDB's tpch extension as qNN.sql, and DataFusion's Substrait plan for each as qNN.pb."""

import argparse
from pathlib import Path

import duckdb
from datafusion import SessionContext
from datafusion.substrait import Producer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder with one NAME.parquet for each table")
    parser.add_argument("--output", type=Path, required=True, help="the folder to fill")
    args = parser.parse_args()
    session = SessionContext()
    for table in args.data.glob("*.parquet"):
        session.register_parquet(table.stem, table)
    args.output.mkdir(parents=True, exist_ok=True)
    for number, sql in duckdb.connect().execute("FROM tpch_queries()").fetchall():
        plan = Producer.to_substrait_plan(session.sql(sql).optimized_logical_plan(), session)
        (args.output / f"q{number:02}.sql").write_text(sql)
        (args.output / f"q{number:02}.pb").write_bytes(plan.encode())


if __name__ == "__main__":
    main()
