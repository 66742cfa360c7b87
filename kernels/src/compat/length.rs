//! `arrow_string::length`. Strings and bytes with 32-bit offsets or views run on vectors.
//!
//! ```
//! use farro_kernels::arrow::array::{Int32Array, StringViewArray};
//! use farro_kernels::compat::length::{bit_length, length};
//!
//! let grains = StringViewArray::from(vec!["farro", "blé"]);
//! assert_eq!(length(&grains)?.as_ref(), &Int32Array::from(vec![5, 4]));
//! assert_eq!(bit_length(&grains)?.as_ref(), &Int32Array::from(vec![40, 32]));
//! # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
//! ```

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, Int32Array};
use arrow_schema::{ArrowError, DataType};
use arrow_string::length as arrow;

use super::or_arrow;
use crate::Result;
use crate::slice::Strings;
use crate::slice::text::length::write_byte_lengths;
use crate::strings::Layout;
use crate::writer::append;

/// The number of bytes in each string, or of items in each list.
pub fn length(array: &dyn Array) -> Result<ArrayRef, ArrowError> {
    or_arrow(lengths(array, 0), || arrow::length(array))
}

/// The number of bits in each string.
pub fn bit_length(array: &dyn Array) -> Result<ArrayRef, ArrowError> {
    or_arrow(lengths(array, 3), || arrow::bit_length(array))
}

/// The arms spare a call whose result would have to be copied, which shows at a hundred rows.
fn lengths(array: &dyn Array, shift: u32) -> Result<Option<ArrayRef>> {
    let strings = Strings(match array.data_type() {
        DataType::Utf8 => Layout::Small(array.as_string::<i32>().into()),
        DataType::Binary => Layout::Small(array.as_binary::<i32>().into()),
        DataType::Utf8View => Layout::Views(array.as_string_view().into()),
        DataType::BinaryView => Layout::Views(array.as_binary_view().into()),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            return Ok(lengths(dictionary.values(), shift)?.map(|lengths| dictionary.with_values(lengths)));
        }
        _ => return Ok(None),
    });
    let mut lengths = Vec::with_capacity(strings.len());
    append(&mut lengths, strings.len(), |out| write_byte_lengths(&strings, shift, out))?;
    Ok(Some(Arc::new(Int32Array::new(lengths.into(), array.nulls().cloned()))))
}
