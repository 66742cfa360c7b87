//! `arrow_cast::cast`.

mod text;

use arrow_array::{Array, ArrayRef};
pub use arrow_cast::cast::*;
use arrow_schema::{ArrowError, DataType};

use super::or_arrow;

/// `array` as values of `to_type`. One that has no such value becomes null.
pub fn cast(array: &dyn Array, to_type: &DataType) -> Result<ArrayRef, ArrowError> {
    cast_with_options(array, to_type, &CastOptions::default())
}

/// `array` as values of `to_type`. One that has no such value becomes null if the options are `safe`, and is an error
/// otherwise.
pub fn cast_with_options(array: &dyn Array, to_type: &DataType, options: &CastOptions) -> Result<ArrayRef, ArrowError> {
    or_arrow(text::cast(array, to_type, options), || arrow_cast::cast_with_options(array, to_type, options))
}
