//! Dates, times, timestamps and intervals.

pub(super) mod extract;
pub(super) mod interval;
pub(super) mod zone;

use farro_kernels::arrow::schema::{DataType, TimeUnit};
use farro_kernels::slice::clock::Unit;

use super::registry::Function;
use crate::signature::{Declaration, Returns, Signature, Type};

pub(super) fn functions() -> Vec<Function> {
    const VALUE: (&str, Type) = ("x", Type::OneOf(&[Type::Instant, Type::Time]));
    const CONSTANT: Type = Type::Constant(&Type::String);
    let standard = Declaration::standard;
    vec![
        standard(&["add_intervals"], "The sum of two intervals of one kind.")
            .takes([("x", Type::Interval), ("y", Type::Interval)], Type::Interval)
            .bind(|context| interval::sum(context, 1)),
        standard(
            &["extract"],
            "The component that an enumeration argument names, counted as a second one says, in `zone` or in UTC.",
        )
        .signature(Signature::new([VALUE, ("zone", CONSTANT)], Type::Count).optional(1))
        .bind(extract::extract)
        .takes_enums(),
        standard(&["date_part"], "The field that `unit` names, as in DataFusion.")
            .takes([("unit", CONSTANT), ("x", Type::OneOf(&[Type::Instant, Type::Time, Type::Interval]))], Type::Number)
            .bind(extract::date_part),
        standard(&["date_trunc"], "The start of the `unit` that `x` lies in.")
            .takes([("unit", CONSTANT), VALUE], Returns::Argument(1))
            .bind(extract::date_trunc),
    ]
}

/// What a date, a time, a timestamp or a day interval counts.
pub(super) fn unit_of(data_type: &DataType) -> Option<Unit> {
    use DataType::*;
    Some(match data_type {
        Date32 => Unit::Day,
        Date64 => Unit::Millisecond,
        Timestamp(unit, _) | Time32(unit) | Time64(unit) | Duration(unit) => match unit {
            TimeUnit::Second => Unit::Second,
            TimeUnit::Millisecond => Unit::Millisecond,
            TimeUnit::Microsecond => Unit::Microsecond,
            TimeUnit::Nanosecond => Unit::Nanosecond,
        },
        _ => return None,
    })
}
