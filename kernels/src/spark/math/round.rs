//! `round`, `bround`, and `ceil` and `floor` to some places.

use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;

use crate::datum::{self, compute, primitive};
use crate::decimal::{DecimalType, Exact, MAX_DIGITS, within};
use crate::slice::cast::{Digits, Rounded};
use crate::slice::round::Rounding;
use crate::spark::Mode;
use crate::spark::cast::cast;
use crate::spark::values::integers;
use crate::{Error, Failure, Result, map};

/// The type of [`round`]'s result. A decimal's has room for a carry, up to 38 digits.
pub fn rounded_type(of: &DataType, places: i16) -> DataType {
    let &DataType::Decimal128(precision, scale) = of else { return of.clone() };
    let (whole, kept) = (i32::from(precision) - i32::from(scale) + 1, places.min(scale.into()).max(0));
    DataType::Decimal128((whole + i32::from(kept)).max(1 - i32::from(places)).min(MAX_DIGITS.into()) as u8, kept as i8)
}

/// Signed integers, floats or `Decimal128`s rounded to `places` after the point, or before it if that is negative.
///
/// A float counts as the `digits` of it as a double. An integer that no longer fits wraps in legacy mode, and a decimal is
/// an error in every mode but try.
///
/// ```
/// # use farro_kernels::{arrow::array::Float64Array, slice::round::Rounding};
/// # use farro_kernels::spark::{Mode, float::Digits, math::round};
/// let rounded = round(&Float64Array::from(vec![1.005]), 2, Rounding::TieAwayFromZero, Mode::Ansi, Digits::Shortest)?;
/// assert_eq!(rounded.as_ref(), &Float64Array::from(vec![1.01]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn round(values: &dyn Array, places: i16, rule: Rounding, mode: Mode, digits: Digits) -> Result<ArrayRef> {
    let (from, to) = (values.data_type(), rounded_type(values.data_type(), places));
    let zeros: u32 = places.min(0).unsigned_abs().into();
    let each = |round: &dyn Fn(usize) -> Result<i128, Failure>| -> Result<ArrayRef> {
        let width = to.primitive_width().expect("it is a number");
        let (results, nulls) = map::integers(values.len(), values.nulls().cloned(), width, |row| match round(row) {
            Err(kind) if kind.raises(mode) => Err(Error::Row { kind, row }),
            result => Ok(result.ok()),
        })?;
        Ok(primitive(&to, results, nulls))
    };
    match (from, DecimalType::of(from)?.zip(DecimalType::of(&to)?)) {
        (DataType::Float32, _) => {
            compute::<f32, Float32Type>(values, to, mode, |call| call.run(Rounded::new(places.into(), rule, digits)))
        }
        (DataType::Float64, _) => {
            compute::<f64, Float64Type>(values, to, mode, |call| call.run(Rounded::new(places.into(), rule, digits)))
        }
        (_, Some((old, new))) if zeros == 0 && (rule == Rounding::TieAwayFromZero || old.scale == new.scale) => {
            cast(values, &to, Mode::Legacy)
        }
        (_, Some((old, new))) => {
            let (unscaled, dropped) = (datum::values::<i128>(values)?, u32::from(old.scale - new.scale) + zeros);
            each(&|row| {
                let rounded = rule.drop_digits(unscaled[row], dropped).scaled_up(zeros.min(39));
                within(rounded, new.limit()).or(Err(Failure::DecimalCarry))
            })
        }
        _ if from.is_signed_integer() && zeros == 0 => Ok(values.slice(0, values.len())),
        _ => {
            let whole =
                integers(values).filter(|_| from.is_integer()).ok_or_else(|| Error::unsupported("round", from))?;
            let half = 1_i128 << (8 * from.primitive_width().expect("it is an integer") - 1);
            each(&|row| {
                let kept = rule.drop_digits(whole[row].into(), zeros);
                match kept.scaled_up(zeros.min(39)).filter(|rounded| (-half..half).contains(rounded)) {
                    None if mode == Mode::Legacy => Ok(kept.wrapping_mul(10_i128.wrapping_pow(zeros))),
                    rounded => rounded.ok_or(Failure::Overflow),
                }
            })
        }
    }
}
