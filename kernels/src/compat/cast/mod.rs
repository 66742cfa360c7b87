//! `arrow_cast::cast`.
//!
//! These run on vectors: casts between numbers, `Decimal128`s and booleans; between units of time, and dates; between
//! strings with offsets and views; of numbers and dates from and to text; and out of a dictionary.

mod layout;
mod number;
mod text;
mod time;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
pub use arrow_cast::cast::*;
use arrow_schema::{ArrowError, DataType};

pub(super) use self::layout::view_type;
use super::crossover::arrow_wins_cast;
use super::or_arrow;
use super::take::take;
use crate::Result;
use crate::formula::Mode;

/// `array` as values of `to_type`. One that has no such value becomes null.
///
/// ```
/// use farro_kernels::arrow::array::{Int8Array, Int32Array};
/// use farro_kernels::{arrow::schema::DataType, compat::cast::cast};
///
/// let bytes = cast(&Int32Array::from(vec![7, 300]), &DataType::Int8)?;
/// assert_eq!(bytes.as_ref(), &Int8Array::from(vec![Some(7), None]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn cast(array: &dyn Array, to_type: &DataType) -> Result<ArrayRef, ArrowError> {
    cast_with_options(array, to_type, &CastOptions::default())
}

/// `array` as values of `to_type`. One that has no such value becomes null if the options are `safe`, and is an error
/// otherwise.
///
/// ```
/// use farro_kernels::arrow::{array::Int32Array, schema::DataType};
/// use farro_kernels::compat::cast::{CastOptions, cast_with_options};
///
/// let strict = CastOptions { safe: false, ..CastOptions::default() };
/// assert!(cast_with_options(&Int32Array::from(vec![7, 300]), &DataType::Int8, &strict).is_err());
/// ```
pub fn cast_with_options(array: &dyn Array, to_type: &DataType, options: &CastOptions) -> Result<ArrayRef, ArrowError> {
    or_arrow(convert(array, to_type, options), || arrow_cast::cast_with_options(array, to_type, options))
}

fn convert(array: &dyn Array, to: &DataType, options: &CastOptions) -> Result<Option<ArrayRef>> {
    use DataType::*;
    let (from, mode) = (array.data_type(), if options.safe { Mode::Try } else { Mode::Ansi });
    match (from, to) {
        (Dictionary(..), _) => unpack(array, to, options),
        (Utf8 | Binary, Utf8View | BinaryView) | (Utf8View | BinaryView, Utf8 | Binary) => layout::cast(array, to),
        (Utf8 | LargeUtf8 | Utf8View, _) | (_, Utf8 | LargeUtf8 | Utf8View) => text::cast(array, to, options),
        (Timestamp(..) | Date32, _) => time::cast(array, to, mode),
        _ if arrow_wins_cast(from, to, array.len()) => Ok(None),
        _ => number::cast(array, to, mode),
    }
}

/// A cast of the values and a take, unless there are so many more values than rows that arrow-rs may have a better way.
fn unpack(array: &dyn Array, to: &DataType, options: &CastOptions) -> Result<Option<ArrayRef>> {
    let keyed = array.as_any_dictionary();
    let is_flat = to.is_primitive() || to.is_string() || to.is_binary();
    if !is_flat || array.len() < keyed.values().len() / 2 {
        return Ok(None);
    }
    let same = keyed.values().data_type() == to;
    let values = if same { keyed.values() } else { &cast_with_options(keyed.values(), to, options)? };
    Ok(Some(take(values, keyed.keys(), None)?))
}
