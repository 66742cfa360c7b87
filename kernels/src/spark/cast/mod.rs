//! Spark's casts of numbers, strings and nested values. [`slice::cast`](crate::slice::cast) states the rules for numbers.
//!
//! ```
//! use farro_kernels::arrow::array::{Int8Array, Int32Array};
//! use farro_kernels::arrow::schema::DataType;
//! use farro_kernels::spark::{Mode, cast::cast};
//!
//! let values = Int32Array::from(vec![7, 300]);
//! assert_eq!(cast(&values, &DataType::Int8, Mode::Legacy)?.as_ref(), &Int8Array::from(vec![7, 44]));
//! assert_eq!(cast(&values, &DataType::Int8, Mode::Try)?.as_ref(), &Int8Array::from(vec![Some(7), None]));
//! # Ok::<(), farro_kernels::Error>(())
//! ```

mod nested;
mod strings;

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;

pub use self::nested::{Notation, elements, join};
pub use self::strings::{parse, parse_with, print, to_bytes};
use super::Mode;
use crate::datum::{Native, compute, with_signed};
use crate::decimal::DecimalType;
use crate::slice::cast::{Digits, Printed, between_decimals, between_numbers, decimal_to_number, number_to_decimal};
use crate::{Error, Result};

/// Casts between signed integers, floats and `Decimal128`s.
///
/// ```
/// # use farro_kernels::arrow::{array::{Float64Array, Int32Array}, schema::DataType};
/// # use farro_kernels::spark::{Mode, cast::cast};
/// let whole = cast(&Float64Array::from(vec![-1.9, f64::NAN]), &DataType::Int32, Mode::Legacy)?;
/// assert_eq!(whole.as_ref(), &Int32Array::from(vec![-1, 0]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn cast(values: &dyn Array, to: &DataType, mode: Mode) -> Result<ArrayRef> {
    let from = values.data_type();
    let unsupported = || Err(Error::mismatch("cast", from, to));
    match (DecimalType::of(from)?, DecimalType::of(to)?) {
        (Some(old), Some(new)) if old.scale == new.scale && old.precision <= new.precision => {
            Ok(Arc::new(values.as_primitive::<Decimal128Type>().clone().with_data_type(to.clone())))
        }
        (Some(old), Some(new)) => {
            compute::<_, Decimal128Type>(values, to.clone(), mode, |call| between_decimals(old, new, call))
        }
        (Some(old), None) => with_signed!(to, T => {
            compute::<_, T>(values, to.clone(), mode, |call| decimal_to_number(old, call))
        }, _ => unsupported()),
        (None, Some(new)) => with_signed!(from, F => {
            compute::<Native<F>, Decimal128Type>(values, to.clone(), mode, |call| number_to_decimal(new, call))
        }, _ => unsupported()),
        (None, None) => with_signed!(from, F => match from == to {
            true => Ok(values.slice(0, values.len())),
            false => with_signed!(to, T => {
                compute::<Native<F>, T>(values, to.clone(), mode, between_numbers)
            }, _ => unsupported()),
        }, _ => unsupported()),
    }
}

/// The same, where a float becomes a decimal by these digits. [`cast`] goes by those of Java 17.
pub fn cast_by_digits(values: &dyn Array, to: &DataType, mode: Mode, digits: Digits) -> Result<ArrayRef> {
    match (values.data_type(), DecimalType::of(to)?) {
        (DataType::Float32, Some(new)) => {
            compute::<f32, Decimal128Type>(values, to.clone(), mode, |call| call.run(Printed::new(new).by(digits)))
        }
        (DataType::Float64, Some(new)) => {
            compute::<f64, Decimal128Type>(values, to.clone(), mode, |call| call.run(Printed::new(new).by(digits)))
        }
        _ => cast(values, to, mode),
    }
}
