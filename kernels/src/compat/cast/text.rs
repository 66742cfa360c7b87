//! Casts of numbers and dates from and to strings.

use arrow_array::{Array, ArrayRef};
use arrow_cast::CastOptions;
use arrow_schema::DataType;

use crate::Result;

/// The cast's result, or `None` if there is no kernel for the two types.
pub(super) fn cast(_: &dyn Array, _: &DataType, _: &CastOptions) -> Result<Option<ArrayRef>> {
    Ok(None)
}
