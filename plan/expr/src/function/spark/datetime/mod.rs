//! Dates, times and intervals. A `TIME` and an interval are plain integers here.

mod arithmetic;
mod construct;
mod convert;
mod fields;
mod interval;
mod text;

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::{DataType, TimeUnit};
use farro_kernels::map;
use farro_kernels::slice::clock::Period;
use farro_kernels::spark::Mode;
use farro_kernels::spark::datetime::{Zone, ZoneNames};

use super::mode;
use crate::array;
use crate::error::BoxError;
use crate::expr::{Call, Expr, Outcome, Value};
use crate::function::adapter::{self, Arguments};
use crate::function::context::{BindContext, Bound};
use crate::function::registry::Function;
use crate::signature::{Choice, Type};
use crate::types::zone::UTC;
use crate::types::{range, type_name};

const DATE: (&str, Type) = ("date", Type::Date);
const TIME: (&str, Type) = ("time", Type::Timestamp);
const LIKE: (&str, Type) = ("like", Type::Timestamp);
const UNIT: (&str, Type) = ("unit", Type::Constant(&Type::Integer));
/// The seconds of a fixed offset, or rules as [`Zone::from_bytes`] reads them. It is always the last argument.
pub(super) const ZONE: (&str, Type) = ("zone", Type::Constant(&Type::OneOf(&[Type::Integer, Type::Binary])));

impl Choice for Period {
    const NAME: &str = "period";
    const VALUES: &[(&str, Self)] = &[
        ("MICROSECOND", Self::Microsecond),
        ("MILLISECOND", Self::Millisecond),
        ("SECOND", Self::Second),
        ("MINUTE", Self::Minute),
        ("HOUR", Self::Hour),
        ("DAY", Self::Day),
        ("WEEK", Self::Week),
        ("MONTH", Self::Month),
        ("QUARTER", Self::Quarter),
        ("YEAR", Self::Year),
    ];
}

pub fn functions() -> Vec<Function> {
    let families = [
        fields::functions,
        arithmetic::functions,
        construct::functions,
        convert::functions,
        interval::functions,
        text::functions,
    ];
    families.iter().flat_map(|family| family()).collect()
}

fn timestamp_type(is_zoned: bool) -> DataType {
    DataType::Timestamp(TimeUnit::Microsecond, is_zoned.then(|| UTC.into()))
}

/// Whether the values of a type are instants, which a wall clock shows differently in each zone.
fn is_zoned(data_type: &DataType) -> Bound<bool> {
    match data_type {
        DataType::Timestamp(TimeUnit::Microsecond, zone) => Ok(zone.is_some()),
        DataType::Timestamp(..) => Err("a timestamp must count microseconds".into()),
        _ => Ok(false),
    }
}

pub(super) fn constant_bytes(value: &Expr) -> Option<&[u8]> {
    value.as_literal()?.array().as_binary_view_opt()?.iter().next()?
}

/// The call's [`ZONE`].
pub(super) fn zone(context: &BindContext) -> Bound<Zone> {
    let last = context.args.len() - 1;
    if let Some(rules) = constant_bytes(&context.args[last]) {
        return Ok(Zone::from_bytes(rules).map_err(|error| error.to_string())?);
    }
    let offset = context.integer(last).filter(|seconds| seconds.unsigned_abs() < 86_400);
    Ok(Zone::fixed(offset.ok_or("the offset must be under a day")? as i32))
}

/// The zone whose wall clock shows the values of a type.
fn zone_of(context: &BindContext, data_type: &DataType) -> Bound<Zone> {
    let zone = zone(context)?;
    Ok(if is_zoned(data_type)? { zone } else { Zone::UTC })
}

fn period(context: &BindContext) -> Period {
    context.option().unwrap_or(Period::Day)
}

fn positive(context: &BindContext, position: usize) -> Bound<i64> {
    Ok(context.integer(position).filter(|&value| value > 0).ok_or("a unit must be positive")?)
}

/// The places of a decimal, and none for any other type.
fn scale(data_type: &DataType) -> Bound<u32> {
    match *data_type {
        DataType::Decimal128(_, scale) => Ok(scale.try_into().map_err(|_| "a scale must not be negative")?),
        _ => Ok(0),
    }
}

/// Marks a call whose result can overflow, which is an error in all but try mode.
fn overflowing(call: Call, mode: Mode) -> Call {
    call.can_fail(mode != Mode::Try).adds_nulls(mode == Mode::Try)
}

/// Widens the float at a position inside a call, so that a failure still reports the argument that Spark has.
fn widening(mut call: Call, position: usize) -> Call {
    let kernel = call.kernel.clone();
    call.kernel = Arc::new(move |args: &[Value], rows| {
        let mut args = args.to_vec();
        args[position] = Value::new(cast(args[position].array(), &DataType::Float64)?, args[position].is_scalar());
        kernel(&args, rows)
    });
    call
}

/// The results of `compute`, which are stored as integers. One that is `None` is an error only in ANSI mode, and one
/// that does not fit its type in all but try mode.
#[inline(always)]
fn integers(
    args: &[Value],
    rows: usize,
    (result, mode): (&DataType, Mode),
    mut compute: impl FnMut(usize, &mut ZoneNames) -> Outcome<Option<i128>>,
) -> Outcome {
    let ((least, greatest), mut names) = (range(result), ZoneNames::default());
    let (values, nulls) = map::integers::<BoxError>(
        rows,
        adapter::nulls(args, rows),
        result.primitive_width().ok_or("the result is not stored as an integer")?,
        #[inline(always)]
        |row| match (compute(row, &mut names)?, mode) {
            (Some(value), _) if least <= value && value <= greatest => Ok(Some(value)),
            (None, Mode::Legacy) | (_, Mode::Try) => Ok(None),
            _ => Err(format!("the result is no valid {}", type_name(result)).into()),
        },
    )?;
    Ok(array::primitive(result, values, nulls, rows)?)
}

/// A call of [`integers`], for a function of one row that may look up zones by name.
fn by_row_with_names<A: Arguments>(
    context: &BindContext,
    result: &DataType,
    compute: impl Fn(A::Row<'_>, &mut ZoneNames) -> Outcome<Option<i128>> + Send + Sync + 'static,
) -> Call {
    let (result, mode) = (result.clone(), mode(context));
    let call = context.call(move |args, rows| {
        let read = A::reader(args)?;
        integers(args, rows, (&result, mode), |row, names| compute(read(row), names))
    });
    overflowing(call, mode).adds_nulls(mode != Mode::Ansi)
}

/// The same for one that does not.
fn by_row<A: Arguments>(
    context: &BindContext,
    result: &DataType,
    compute: impl Fn(A::Row<'_>) -> Option<i128> + Send + Sync + 'static,
) -> Call {
    by_row_with_names::<A>(context, result, move |row, _| Ok(compute(row)))
}

/// Such a function of the call's first arguments, as an expression.
fn applied<A: Arguments>(
    context: &BindContext,
    result: &DataType,
    compute: impl Fn(A::Row<'_>) -> Option<i128> + Send + Sync + 'static,
) -> Bound {
    Ok(by_row::<A>(context, result, compute).apply(&context.args[..A::TYPES.len()], result.clone()))
}

/// The same for one that always has a result, which fits.
fn total<A: Arguments>(
    context: &BindContext,
    result: &DataType,
    compute: impl Fn(A::Row<'_>) -> i128 + Send + Sync + 'static,
) -> Bound {
    let call = by_row::<A>(context, result, move |row| Some(compute(row))).can_fail(false);
    Ok(call.apply(&context.args[..A::TYPES.len()], result.clone()))
}
