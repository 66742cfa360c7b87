//! Comparisons of values of any type: the kernels for flat types, and a comparator for nested ones.

use std::cmp::Ordering;
use std::sync::OnceLock;

use farro_kernels::arrow::array::{Array, ArrayRef, BooleanArray};
use farro_kernels::arrow::ord::ord::make_comparator;
use farro_kernels::arrow::schema::{DataType, IntervalUnit, SortOptions};
use farro_kernels::spark::Mode;
use farro_kernels::spark::cast::cast;
use farro_kernels::spark::compare::{self, FloatOrder, InList};
use farro_kernels::spark::order::normalize;
use farro_kernels::{arrow, map};

use crate::BoxError;
use crate::expr::{Comparison, Outcome, Value};

/// Whether the comparison kernels take this type.
pub fn has_kernel(data_type: &DataType) -> bool {
    !data_type.is_nested()
        && !matches!(data_type, DataType::FixedSizeBinary(_) | DataType::Interval(IntervalUnit::MonthDayNano))
}

/// The values as the kernels compare them exactly, if they can.
///
/// Where no decimal type holds every value of both, the kernels would round off digits, as Spark does. The values at
/// hand mostly fit the finer scale all the same.
fn for_kernel(left: &Value, right: &Value) -> Option<[Value; 2]> {
    match (left.array().data_type(), right.array().data_type()) {
        (DataType::Decimal128(_, ours), DataType::Decimal128(_, theirs)) if ours != theirs => {
            let common = DataType::Decimal128(38, *ours.max(theirs));
            let rescaled =
                |side: &Value| Some(Value::new(cast(side.array(), &common, Mode::Ansi).ok()?, side.is_scalar()));
            Some([rescaled(left)?, rescaled(right)?])
        }
        (data_type, _) => has_kernel(data_type).then(|| [left.clone(), right.clone()]),
    }
}

pub(super) fn compare(comparison: Comparison, left: &Value, right: &Value, rows: usize) -> Outcome<BooleanArray> {
    if let Some([left, right]) = for_kernel(left, right) {
        return Ok(compare::compare(comparison, &left, &right, FloatOrder::Spark)?);
    }
    let order = order(left, right)?;
    each_row(rows, |row| (!left.is_null(row) && !right.is_null(row)).then(|| comparison.holds(order(row))))
}

pub(super) fn null_safe_eq(left: &Value, right: &Value, rows: usize) -> Outcome<BooleanArray> {
    if let Some([left, right]) = for_kernel(left, right) {
        return Ok(compare::null_safe_eq(&left, &right, FloatOrder::Spark)?);
    }
    let order = order(left, right)?;
    each_row(rows, |row| Some(order(row).is_eq()))
}

fn each_row(rows: usize, test: impl Fn(usize) -> Option<bool>) -> Outcome<BooleanArray> {
    let (values, nulls) = map::bits::<BoxError>(rows, None, |row| Ok(test(row)))?;
    Ok(BooleanArray::new(values, nulls))
}

/// How the two values of a row compare. Inside a nested value, a null equals a null and sorts first, as in Spark.
fn order<'a>(left: &'a Value, right: &'a Value) -> Outcome<impl Fn(usize) -> Ordering + 'a> {
    let ordered = |side: &Value| -> Outcome {
        Ok(match side.array().data_type() {
            DataType::Decimal128(..) => arrow::cast::cast(side.array(), &DataType::Decimal256(76, 38))?,
            _ => normalize(side.array())?,
        })
    };
    let comparator = make_comparator(&ordered(left)?, &ordered(right)?, SortOptions::default())?;
    Ok(move |row| comparator(left.index(row), right.index(row)))
}

pub(super) fn contains(prepared: &OnceLock<InList>, list: &ArrayRef, value: &Value) -> Outcome<BooleanArray> {
    let prepared = match prepared.get() {
        Some(prepared) => prepared,
        None => {
            let list = InList::new(list, FloatOrder::Spark)?;
            prepared.get_or_init(|| list)
        }
    };
    Ok(prepared.contains(value.array())?)
}
