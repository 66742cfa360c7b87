"""Compares two engines' results."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc


def same_value(got: object, want: object) -> bool:
    """Equality, but where DuckDB makes a quotient a double, a decimal may be rounded or cut at its last place."""
    if not isinstance(want, float) or not isinstance(got, (float, Decimal)):
        return got == want
    last_place = 10.0 ** int(got.as_tuple().exponent) if isinstance(got, Decimal) else 0.0
    return abs(float(got) - want) <= max(min(last_place, 0.01), 1e-9 * abs(want))


def in_some_order(rows: pa.Table, like: pa.Schema) -> pa.Table:
    """Sorted by the columns that are exact in `like`, its integers first since those are the quickest."""
    rows = rows.cast(pa.schema(f.with_type(pa.string()) if f.type == pa.string_view() else f for f in rows.schema))
    exact = [at for at, field in enumerate(like) if not pa.types.is_floating(field.type)]
    keys = [(pc.field(at), "ascending") for at in sorted(exact, key=lambda at: not pa.types.is_integer(like[at].type))]
    return rows.sort_by(keys) if keys else rows


def require_same(label: str, got: pa.Table, want: pa.Table) -> None:
    """Stops the benchmark unless the rows are the same, in the same order."""
    if got.shape != want.shape:
        raise SystemExit(f"{label}: {got.shape} rows and columns, but DuckDB has {want.shape}")
    for name, ours, theirs in zip(want.column_names, got.columns, want.columns, strict=True):
        ours = ours.cast(theirs.type) if ours.type == pa.string_view() else ours
        rows = range(len(want))
        if ours.type == theirs.type:
            # Only the rows that are not plainly equal are worth Python's time.
            rows = pc.indices_nonzero(pc.not_equal(ours, theirs).fill_null(True).combine_chunks()).to_pylist()
        picked = (column.take(pa.array(rows, pa.int64())).to_pylist() for column in (ours, theirs))
        for row, value, wanted in zip(rows, *picked, strict=True):
            if not same_value(value, wanted):
                raise SystemExit(f"{label}: {name} is {value!r} in row {row}, but DuckDB has {wanted!r}")
