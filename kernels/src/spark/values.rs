//! The values of an array in the forms that kernels on slices take and give.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryViewArray, make_array};
use arrow_buffer::{Buffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_schema::DataType;
use bytemuck::cast_slice;

use crate::compat::take::take;
pub use crate::datum::value_bytes;
use crate::{Error, Result, datum, map};

/// Whether values of this type are signed integers of at most 64 bits, and order as those do.
pub fn is_integer(data_type: &DataType) -> bool {
    use DataType::*;
    data_type.is_signed_integer()
        || matches!(data_type, Date32 | Date64 | Time32(_) | Time64(_) | Timestamp(..) | Duration(_))
}

/// The values as 64 bits each, with anything under the nulls. `None` unless the type [`is_integer`].
///
/// ```
/// use farro_kernels::{arrow::array::Date32Array, spark::values::integers};
///
/// assert_eq!(*integers(&Date32Array::from(vec![-1, 7])).unwrap(), [-1, 7]);
/// ```
pub fn integers(column: &dyn Array) -> Option<Cow<'_, [i64]>> {
    let bytes = value_bytes(is_integer(column.data_type()).then_some(column)?).ok()?;
    Some(match column.data_type().primitive_width()? {
        1 => map::unary::<i8, _>(cast_slice(bytes), i64::from).into(),
        2 => map::unary::<i16, _>(cast_slice(bytes), i64::from).into(),
        4 => map::unary::<i32, _>(cast_slice(bytes), i64::from).into(),
        _ => Cow::Borrowed(cast_slice(bytes)),
    })
}

/// An array of a fixed-width type from the bytes of its `rows` values, which are copied only if they are misaligned.
///
/// ```
/// use farro_kernels::arrow::{array::Date32Array, schema::DataType};
/// use farro_kernels::spark::values::primitive;
///
/// let dates = primitive(&DataType::Date32, vec![-1, 7].into(), None, 2)?;
/// assert_eq!(dates.as_ref(), &Date32Array::from(vec![-1, 7]));
/// assert!(primitive(&DataType::Date32, vec![-1, 7].into(), None, 3).is_err());
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn primitive(data_type: &DataType, values: Buffer, nulls: Option<NullBuffer>, rows: usize) -> Result<ArrayRef> {
    let is_exact = |width: usize| {
        rows.checked_mul(width) == Some(values.len()) && values.as_ptr().addr().is_multiple_of(width.min(16))
    };
    if data_type.primitive_width().is_some_and(is_exact) && nulls.as_ref().is_none_or(|nulls| nulls.len() == rows) {
        return Ok(datum::primitive(data_type, values, nulls));
    }
    let data = ArrayData::builder(data_type.clone()).len(rows).add_buffer(values).nulls(nulls);
    Ok(make_array(data.align_buffers(true).build()?))
}

/// Views of strings or of bytes, as the latter.
pub fn byte_views(column: &dyn Array) -> Result<BinaryViewArray> {
    let text = column.as_string_view_opt().map(|text| text.clone().to_binary_view());
    text.or_else(|| column.as_binary_view_opt().cloned())
        .ok_or_else(|| Error::unsupported("a kernel on views", column.data_type()))
}

/// The type of a dictionary's values, or any other type as it is.
pub(super) fn value_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => value_type(values),
        other => other,
    }
}

/// The same values with no dictionary around them.
pub fn flatten(column: &ArrayRef) -> Result<ArrayRef> {
    match column.as_any_dictionary_opt() {
        Some(dictionary) => flatten(&take(dictionary.values(), dictionary.keys(), None)?),
        None => Ok(column.clone()),
    }
}
